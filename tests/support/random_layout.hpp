#pragma once

#include <functional>
#include <random>
#include <vector>

#include "adio/layout.hpp"

namespace spanio::test {

using adio::Bytes;
using adio::Count;

/// Gives a number from `lowest` to `highest`.
using Pick = std::function<Count(Count lowest, Count highest)>;

/// Picks through RapidCheck, which can then shrink a failure. Only inside a property.
Count pick_shrinking(Count lowest, Count highest);
/// Picks the same on all ranks.
Pick seeded_pick(unsigned seed);

/// A layout in order, and the offset of each of its bytes as worked out without it.
struct ModelledLayout {
    adio::Layout layout;
    std::vector<Bytes> offsets;
};

enum class Order { ascending, any };

/// A random tree whose offsets and lengths are multiples of `unit`. No offset is negative.
ModelledLayout random_layout(const Pick& pick, Order order, Bytes unit = 1, int depth = 3);

/// The offset of each byte, in the order of the walk.
std::vector<Bytes> offsets_of(const adio::Layout& layout);

}  // namespace spanio::test
