// The planning of a collective transfer, without MPI or a file.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <numeric>
#include <set>

#include "adio/coverage.hpp"
#include "adio/plan.hpp"
#include "adio/schedule.hpp"
#include "adio/tuning.hpp"
#include "tests/support/random_layout.hpp"

namespace spanio::adio {
namespace {

constexpr auto pick = test::pick_shrinking;

std::vector<Extent> random_footprint() {
    std::vector<Extent> extents(pick(1, 8));
    for (Bytes end = 0; Extent & extent : extents) {
        extent.begin = end + pick(1, 90);
        extent.end = end = extent.begin + pick(1, 60);
    }
    return extents;
}

Extent hull_of(Footprint footprint) { return hull(footprint.front(), footprint.back()); }

std::set<Bytes> bytes_of(std::span<const Extent> extents) {
    std::set<Bytes> bytes;
    for (const Extent& extent : extents)
        for (Bytes offset = extent.begin; offset < extent.end; ++offset) bytes.insert(offset);
    return bytes;
}

/// Follows an itinerary, and gives the aggregator of each byte of `footprint` that it reaches.
std::map<Bytes, int> owners_of(Footprint footprint, const Domains& domains, int aggregators) {
    std::vector<int> order(aggregators);
    std::iota(order.rbegin(), order.rend(), 0);
    Itinerary stops{order};
    stops.start(domains, footprint);
    const std::set<Bytes> wanted = bytes_of(footprint);
    std::map<Bytes, int> owners;
    Stop last{aggregators, 0};
    while (const auto stop = stops.next()) {
        RC_ASSERT(stop->round > last.round || (stop->round == last.round && stop->aggregator < last.aggregator));
        const Extent window = domains.window(stop->aggregator, stop->round);
        const std::size_t before = owners.size();
        for (Bytes offset = window.begin; offset < window.end; ++offset)
            if (wanted.contains(offset)) RC_ASSERT(owners.emplace(offset, stop->aggregator).second);
        RC_ASSERT(owners.size() > before);
        last = *stop;
    }
    return owners;
}

struct RandomDeal {
    std::map<Bytes, int> owners(decltype(Domains::cyclic) deal, Footprint footprint) const {
        return owners_of(footprint, deal(hull_of(footprint), unit, window, aggregators), aggregators);
    }

    Bytes unit = pick(1, 40), window = pick(1, 40);
    int aggregators = static_cast<int>(pick(1, 6));
};

RC_GTEST_PROP(Domains, PutEveryByteInExactlyOneWindow, ()) {
    RandomDeal deal;
    deal.unit *= pick(0, 1);
    const auto footprint = random_footprint();
    for (const auto kind : {Domains::cyclic, Domains::contiguous})
        RC_ASSERT(deal.owners(kind, footprint).size() == bytes_of(footprint).size());
}

RC_GTEST_PROP(Domains, KeepEachLustreStripeWithOneAggregatorInEveryCall, ()) {
    const RandomDeal deal;
    for (const auto& [offset, owner] : deal.owners(Domains::cyclic, random_footprint()))
        RC_ASSERT(owner == offset / deal.unit % deal.aggregators);
}

RC_GTEST_PROP(Domains, GiveGpfsEvenStretchesOfWholeBlocks, ()) {
    const RandomDeal deal;
    const Extent range = hull_of(random_footprint());
    std::map<Bytes, int> owner_of_block;
    std::vector<Count> blocks(deal.aggregators);
    for (int last = 0; const auto& [offset, owner] : deal.owners(Domains::contiguous, {&range, 1})) {
        RC_ASSERT(owner >= std::exchange(last, owner));
        const auto [block, is_new] = owner_of_block.emplace(offset / deal.unit, owner);
        RC_ASSERT(block->second == owner);
        blocks[owner] += is_new ? 1 : 0;
    }
    RC_ASSERT(std::ranges::max(blocks) == divide_up(std::ssize(owner_of_block), deal.aggregators));
}

RC_GTEST_PROP(Domains, ServeAPlanThatHasMoved, ()) {
    const RandomDeal deal;
    const auto planned = random_footprint();
    const Bytes shift = pick(-planned.front().begin, 500);
    const Domains domains = Domains::cyclic(hull_of(planned).shifted(shift), deal.unit, deal.window, deal.aggregators);
    const auto owners = owners_of(planned, domains.shifted(-shift), deal.aggregators);
    RC_ASSERT(owners.size() == bytes_of(planned).size());
    for (const auto& [offset, owner] : owners) RC_ASSERT(owner == (offset + shift) / deal.unit % deal.aggregators);
}

TEST(Domains, LeapOverWhatNobodyTouches) {
    const std::vector<Extent> ends{{5, 6}, {max_offset - 1, max_offset}};
    EXPECT_EQ(owners_of(ends, Domains::cyclic(hull_of(ends), 16, 4, 4), 4),
              (std::map<Bytes, int>{{5, 0}, {max_offset - 1, 3}}));
}

RC_GTEST_PROP(Footprint, LosesNoByteAndClosesTheNarrowestGaps, ()) {
    std::vector<Extent> extents = random_footprint();
    std::ranges::copy(random_footprint(), std::back_inserter(extents));
    const std::vector<Extent> exact = unite(extents, 0);
    RC_ASSERT(bytes_of(exact) == bytes_of(extents));

    std::vector<Extent> coarse = exact;
    const Count limit = pick(1, 6);
    const Bytes closed = coarsen(coarse, limit);
    RC_ASSERT(std::ssize(coarse) <= limit);
    RC_ASSERT(coarse == unite(exact, closed));
    if (closed > 0) RC_ASSERT(std::ssize(unite(exact, closed - 1)) > limit);
}

TEST(Footprint, OfANodeShrinksAsTheJobGrows) {
    std::vector<Extent> extents;
    for (Bytes k = 1; k <= 5000; ++k) extents.push_back({k * k, k * k + 1});
    EXPECT_EQ(Plan::node_footprint(extents, 2, 0), extents);
    const std::vector<Extent> shown = Plan::node_footprint(extents, 1000, 0);
    EXPECT_LE(shown.size() * sizeof(Extent) * 1000, std::size_t{4 * mib});
    for (const Extent& extent : extents) EXPECT_TRUE(after(shown, extent.begin).front().contains(extent));
}

/// Nodes of different sizes, whose ranks interleave.
std::vector<int> random_leaders() {
    std::vector<int> leaders;
    for (int rank = 0, ranks = static_cast<int>(pick(1, 14)); rank < ranks; ++rank) {
        const Count mate = pick(0, rank + rank / 2);
        leaders.push_back(mate < rank ? leaders[mate] : rank);
    }
    return leaders;
}

RC_GTEST_PROP(Topology, SpreadsAggregatorsOverUnevenNodes, ()) {
    const std::vector<int> leaders = random_leaders();
    const Topology topology{leaders};
    for (int rank = 0; rank < topology.ranks(); ++rank) {
        const auto members = topology.members(topology.node_of(rank));
        RC_ASSERT(members.front() == leaders[rank]);
        RC_ASSERT(members[topology.seat_of(rank)] == rank);
    }

    const Count count = pick(1, topology.ranks());
    const std::vector<int> chosen = topology.spread(static_cast<int>(count));
    RC_ASSERT(std::ssize(chosen) == count);
    RC_ASSERT(std::set<int>(chosen.begin(), chosen.end()).size() == chosen.size());
    std::vector<Count> on_node(topology.nodes());
    for (const int rank : chosen) ++on_node[topology.node_of(rank)];
    for (int node = 0; node < topology.nodes(); ++node)
        RC_ASSERT(on_node[node] >= std::min(std::ranges::max(on_node) - 1, std::ssize(topology.members(node))));
}

RC_GTEST_PROP(Roles, GiveEachNodeOneHostForEachAggregator, ()) {
    const Topology topology{random_leaders()};
    const std::vector<int> aggregators = topology.spread(static_cast<int>(pick(1, topology.ranks())));
    const Roles first{topology, aggregators, 0};
    std::set<std::pair<int, int>> served;
    for (int rank = 0; rank < topology.ranks(); ++rank) {
        const Roles roles{topology, aggregators, rank};
        RC_ASSERT(std::set<int>(roles.visited().begin(), roles.visited().end()).size() == aggregators.size());
        for (const int aggregator : roles.hosted()) {
            RC_ASSERT(served.emplace(roles.node(), aggregator).second);
            RC_ASSERT(first.host(roles.node(), aggregator) == rank);
            RC_ASSERT(roles.is_near(aggregator) == (aggregators[aggregator] == rank));
            RC_ASSERT(roles.is_near(aggregator) == (roles.lane({aggregator, pick(0, 9)}) < lanes_per_role));
        }
    }
    RC_ASSERT(served.size() == topology.nodes() * aggregators.size());
}

// Or two nodes could each wait for the other.
RC_GTEST_PROP(Roles, LetAggregatorsExpectNodesInTheOrderOfTheirVisits, ()) {
    const Topology topology{random_leaders()};
    const std::vector<int> aggregators = topology.spread(static_cast<int>(pick(1, topology.ranks())));
    const Roles visitor{topology, aggregators, static_cast<int>(pick(0, topology.ranks() - 1))};
    for (int step = 0; const int aggregator : visitor.visited()) {
        const Roles host{topology, aggregators, aggregators[aggregator]};
        while (step < topology.nodes() && host.peer(step) != visitor.node()) ++step;
        RC_ASSERT(step < topology.nodes());
    }
}

Tuning tuning_for(FileSystem kind, const Hints& hints = {}, const Options& options = {}) {
    return {kind, mib, hints, options};
}

TEST(Tuning, FollowsTheFileSystem) {
    using enum FileSystem;
    EXPECT_EQ(tuning_for(local).lock_unit, 0);
    EXPECT_EQ(tuning_for(gpfs).lock_unit, mib);
    EXPECT_EQ(tuning_for(lustre, {.striping_unit = 4 * mib}).lock_unit, 4 * mib);
    EXPECT_TRUE(tuning_for(lustre).cyclic);
    EXPECT_FALSE(tuning_for(gpfs).cyclic);
    EXPECT_EQ(tuning_for(lustre).backend, Backend::posix);
    EXPECT_EQ(tuning_for(unknown).backend, Backend::mpiio);
    EXPECT_EQ(tuning_for(mpi_only, {}, {.backend = Backend::posix}).backend, Backend::mpiio);
    EXPECT_GT(tuning_for(lustre).fill_gap(), 0);
    EXPECT_EQ(tuning_for(unknown).fill_gap(), 0);
    EXPECT_EQ(tuning_for(cached, {}, {.backend = Backend::mpiio}).fill_gap(), 0);
}

TEST(Tuning, CountsAggregatorsFromHints) {
    const auto count = [](int nodes, const Hints& hints, const Options& options = {}) {
        return tuning_for(FileSystem::lustre, hints, options).aggregators_for(nodes, 10 * nodes);
    };
    EXPECT_EQ(count(1000, {}), 1000);
    EXPECT_GT(count(2, {}), 2);
    EXPECT_EQ(count(100, {.cb_nodes = 7}), 7);
    EXPECT_EQ(count(2, {.cb_nodes = 500}), 20);
    EXPECT_EQ(count(100, {.cb_nodes = 50, .striping_factor = 16}), 48);
    EXPECT_EQ(count(100, {.cb_nodes = 7, .striping_factor = 12}), 6);
    EXPECT_EQ(count(100, {.cb_nodes = 50, .striping_factor = 16}, {.aggregators = 5}), 5);
    EXPECT_EQ(count(2, {}, {.aggregators = 500}), 20);
}

RC_GTEST_PROP(Tuning, LetsEachStorageTargetKeepItsWriters, ()) {
    const Count stripes = pick(1, 70), nodes = pick(1, 100), ranks = nodes * pick(1, 8);
    const Hints hints{.cb_nodes = pick(0, 1) != 0 ? std::optional{pick(1, 300)} : std::nullopt,
                      .striping_factor = stripes};
    const int count = tuning_for(FileSystem::lustre, hints).aggregators_for(nodes, ranks);
    RC_ASSERT(count >= 1 && count <= ranks);
    RC_ASSERT(count % stripes == 0 || stripes % count == 0);
}

/// The route of eight ranks that take turns, `run` bytes at a time, until each has had `turns`.
Route route_of(const Tuning& tuning, Direction direction, Bytes run, Count turns, bool atomic = false) {
    constexpr Count ranks = 8;
    Buffer no_memory{nullptr};
    std::vector<Extent> footprint;
    Survey all;
    for (Count rank = 0; rank < ranks; ++rank) {
        const Request request{Layout::contiguous(run).repeated(turns, ranks * run).shifted({rank * run, 0}), no_memory};
        all.add(Survey::of(request, tuning.sieve_gap(direction), tuning.lock_unit, footprint));
    }
    EXPECT_EQ(all.size, ranks * run * turns);
    return tuning.route_for(direction, all, atomic);
}

TEST(Tuning, MergesShortRunsAndLeavesLongOnesAlone) {
    for (const Tuning& tuning : {tuning_for(FileSystem::local), tuning_for(FileSystem::lustre)})
        for (const Direction direction : {Direction::write, Direction::read}) {
            EXPECT_EQ(route_of(tuning, direction, 64, 10'000), Route::two_phase);
            EXPECT_EQ(route_of(tuning, direction, 16 * mib, 4), Route::direct);
        }
}

TEST(Tuning, KeepsTwoWritersOutOfOneLockUnit) {
    constexpr Bytes unaligned = 16 * mib + 8;
    for (const Tuning& tuning : {tuning_for(FileSystem::lustre), tuning_for(FileSystem::gpfs)}) {
        EXPECT_EQ(route_of(tuning, Direction::write, unaligned, 1), Route::two_phase);
        EXPECT_EQ(route_of(tuning, Direction::read, unaligned, 1), Route::direct);
    }
    EXPECT_EQ(route_of(tuning_for(FileSystem::local), Direction::write, unaligned, 1), Route::direct);
}

TEST(Tuning, TakesTheRouteThatIsAskedForOrNeeded) {
    using enum Direction;
    const Tuning hinted = tuning_for(FileSystem::local, {.cb_read = Wish::enable, .cb_write = Wish::disable});
    EXPECT_EQ(route_of(hinted, write, 64, 10'000), Route::direct);
    EXPECT_EQ(route_of(hinted, read, 16 * mib, 1), Route::two_phase);
    const Tuning forced = tuning_for(FileSystem::local, {.cb_write = Wish::enable}, {.route = Route::direct});
    EXPECT_EQ(route_of(forced, write, 64, 10'000), Route::direct);
    EXPECT_EQ(route_of(forced, write, 64, 10'000, true), Route::view);
    EXPECT_EQ(route_of(tuning_for(FileSystem::mpi_only), write, 16 * mib, 1), Route::view);
}

/// A mask, and the memory that it borrows.
struct OwnMask {
    explicit OwnMask(Grid grid) : words(grid.words(), ~0ULL), room(words.size()), mask{grid, words.data()} {
        mask.clear();
    }
    Coverage coverage() { return mask.compress(room.data()); }

    std::vector<std::uint64_t> words;
    std::vector<Pattern> room;
    Mask mask;
};

std::vector<Bytes> bytes_in(const Coverage& coverage, Extent range) {
    std::vector<Bytes> bytes;
    coverage.for_each_run([&](Extent run) {
        run = intersection(run, range);
        for (Bytes offset = run.begin; offset < run.end; ++offset) bytes.push_back(offset);
    });
    return bytes;
}

RC_GTEST_PROP(Coverage, HoldsJustTheBytesOfOverlappingRanks, ()) {
    const int cell_bits = static_cast<int>(pick(0, 3));
    const Bytes cell = Bytes{1} << cell_bits;
    const Extent window = Extent{0, pick(1, 600) * cell}.shifted(pick(0, 40) * cell);
    Buffer no_memory{nullptr};
    OwnMask merged{{window, cell_bits}};
    std::set<Bytes> model;
    for (Count ranks = pick(1, 3); ranks > 0; --ranks) {
        const auto [layout, offsets] = test::random_layout(pick, test::Order::ascending, cell);
        OwnMask own{{window, cell_bits}};
        own.mask.add(Request{layout, no_memory});
        merged.mask.add(own.coverage());
        model.insert(offsets.begin(), offsets.end());
    }
    const auto modelled = [&](Extent range) {
        return std::vector<Bytes>(model.lower_bound(range.begin), model.lower_bound(range.end));
    };
    const Coverage coverage = merged.coverage();
    const std::vector<Bytes> covered = modelled(window);
    RC_ASSERT(bytes_in(coverage, {0, max_offset}) == covered);
    RC_ASSERT(coverage.size() == std::ssize(covered));
    const Bytes begin = pick(window.begin, window.end - 1);
    const Extent range{begin, pick(begin + 1, window.end)};
    RC_ASSERT(bytes_in(coverage.near(range), range) == modelled(range));

    std::vector<std::byte> packed(covered.size()), image(window.size()), expected(window.size());
    for (std::size_t k = 0; k < covered.size(); ++k)
        expected[covered[k] - window.begin] = packed[k] = std::byte(k % 255 + 1);
    coverage.copy(Direction::write, image.data(), packed.data());
    RC_ASSERT(image == expected);
    std::vector<std::byte> repacked(packed.size());
    coverage.copy(Direction::read, image.data(), repacked.data());
    RC_ASSERT(repacked == packed);
}

TEST(Coverage, OfARegularStrideIsOnePattern) {
    Buffer no_memory{nullptr};
    OwnMask own{{{0, mib}, 3}};
    own.mask.add(Request{Layout::contiguous(8).repeated(mib / 16, 16), no_memory});
    EXPECT_EQ(own.coverage().patterns.size(), 1U);
    EXPECT_EQ(own.coverage().size(), mib / 2);
}

}  // namespace
}  // namespace spanio::adio
