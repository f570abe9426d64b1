#pragma once

#include <optional>

#include "driver/deflate.hpp"
#include "driver/selection.hpp"

namespace spanio::driver {

class VirtualDataset;

/// Creating a dataset with this list has rank 0 alone write fill values.
bool is_filled_by_one_rank(hid_t creation_list);

/// What stays the same about a dataset while it is open.
class Dataset {
public:
    enum class Kind { contiguous, chunked, filtered, virtual_dataset, compact, external };

    /// Reads the object header unless the dataset is contiguous. That is a collective call in a file that reads its
    /// metadata collectively.
    explicit Dataset(hid_t id);

    Kind kind() const { return kind_; }
    bool has_chunks() const { return kind_ == Kind::chunked || kind_ == Kind::filtered; }
    hid_t type() const { return type_.get(); }
    Bytes element_size() const { return element_size_; }
    bool is_self_contained() const { return self_contained_; }
    /// Of a contiguous dataset; empty if it has none yet.
    adio::Extent storage() const { return storage_; }
    /// Invalid for a contiguous dataset that has storage.
    hid_t creation_list() const { return creation_list_.get(); }

    /// Null for any other kind.
    VirtualDataset* as_virtual() const { return virtual_.get(); }
    /// All of the present extent. It opens no source of a virtual dataset.
    Id space(hid_t id) const;

    const Shape& chunk() const { return chunk_; }
    /// Before any filter.
    Bytes chunk_size() const { return chunk_size_; }
    /// Chunks that the edge of the dataset cuts are stored without its filters.
    bool has_unfiltered_edges() const;
    /// The filters, where they are those that spanio can run by itself.
    const std::optional<Deflate>& deflate() const { return deflate_; }
    /// The same on all ranks, and different for each dataset with chunks in one file.
    std::int64_t tag() const { return tag_; }

    /// What a read gives for an element without storage, in the file's form; nothing if it is to leave memory alone.
    std::optional<std::vector<std::byte>> fill_value() const;
    /// HDF5 fails a read of such a dataset while it has no storage at all.
    bool lacks_fill_value() const { return lacks_fill_value_; }
    /// Sets `bytes`, which start at an element, to what new storage holds.
    void fill(std::span<std::byte> bytes) const;

private:
    void describe_chunks(hid_t id);

    Kind kind_ = Kind::contiguous;
    Id type_;
    Bytes element_size_;
    bool self_contained_;
    bool lacks_fill_value_ = false;
    adio::Extent storage_;
    Id creation_list_;
    std::shared_ptr<VirtualDataset> virtual_;
    Shape chunk_;
    Bytes chunk_size_ = 0;
    std::optional<Deflate> deflate_;
    std::int64_t tag_ = 0;
};

}  // namespace spanio::driver
