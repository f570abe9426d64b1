#pragma once

#include <unordered_map>

#include "adio/file.hpp"
#include "driver/chunk_index.hpp"
#include "driver/dataset.hpp"

namespace spanio::driver {

/// Narrows a read to some elements of its file selection, which is a hyperslab.
struct Subset {
    /// In place of the memory dataspace.
    const Selection& memory;
    /// Offsets count the bytes of the file selection's elements, and positions those of the memory selection's.
    adio::Layout wanted;
};

/// One dataset's arguments in a read or write call.
struct Access {
    /// Not needed for a contiguous dataset with storage, unless `file_space` is H5S_ALL.
    hid_t id;
    const Dataset* dataset;
    hid_t memory_type;
    /// These two may be H5S_ALL, and the first H5S_BLOCK.
    hid_t memory_space;
    hid_t file_space;
    const void* data;
    const Subset* subset = nullptr;
};

/// What all datasets of a call have in common.
struct Call {
    adio::File& file;
    Direction direction;
    adio::Scope scope;
    hid_t transfer_list;
    adio::Profile* profile;
    /// This rank has read a filtered chunk from the file.
    mutable bool found_filtered_chunk = false;

    bool writing() const { return direction == Direction::write; }
};

/// Reads each dataspace of a call once, however many datasets name it.
class Selections {
public:
    const Selection& of(hid_t space) { return known_.try_emplace(space, space).first->second; }

private:
    std::unordered_map<hid_t, Selection> known_;
};

[[noreturn]] void throw_outside_extent();

/// An access whose arguments have been checked and turned into layouts.
class Mapping {
public:
    Mapping(const Call& call, const Access& access, Selections& selections);

    hid_t id() const { return id_; }
    const Dataset& dataset() const { return *dataset_; }
    /// The elements are self-contained, in memory and in the file. There is no buffer otherwise.
    bool has_buffer() const { return buffer_ != nullptr; }
    bool converts() const { return converts_; }
    adio::Buffer& buffer() const { return *buffer_; }
    /// A dataset without chunks is one tile.
    const std::vector<Tile>& tiles() const { return tiles_; }
    /// For a dataset with chunks.
    const ChunkIndex& index() const { return *index_; }

private:
    void split(const Selection& selection, hid_t file_space);

    hid_t id_;
    const Dataset* dataset_;
    bool converts_ = false;
    std::unique_ptr<adio::Buffer> buffer_;
    std::vector<Tile> tiles_;
    std::optional<ChunkIndex> index_;
};

}  // namespace spanio::driver
