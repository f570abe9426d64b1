#pragma once

#include "driver/tiling.hpp"

namespace spanio::driver {

/// A regular hyperslab that starts at the origin.
struct Lattice {
    /// `count` blocks with gaps between them. A lone block has `stride == block`.
    struct Axis {
        Count block = 0;
        Count count = 1;
        Count stride = 0;

        bool operator==(const Axis&) const = default;
    };

    std::vector<Axis> axes;

    std::vector<Tile> tiles(const Tiling& tiling) const;
    Bytes memory_use() const { return std::ssize(axes) * Bytes{sizeof(Axis)}; }
    bool operator==(const Lattice&) const = default;
};

}  // namespace spanio::driver
