// In atomic mode, each transfer takes effect as a whole. Every rank writes one value, so the file shows who won.

#include <gmock/gmock.h>

#include <cerrno>
#include <set>

#include "tests/adio/model.hpp"
#include "tests/support/faults.hpp"

namespace spanio::test {
namespace {

using namespace adio;

constexpr auto path = "atomic";

void transfer(File& file, Direction direction, Scope scope, const Layout& layout, Data& data) {
    file.transfer(direction, scope, layout, data.data(), Layout::contiguous(layout.size()));
}

std::vector<Config> atomic_configs() {
    std::vector<Config> configs{{},
                                {{.backend = Backend::mpiio}},
                                {{.route = Route::two_phase}},
                                {.hints = {{"romio_cb_write", "disable"}, {"romio_ds_write", "disable"}}},
                                {.prefix = "nfs:"}};
    for (Config& config : configs) {
        config.options.buffer_size = 256;
        config.atomic = true;
    }
    return configs;
}

TEST(Atomic, OverlappingRanksOfACollectiveWriteFallInOneOrder) {
    const Pick pick = seeded_pick(1);
    for (const Config& config : atomic_configs()) {
        const auto file = config.open(path, Mode::create);
        for (const Count longest : {3, 100, 5000}) {
            std::vector<ModelledLayout> layouts;
            for (int rank = 0; rank < world().size(); ++rank)
                layouts.push_back(dealt_runs(pick, 4, 8000, longest, 10)[rank][0]);
            const Layout& mine = layouts[world().rank()].layout;
            Data data(mine.size(), world().rank());
            transfer(*file, Direction::write, Scope::collective, mine, data);

            const Data found = contents(path);
            std::set<std::pair<int, int>> wins;
            for (int rank = 0; rank < world().size(); ++rank)
                for (const Bytes offset : layouts[rank].offsets) wins.insert({found.at(offset), rank});
            for (const auto& [winner, loser] : wins)
                EXPECT_TRUE(winner == loser || !wins.contains({loser, winner})) << config;
        }
        file->close();
    }
}

TEST(Atomic, AnIndependentReadSeesOneWriteWhole) {
    const Layout layout = Layout::contiguous(100).repeated(10, 500);
    for (const Config& config : atomic_configs()) {
        const auto file = config.open(path, Mode::create);
        for (int round = 0; round < 20; ++round) {
            Data data(layout.size(), round * world().size() + world().rank());
            transfer(*file, Direction::write, Scope::independent, layout, data);
            transfer(*file, Direction::read, Scope::independent, layout, data);
            EXPECT_EQ(std::ranges::count(data, data.front()), layout.size()) << config;
        }
        file->close();
    }
}

TEST(Atomic, TakesTheViewRoute) {
    const auto file = Config{.atomic = true}.open(path, Mode::create);
    EXPECT_TRUE(file->atomic());
    for (const Direction direction : {Direction::write, Direction::read}) {
        Profile profile;
        EXPECT_TRUE(runs_right({direction, strided_runs(3, 50, 16, 4), 1}, *file, path, Scope::collective, &profile));
        EXPECT_EQ(profile.route, Route::view);
    }
    file->close();
}

TEST(Atomic, IsRefusedWithoutLocks) {
    const Injection no_locks{path, {Call::lock, ENOLCK}};
    const auto file = Config{}.open(path, Mode::create);
    EXPECT_THAT(error_of([&] { file->set_atomic(true); }), testing::HasSubstr("needs byte-range locks"));
    EXPECT_FALSE(file->atomic());
    file->close();
}

}  // namespace
}  // namespace spanio::test
