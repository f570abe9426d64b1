// ROMIO's hints, judged by the calls that reach the system.

#include <set>

#include "tests/adio/model.hpp"
#include "tests/support/faults.hpp"

namespace spanio::test {
namespace {

using namespace adio;

constexpr auto path = "hints";
constexpr Bytes stripe = 4096;

/// All ranks' calls in one transfer.
struct Calls {
    Gathered<Extent> reads;
    Gathered<Extent> writes;
};

Calls calls_of(File& file, Direction direction, const Pattern& pattern) {
    const Data before = contents(path);
    Transfer transfer{direction, pattern, 1};
    Calls calls;
    {
        const Injection reads{path, {Call::read}};
        const Injection writes{path, {Call::write}};
        transfer.run(file, Scope::collective);
        calls = {world().gather_all(std::span{reads.extents()}), world().gather_all(std::span{writes.extents()})};
    }
    EXPECT_TRUE(transfer.took_place(before, contents(path)));
    return calls;
}

Calls calls_of(const Config& config, Direction direction, const Pattern& pattern) {
    store(path, noise(40 * stripe, 1));
    const auto file = config.open(path);
    Calls calls = calls_of(*file, direction, pattern);
    file->close();
    return calls;
}

Pattern ragged() { return dealt_runs(seeded_pick(1), 8, 4 * stripe, 16, 20); }

int ranks_in(const Gathered<Extent>& calls) {
    int count = 0;
    for (int rank = 0; rank < calls.lists(); ++rank) count += calls.of(rank).empty() ? 0 : 1;
    return count;
}

Bytes bytes_in(std::span<const Extent> calls) {
    Bytes size = 0;
    for (const Extent& call : calls) size += call.size();
    return size;
}

using Writers = std::map<Count, std::set<int>>;  // by stripe

void add_writers(Writers& writers, const Gathered<Extent>& writes) {
    for (int rank = 0; rank < writes.lists(); ++rank)
        for (const Extent& call : writes.of(rank))
            for (Count k = call.begin / stripe; k < divide_up(call.end, stripe); ++k) writers[k].insert(rank);
}

void expect_one_writer_each(const Writers& writers) {
    EXPECT_FALSE(writers.empty());
    for (const auto& [index, ranks] : writers) EXPECT_EQ(ranks.size(), 1U) << "stripe " << index;
}

TEST(Hints, CbNodesAndCbBufferSizeShapeTheAggregatorsCalls) {
    for (const int nodes : {1, 2, 3, 9}) {
        const Config config{.hints = {{"cb_nodes", std::to_string(nodes)},
                                      {"cb_buffer_size", "8192"},
                                      {"romio_cb_read", "enable"},
                                      {"romio_cb_write", "enable"}}};
        for (const auto& calls :
             {calls_of(config, Direction::write, ragged()).writes, calls_of(config, Direction::read, ragged()).reads}) {
            EXPECT_EQ(ranks_in(calls), std::min(nodes, world().size()));
            EXPECT_LE(std::ranges::max(calls.items, {}, &Extent::size).size(), 8192);
            EXPECT_LE(bytes_in(calls.items), 32 * stripe);
        }
    }
}

TEST(Hints, NoLockUnitHasTwoWriters) {
    const Pattern slabs = strided_runs(3 * stripe + 5, 1, 0, 3 * stripe + 5);
    for (const Pattern& pattern : {ragged(), slabs, shifted(strided_runs(stripe, 3, 4 * stripe, stripe), 100)}) {
        for (const char* buffer_size : {"1000", "1048576"}) {
            const Config config{.hints = {{"striping_unit", std::to_string(stripe)}, {"cb_buffer_size", buffer_size}}};
            Writers writers;
            add_writers(writers, calls_of(config, Direction::write, pattern).writes);
            expect_one_writer_each(writers);
        }
    }
}

TEST(Hints, StripesAreDealtToFixedAggregators) {
    store(path, {});
    const auto file = Config{.hints = {{"striping_unit", std::to_string(stripe)}, {"striping_factor", "2"}}}.open(path);
    Writers writers;
    for (const Bytes shift : {Bytes{0}, stripe, 5 * stripe + 24})
        add_writers(writers, calls_of(*file, Direction::write, shifted(ragged(), shift)).writes);
    file->close();
    expect_one_writer_each(writers);
    for (Count index = 2; index < 32; ++index) EXPECT_EQ(writers[index], writers[index % 2]);
    EXPECT_EQ(writers[0] == writers[1], world().size() == 1);
}

TEST(Hints, WithoutAggregatorsAndSievesEachRankMovesOnlyItsOwnBytes) {
    const Pattern pattern = dealt_runs(seeded_pick(1), 8, 1000, 16, 20);
    for (const std::optional<Route> route : {std::optional<Route>{}, {Route::view}}) {
        Config config{{route}};
        for (const char* key : {"romio_cb_read", "romio_cb_write", "romio_ds_read", "romio_ds_write"})
            config.hints[key] = "disable";
        const Calls write = calls_of(config, Direction::write, pattern);
        const Calls read = calls_of(config, Direction::read, pattern);
        EXPECT_TRUE(write.reads.items.empty()) << config;
        for (int rank = 0; rank < world().size(); ++rank) {
            EXPECT_EQ(bytes_in(write.writes.of(rank)), pattern[rank][0].layout.size()) << config;
            EXPECT_EQ(bytes_in(read.reads.of(rank)), pattern[rank][0].layout.size()) << config;
        }
    }
}

TEST(Hints, WithoutAnyTheCallsFollowTheBytesAndNotTheRuns) {
    const Pattern apart = strided_runs(4, 2000, 12, 24'000);
    for (const Config& config : {Config{}, Config{{Route::two_phase}}, Config{{Route::view}}}) {
        for (const Pattern& pattern : {ragged(), apart}) {
            EXPECT_LE(calls_of(config, Direction::write, pattern).writes.items.size(), 8U) << config;
            EXPECT_LE(calls_of(config, Direction::read, pattern).reads.items.size(), 8U) << config;
        }
    }
}

TEST(Hints, NoGapIsWrittenBackThroughACacheThatMayBeStale) {
    const Pattern pattern = dealt_runs(seeded_pick(1), 8, 1000, 16, 20);
    for (const Route route : {Route::direct, Route::two_phase, Route::view}) {
        const Config config{.options = {route, Backend::mpiio}, .prefix = "nfs:"};
        EXPECT_TRUE(calls_of(config, Direction::write, pattern).reads.items.empty()) << config;
    }
}

}  // namespace
}  // namespace spanio::test
