#pragma once

#include <random>
#include <vector>

#include "adio/layout.hpp"
#include "tests/support/pick.hpp"

namespace spanio::test {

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
