#pragma once

#include "adio/request.hpp"

namespace spanio::adio {

/// Figures of one collective call that all ranks know, so that all decide alike.
struct Survey {
    Bytes size = 0;
    Count runs = 0;
    Count ranks_with_data = 0;
    /// The bytes that the ranks would read if each sieved by itself, in all and at the most.
    Bytes sieved = 0;
    Bytes most_sieved = 0;
    Extent offsets;
    Bytes alignment_bits = 0;
    /// Some rank begins or ends a stretch of bytes inside a lock unit.
    bool splits_lock_units = false;
};

}  // namespace spanio::adio
