#pragma once

#include <memory>
#include <vector>

#include "adio/layout.hpp"
#include "driver/hdf5.hpp"

namespace spanio::driver {

/// One number for each axis, the slowest first.
using Shape = std::vector<hsize_t>;

Shape dims_of(hid_t space);
Id simple_space(const Shape& dims);

/// The indices [first, end) of each axis. With no axes, it is everywhere.
struct Box {
    Shape first;
    Shape end;

    bool meets(const Box& other) const;
};

/// The selected elements of one chunk.
struct Tile {
    /// In row-major order of the grid of chunks that covers `Selection::dims`.
    Count chunk = 0;
    /// Ascending. Offsets count from the chunk's start, and positions from the start of the transfer's stream.
    adio::Layout layout;
};

class Pattern;
struct PlacedTiling;

/// The elements that a dataspace selects, in the order in which HDF5 transfers them. A copy is cheap.
///
/// Layouts are remembered by the selection's content, so that asking again for the same elements, or for a translation
/// of them, gives layouts of the same `identity` at little cost. That is what lets adio reuse its plans.
class Selection {
public:
    /// Throws if the selection, with its offset, leaves the extent.
    explicit Selection(hid_t space);
    /// The `count` elements of `pattern`, placed at `origin`.
    Selection(Shape dims, Count count, std::shared_ptr<Pattern> pattern, Shape origin);

    Count count() const { return count_; }
    const Shape& dims() const { return dims_; }
    /// Holds every element, of which there must be one.
    Box bounds() const;

    /// The bytes of an array in memory, in order.
    adio::Layout in_memory(Bytes element_size) const;
    /// The bytes of a contiguous array in a file, ascending.
    adio::Layout in_file(Bytes element_size) const;
    /// The chunks that hold selected elements, by rising number. Edge chunks have the full shape.
    std::vector<Tile> tiles(const Shape& chunk, Bytes element_size) const;

private:
    PlacedTiling place(const Shape& chunk, Bytes element_size) const;

    Shape dims_;
    Count count_ = 0;
    std::shared_ptr<Pattern> pattern_;  // may be null where nothing is selected
    Shape origin_;                      // of the pattern
};

/// Drops all that is remembered.
void forget_selections() noexcept;

}  // namespace spanio::driver
