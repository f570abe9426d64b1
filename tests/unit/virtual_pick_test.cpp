// Following wanted bytes through a hyperslab, against a model that goes byte by byte.

#include "driver/virtual_pick.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>
#include <map>

#include "tests/support/pick.hpp"

namespace spanio::driver {
namespace {

using adio::Bytes;
using adio::Count;
using adio::Layout;
using test::pick_shrinking;
using Pairs = std::vector<std::pair<Bytes, Bytes>>;

Pairs bytes_of(const Layout& layout) {
    Pairs pairs;
    layout.walk([&](const adio::Batch& batch) {
        batch.for_each([&](adio::Run run) {
            for (Bytes k = 0; k < run.length; ++k) pairs.emplace_back(run.offset + k, run.position + k);
        });
    });
    return pairs;
}

/// Ascending and in order. Strides are often powers of two, so that one layout's divide another's.
Layout random_hyperslab(Count depth) {
    if (depth == 0) return Layout::contiguous(pick_shrinking(1, 5)).shifted({pick_shrinking(0, 2), 0});
    const Layout item = random_hyperslab(depth - 1);
    const Bytes end = item.offsets().end + pick_shrinking(0, 2);
    const Count form = pick_shrinking(0, 4);
    if (form == 4) return Layout{Layout::List{item, random_hyperslab(depth - 1).shifted({end, item.size()})}};
    return item.repeated(pick_shrinking(1, 20 / depth), form == 3 ? end : Bytes(std::bit_ceil(std::uint64_t(end))));
}

TEST(VirtualPick, AgreesWithAModelInBothDirections) {
    EXPECT_TRUE(rc::check([] {
        const Layout hyperslab = random_hyperslab(pick_shrinking(0, 3));
        Layout wanted = random_hyperslab(pick_shrinking(0, 3));
        if (pick_shrinking(0, 5) == 5)
            wanted = Layout{Layout::List{wanted, wanted.shifted({0, wanted.size()})}}.sorted();
        for (const bool inwards : {true, false}) {
            std::map<Bytes, Bytes> moved;
            for (const auto& [offset, position] : bytes_of(hyperslab))
                moved[inwards ? offset : position] = inwards ? position : offset;
            Pairs expected;
            for (const auto& [offset, position] : bytes_of(wanted))
                if (moved.contains(offset)) expected.emplace_back(moved[offset], position);

            const Layout result = (inwards ? into_hyperslab : out_of_hyperslab)(wanted, hyperslab);
            Pairs found = bytes_of(result);
            std::ranges::sort(found);
            std::ranges::sort(expected);
            RC_ASSERT(result.ascending());
            RC_ASSERT(found == expected);
        }
    }));
}

TEST(VirtualPick, KeepsWhatIsRegularCompact) {
    constexpr Count side = Count{1} << 20;
    const Layout columns = Layout::contiguous(8).repeated(side / 3, 24).repeated(side, 8 * side);
    const Layout quarter = Layout::contiguous(4 * side).repeated(side / 2, 8 * side).shifted({4 * side, 0});
    const Layout picked = into_hyperslab(columns, quarter);
    EXPECT_EQ(picked.run_count(), side / 2 * (side / 3 - (side / 2 + 2) / 3));
    EXPECT_LT(picked.memory_use(), 4 * adio::kib);
}

}  // namespace
}  // namespace spanio::driver
