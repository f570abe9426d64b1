#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace spanio::bench {

using Index = std::int64_t;

/// Along one axis: `count` blocks, `stride` apart.
struct Range {
    Index start = 0, block = 1, count = 1, stride = block;
};
struct Slab {
    Range rows, columns;
};
struct Box {
    Index row, column, height, width;
};

/// One rank's part of a two-dimensional array. The parts of different ranks do not overlap.
struct Part {
    /// The slabs, row by row, in the order of HDF5's buffers.
    std::vector<Box> runs() const;

    Index rows = 0, columns = 0;
    std::vector<Slab> slabs{};
    /// The slabs are single elements, and keep their order.
    bool is_point_list = false;
    /// In memory, so many unused elements surround the part's one box.
    Index halo = 0;
};

/// Splits about `elements` for each rank by the named pattern, in a time that does not grow with `ranks`.
Part decompose(std::string_view pattern, Index elements, int rank, int ranks, std::uint64_t seed);

/// SplitMix64's finaliser.
constexpr std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

}  // namespace spanio::bench
