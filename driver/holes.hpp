#pragma once

#include "driver/mapping.hpp"

namespace spanio::driver {

/// The tiles of an unfiltered dataset that have no storage, as a serial program can leave them.
struct Holes {
    const Mapping* mapping;
    std::vector<const Tile*> tiles;

    /// Gives the fill value to the memory of a read.
    void read() const;
    /// Collective. Makes the chunks that any rank lacks, holding the fill value.
    void allocate(adio::File& file) const;
};

}  // namespace spanio::driver
