#pragma once

#include <functional>

#include "adio/extent.hpp"

namespace spanio::test {

using adio::Bytes;
using adio::Count;

/// Gives a number from `lowest` to `highest`.
using Pick = std::function<Count(Count lowest, Count highest)>;

/// Picks through RapidCheck, which can then shrink a failure. Only inside a property.
Count pick_shrinking(Count lowest, Count highest);
/// Picks the same on all ranks.
Pick seeded_pick(unsigned seed);

}  // namespace spanio::test
