#pragma once

#include <span>

#include "driver/tiling.hpp"

namespace spanio::driver {

/// Elements in any order, possibly repeated, as runs of row-major indices.
struct RunList {
    /// For each axis, the indices from one coordinate to the next.
    std::vector<Count> pitches;
    std::vector<Span> runs;

    void add(Span run) {
        if (!runs.empty() && runs.back().end() == run.start)
            runs.back().length += run.length;
        else
            runs.push_back(run);
    }

    Count elements() const;
    /// Each run lies beyond the one before it.
    bool ascends() const;

    adio::Layout in_order(Bytes element_size) const;
    /// The tiling may have leading axes of one index.
    std::vector<Tile> tiles(Tiling tiling) const;
    Bytes memory_use() const { return static_cast<Bytes>(runs.capacity() * sizeof(Span)); }
    bool operator==(const RunList&) const = default;
};

/// The `pitches` of an array. Throws if it has too many elements.
std::vector<Count> row_major_pitches(const Shape& dims);
void append_coordinates(Shape& coordinates, Count index, std::span<const Count> pitches);

}  // namespace spanio::driver
