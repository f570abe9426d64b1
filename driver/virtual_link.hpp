#pragma once

#include <optional>
#include <string>

#include "driver/selection.hpp"

namespace spanio::driver {

/// A regular hyperslab without an end along one axis. A *slice* is what it selects at one index of that axis.
class UnlimitedSlab {
public:
    static std::optional<UnlimitedSlab> of(hid_t space);

    std::size_t axis() const { return axis_; }
    hsize_t slices_in_block() const { return block_[axis_]; }
    hsize_t slices_in(const Shape& dims) const;
    /// The length of the axis that ends with so many slices, or `with_gap` just before the next one.
    hsize_t length_for(hsize_t slices, bool with_gap) const;
    /// The blocks that reach into the indices [begin, end).
    std::pair<hsize_t, hsize_t> blocks_in(hsize_t begin, hsize_t end) const;

    Id first_slices(hsize_t slices) const;
    Id block(hsize_t number) const;

private:
    void add_blocks(hid_t space, hsize_t first, hsize_t count, hsize_t slices_in_each) const;

    std::size_t axis_ = 0;
    Shape start_, stride_, count_, block_;
};

/// One mapping of a virtual dataset, which pairs the k-th element of one hyperslab with the k-th of another in a
/// source. A *patterned* one has a source for each block, with the block's number in its name.
class Link {
public:
    /// Borrows the list.
    Link(hid_t creation_list, std::size_t index, hid_t in_virtual);

    const Box& bounds() const { return bounds_; }
    const std::optional<UnlimitedSlab>& unlimited() const { return unlimited_; }
    /// None for an unlimited link means that it is patterned.
    const std::optional<UnlimitedSlab>& unlimited_source() const { return unlimited_source_; }
    bool is_patterned() const { return unlimited_ && !unlimited_source_; }

    std::string file_name(hsize_t block) const;
    std::string dataset_name(hsize_t block) const;

    /// Both give a dataspace of `dims`, or as much larger as the selection needs. An unlimited selection stops at
    /// `dims`, and after `most_slices`.
    Id in_virtual(const Shape& dims, hsize_t block, hsize_t most_slices = H5S_UNLIMITED) const;
    Id in_source(const Shape& dims, hsize_t most_slices) const;

private:
    hid_t creation_list_;
    std::size_t index_;
    Box bounds_;
    std::optional<UnlimitedSlab> unlimited_;
    std::optional<UnlimitedSlab> unlimited_source_;
};

/// For each axis, the larger of the two.
Shape larger_of(Shape dims, const Shape& other);

/// The text that one of HDF5's getters gives, which is called as `snprintf` is.
std::string text_from(const char* call, adio::FunctionRef<ssize_t(char* text, std::size_t room)> get);

}  // namespace spanio::driver
