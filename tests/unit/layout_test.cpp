// Layouts, buffers and requests against a model that lists every byte.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "adio/request.hpp"
#include "adio/view_cover.hpp"
#include "tests/support/random_layout.hpp"

namespace spanio::adio {
namespace {

using test::ModelledLayout;
using test::Order;

constexpr auto pick = test::pick_shrinking;

/// Offset and position.
using Places = std::vector<std::pair<Bytes, Bytes>>;

Places places_of(const ModelledLayout& model) {
    Places places;
    for (const Bytes offset : model.offsets) places.emplace_back(offset, std::ssize(places));
    return places;
}

Places visited(const std::function<void(Layout::Visitor)>& walk) {
    Places places;
    walk([&](const Batch& batch) {
        batch.for_each([&](Run run) {
            RC_ASSERT(run.length > 0);
            for (Bytes k = 0; k < run.length; ++k) places.emplace_back(run.offset + k, run.position + k);
        });
    });
    return places;
}

Extent random_range(Bytes end) {
    const Bytes begin = pick(-2, end + 2);
    return {begin, pick(begin, end + 4)};
}

bool holds(Extent extent, Bytes at) { return extent.contains({at, at + 1}); }

Order any_order() { return pick(0, 1) == 0 ? Order::ascending : Order::any; }

RC_GTEST_PROP(Layout, WalksAndSumsUpItsBytes, ()) {
    const ModelledLayout model = test::random_layout(pick, any_order(), pick(1, 4));
    const Layout& layout = model.layout;
    RC_ASSERT(visited([&](auto visit) { layout.walk(visit); }) == places_of(model));
    RC_ASSERT(layout.size() == std::ssize(model.offsets));
    if (layout.empty()) return;
    const auto [lowest, highest] = std::ranges::minmax(model.offsets);
    RC_ASSERT((layout.offsets() == Extent{lowest, highest + 1}));
    RC_ASSERT((layout.positions() == Extent{0, layout.size()}));

    const Bytes grain = layout.alignment_bits() & -layout.alignment_bits();
    Count runs = 0;
    layout.walk([&](const Batch& batch) {
        batch.for_each([&](adio::Run run) {
            RC_ASSERT(((run.offset - layout.offsets().begin) | run.length) % grain == 0);
            ++runs;
        });
    });
    RC_ASSERT(layout.run_count() == runs);
}

RC_GTEST_PROP(Layout, WalksARangeOfPositions, ()) {
    const ModelledLayout model = test::random_layout(pick, Order::any);
    const Extent range = random_range(model.layout.size());
    Places expected = places_of(model);
    std::erase_if(expected, [&](auto place) { return !holds(range, place.second); });
    RC_ASSERT(visited([&](auto visit) { model.layout.walk_positions(range, visit); }) == expected);
}

RC_GTEST_PROP(Layout, SortsAndWalksARangeOfOffsetsWithLaterBytesLater, ()) {
    const ModelledLayout model = test::random_layout(pick, any_order());
    const Layout sorted = model.layout.sorted();
    RC_ASSERT(sorted.ascending());
    RC_ASSERT(sorted.repeats_offsets() ==
              (std::set(model.offsets.begin(), model.offsets.end()).size() < model.offsets.size()));

    const Extent range = random_range(sorted.offsets().end);
    Places expected = places_of(model);
    std::erase_if(expected, [&](auto place) { return !holds(range, place.first); });
    std::ranges::sort(expected);
    Places found = visited([&](auto visit) { sorted.walk_offsets(range, visit); });
    std::ranges::stable_sort(found, {}, &Places::value_type::first);
    RC_ASSERT(found == expected);
}

RC_GTEST_PROP(Layout, SortsManyPointsStably, ()) {
    const test::Pick draw = test::seeded_pick(pick(0, 1000));
    const Bytes length = pick(1, 8);
    const Count slots = Count{1} << pick(1, 50);
    Layout::Runs runs;
    for (Count k = 0; k < 600; ++k) runs.push_back({length * draw(0, slots), length * k, length});
    const Layout sorted = Layout::sorting(runs);
    std::ranges::stable_sort(runs, {}, &adio::Run::offset);
    RC_ASSERT((sorted == Layout{runs}));
}

TEST(Layout, RefusesOffsetsBeyondItsLimit) {
    EXPECT_THROW(Layout::contiguous(8).repeated(Count{1} << 40, Bytes{1} << 40), Error);
    EXPECT_THROW(Layout::contiguous(8).shifted({max_offset, 0}), Error);
}

/// Elements have three bytes in the file, inverted, and two more in memory that a read keeps.
class Narrowing final : public Conversion {
public:
    static constexpr Form sizes{.file_size = 3, .memory_size = 5, .keeps_memory = true};

    Narrowing() : Conversion{sizes} {}

    std::byte* convert(Direction direction, Count count, std::byte* elements, std::byte* spare) override {
        for (Bytes narrow = 0; narrow < count * sizes.file_size; ++narrow) {
            if (direction == Direction::write)
                spare[narrow] = ~elements[widened(narrow)];
            else
                spare[widened(narrow)] = ~elements[narrow];
        }
        return spare;
    }

    static Bytes widened(Bytes narrow) {
        return narrow / sizes.file_size * sizes.memory_size + narrow % sizes.file_size;
    }
};

std::vector<std::byte> noise(Bytes size) {
    const test::Pick draw = test::seeded_pick(pick(0, 1000));
    std::vector<std::byte> bytes(size);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(draw(0, 255));
    return bytes;
}

RC_GTEST_PROP(Buffer, CopiesInRangesThatCutElements, ()) {
    const Direction direction = pick(0, 1) == 0 ? Direction::read : Direction::write;
    const bool converts = pick(0, 1) == 1;
    const Conversion::Form form = converts ? Narrowing::sizes : Conversion::Form{};
    ModelledLayout file = test::random_layout(pick, any_order(), form.file_size, 2);
    RC_PRE(!file.layout.empty());
    const Count copies = pick(0, 9) == 9 ? divide_up(80'000, file.layout.size()) : 1;  // more than a stage holds
    file.layout = file.layout.repeated(copies, file.layout.offsets().end);
    file.offsets = test::offsets_of(file.layout);

    const Count elements = file.layout.size() / form.file_size;
    const Layout scatter = Layout::contiguous(form.memory_size).repeated(elements, form.memory_size + pick(0, 2));
    const std::vector<Bytes> in_memory = test::offsets_of(scatter);
    std::vector<std::byte> memory = noise(scatter.offsets().end);
    std::vector<std::byte> image = noise(file.layout.offsets().end);

    auto expected_memory = memory;
    auto expected_image = image;
    for (Bytes position = 0; position < file.layout.size(); ++position) {
        std::byte& user = expected_memory[in_memory[converts ? Narrowing::widened(position) : position]];
        std::byte& stored = expected_image[file.offsets[position]];
        auto [to, from] = direction == Direction::write ? std::tie(stored, user) : std::tie(user, stored);
        to = converts ? ~from : from;
    }

    Buffer buffer{memory.data(), scatter, converts ? std::make_unique<Narrowing>() : nullptr};
    const Request request{file.layout, buffer};
    std::vector<Extent> ranges;
    const Bytes longest = copies > 1 ? std::ssize(image) : pick(1, 200);
    const test::Pick draw = test::seeded_pick(pick(0, 1000));
    for (Bytes at = 0; at < std::ssize(image); at = ranges.back().end) {
        ranges.push_back({at, std::min(at + draw(1, longest), std::ssize(image))});
    }
    if (pick(0, 1) == 1) std::ranges::reverse(ranges);
    for (const Extent range : ranges) request.copy(direction, range, &image[range.begin]);
    RC_ASSERT(memory == expected_memory);
    RC_ASSERT(image == expected_image);
}

/// Parts that may interleave and overlap, and every byte that they name.
struct RandomRequest {
    Buffer buffer{nullptr};
    Request request;
    std::set<Bytes> named;
    std::set<Bytes> guarded;

    explicit RandomRequest(Bytes unit = 1) {
        std::vector<Part> parts;
        for (Count count = pick(0, 4); count > 0; --count) {
            const Bytes after = named.empty() || pick(0, 1) == 1 ? 0 : *named.rbegin() + 1;
            const Layout file = test::random_layout(pick, any_order(), unit, 1).layout.shifted({after, 0});
            parts.push_back({file, &buffer, pick(0, 1) == 1 ? Extent{after, file.offsets().end} : Extent{}});
            for (const Bytes offset : test::offsets_of(file)) named.insert(offset);
            for (Bytes at = parts.back().guarded.begin; at < parts.back().guarded.end; ++at) guarded.insert(at);
        }
        request = Request{parts};
    }

    /// The clusters hold each named byte once, and only such gaps as were allowed and are declared.
    void check(const std::vector<Cluster>& clusters, Bytes max_gap, Request::Gaps gaps) const {
        std::size_t found = 0;
        Bytes reach = 0;
        for (const auto [extent, has_gaps] : clusters) {
            RC_ASSERT(!extent.empty() && extent.begin >= reach);
            reach = extent.end;
            for (Bytes at = extent.begin, gap = 0; at < extent.end; ++at) {
                gap = named.contains(at) ? 0 : gap + 1;
                found += gap == 0 ? 1 : 0;
                if (gap > 0 && (!has_gaps || gap > max_gap)) RC_FAIL("a gap is too wide or not declared");
                if (gap > 0 && gaps == Request::Gaps::guarded) RC_ASSERT(guarded.contains(at));
            }
        }
        RC_ASSERT(found == named.size());
    }
};

RC_GTEST_PROP(Request, KnowsItsBytes, ()) {
    const RandomRequest random;
    const Request& request = random.request;
    RC_ASSERT(request.empty() == random.named.empty());
    if (request.empty()) return;
    RC_ASSERT((request.offsets() == Extent{*random.named.begin(), *random.named.rbegin() + 1}));
    if (request.disjoint()) RC_ASSERT(request.size() == std::ssize(random.named));

    const Extent range = random_range(request.offsets().end);
    std::set<Bytes> found;
    for (const Part& part : request.parts_in(range))
        for (const auto& place : visited([&](auto visit) { part.file.walk_offsets(range, visit); }))
            found.insert(place.first);
    RC_ASSERT(found == std::set(random.named.lower_bound(range.begin), random.named.lower_bound(range.end)));
}

RC_GTEST_PROP(Request, ClustersCoverEachByteOnce, ()) {
    const RandomRequest random;
    const Bytes max_gap = pick(0, 8);
    const auto gaps = pick(0, 1) == 0 ? Request::Gaps::anywhere : Request::Gaps::guarded;
    std::vector<Cluster> clusters;
    random.request.for_each_cluster(max_gap, gaps, [&](Cluster cluster) { clusters.push_back(cluster); });
    random.check(clusters, max_gap, gaps);
}

RC_GTEST_PROP(Request, CoverHandsOutEachByteOnce, ()) {
    const Bytes unit = pick(0, 19) == 19 ? 201 : 1;
    const RandomRequest random{unit};
    const Bytes max_gap = unit * pick(0, 8);
    std::vector<Cluster> clusters;
    Cover cover{random.request, max_gap};
    Extents extents;
    for (cover.refill(); cover.first_pending() < max_offset; cover.refill()) {
        const Bytes end = std::min(cover.first_pending() + unit * pick(1, 300), cover.first_unseen());
        cover.peek(end, extents);
        for (const Extent extent : extents) clusters.push_back({extent, cover.has_gaps()});
        cover.drop(end);
    }
    random.check(clusters, max_gap, Request::Gaps::anywhere);
}

}  // namespace
}  // namespace spanio::adio
