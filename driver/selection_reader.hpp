#pragma once

#include "driver/pattern.hpp"

namespace spanio::driver {

/// A pattern, and where in its array it lies.
struct PlacedPattern {
    std::shared_ptr<Pattern> pattern;
    Shape origin;
};

/// The pattern that `space` selects, from the cache if it is there. `elements` is the selection's count, above 0.
PlacedPattern read_pattern(hid_t space, const Shape& dims, Count elements);

/// Makes HDF5 go by a hyperslab's spans. The regular form that it keeps beside them loses blocks when a strided
/// hyperslab is added to one that it overlaps.
void drop_regular_form(hid_t space);

}  // namespace spanio::driver
