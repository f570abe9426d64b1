// What adio::File promises besides moving the right bytes.

#include <gmock/gmock.h>

#include <filesystem>

#include "adio/storage.hpp"
#include "tests/adio/model.hpp"

namespace spanio::test {
namespace {

using namespace adio;
using testing::HasSubstr;
using testing::StartsWith;

std::string error_of_opening(const std::string& path, Mode mode) {
    return error_of([&] { Config{}.open(path, mode)->close(); });
}

TEST(File, OpensAsItsModeSays) {
    EXPECT_THAT(error_of_opening("modes", Mode::read_write), StartsWith("rank 0: "));
    EXPECT_EQ(error_of_opening("modes", Mode::create_new), "");
    store("modes", noise(100, 1));
    EXPECT_THAT(error_of_opening("modes", Mode::create_new), StartsWith("rank 0: "));

    File file{MPI_COMM_WORLD, "modes", Mode::read_only};
    EXPECT_EQ(file.size_at_open(), 100);
    Transfer write{Direction::write, strided_runs(1, 1, 1, 1), 1};
    EXPECT_THAT(error_of([&] { write.run(file, Scope::collective); }), HasSubstr("only for reading"));
    file.close();
    EXPECT_THAT(error_of([&] { file.size(); }), HasSubstr("closed"));
    EXPECT_EQ(contents("modes"), noise(100, 1));

    EXPECT_EQ(error_of_opening("modes", Mode::create), "");
    EXPECT_EQ(contents("modes"), Data{});
    File::remove(world(), "modes");
    EXPECT_FALSE(std::filesystem::exists("modes"));
}

TEST(File, TakesPrefixesAndLeavesOtherColonsInTheName) {
    for (const auto& [prefix, path] : {std::pair{"ufs:", "one"}, {"NFS:", "two"}, {"", "test:1"}, {"ufs:", "a:b"}}) {
        const auto file = Config{.prefix = prefix}.open(path, Mode::create);
        EXPECT_EQ(file->path(), path);
        EXPECT_TRUE(runs_right({Direction::write, strided_runs(3, 50, 16, 4), 1}, *file, path));
        file->close();
        File::remove(world(), std::string{prefix} + path);
    }
}

TEST(File, ResizesAndReadsZerosPastTheEnd) {
    for (const Config& config : every_route()) {
        store("sizes", noise(300, 1));
        const auto file = config.open("sizes");
        for (const Bytes size : {100, 5000, 0}) {
            file->resize(size);
            EXPECT_EQ(file->size(), size) << config;
            EXPECT_TRUE(runs_right({Direction::read, strided_runs(5, 400, 20, 5), 1}, *file, "sizes")) << config;
        }
        EXPECT_THAT(error_of([&] { file->resize(-1); }), HasSubstr("negative"));
        file->close();
    }
}

TEST(File, StaysWithItsFileWhenTheNameLeadsElsewhere) {
    for (const Config& config : every_route()) {
        const auto file = config.open("moving", Mode::create);
        if (world().rank() == 0) std::filesystem::rename("moving", "moved");
        store("moving", {});
        EXPECT_TRUE(runs_right({Direction::write, strided_runs(3, 50, 16, 4), 1}, *file, "moved")) << config;
        EXPECT_EQ(contents("moving"), Data{}) << config;
        file->close();
    }
}

TEST(File, RepeatsAFileTypeAsMpiIoDoes) {
    const int ranks = world().size();
    Datatype pair;
    Datatype file_type;
    Datatype every_other;
    MPI_Type_contiguous(2, MPI_BYTE, pair.out());
    MPI_Type_create_resized(pair.get(), 0, MPI_Aint{2} * ranks, file_type.out());
    MPI_Type_create_resized(MPI_BYTE, 0, 2, every_other.out());

    constexpr int count = 7;  // the last pair is cut short
    constexpr int header = 10;
    Data expected(header + 8 * ranks - 1);
    for (int rank = 0; rank < ranks; ++rank)
        for (int k = 0; k < count; ++k)
            expected[header + 2 * rank + k / 2 * 2 * ranks + k % 2] = noise(14, rank)[2L * k];

    File file{MPI_COMM_WORLD, "types", Mode::create};
    const Bytes start = header + 2 * world().rank();
    const Data mine = noise(14, world().rank());
    file.transfer(Direction::write, Scope::collective, start, file_type.get(), mine.data(), count, every_other.get());
    EXPECT_EQ(contents("types"), expected);
    Data found(count);
    file.transfer(Direction::read, Scope::independent, start, file_type.get(), found.data(), count, MPI_BYTE);
    for (int k = 0; k < count; ++k) EXPECT_EQ(found[k], mine[2L * k]);
    file.close();
}

TEST(File, FailsOnAllRanksForOneRanksBadArgument) {
    File file{MPI_COMM_WORLD, "arguments", Mode::create};
    const bool bad = world().rank() == world().size() - 1;
    const Data data(8);
    const Layout good = Layout::contiguous(8);
    const auto error_of_writing = [&](const Layout& odd) {
        return error_of(
            [&] { file.transfer(Direction::write, Scope::collective, bad ? odd : good, data.data(), good); });
    };
    const std::string culprit = "rank " + std::to_string(world().size() - 1) + ": ";
    EXPECT_THAT(error_of_writing(Layout::contiguous(9)), StartsWith(culprit + "the file layout has 9 bytes"));
    EXPECT_EQ(error_of_writing(good.shifted({-1, 0})), culprit + "a file offset is negative");
    if (world().size() > 1) {
        const Direction direction = bad ? Direction::read : Direction::write;
        EXPECT_THAT(error_of([&] { file.transfer(direction, Scope::collective, Request{}); }),
                    HasSubstr("others write"));
        EXPECT_THAT(error_of([&] { file.resize(world().rank()); }), HasSubstr("different"));
        EXPECT_THAT(error_of([&] { file.set_atomic(bad); }), HasSubstr("disagree"));
    }
    EXPECT_EQ(contents("arguments"), Data{});
    EXPECT_EQ(error_of_writing(good), "");
    file.close();
}

TEST(File, ReusesAPlanOnlyForTheSameRuns) {
    const auto file = Config{{.route = Route::two_phase, .buffer_size = 256}}.open("plans", Mode::create);
    const auto reuses = [&](const Pattern& pattern) {
        Profile profile;
        EXPECT_TRUE(runs_right({Direction::write, pattern, 1}, *file, "plans", Scope::collective, &profile));
        return profile.plan_reused;
    };
    const Pattern first = dealt_runs(seeded_pick(1), 8, 2000, 40, 60);
    EXPECT_FALSE(reuses(first));
    EXPECT_TRUE(reuses(shifted(first, 20'001)));
    EXPECT_FALSE(reuses(dealt_runs(seeded_pick(2), 8, 2000, 40, 60)));
    EXPECT_TRUE(reuses(first));
    file->close();
}

/// One rank's share of an exchange.
class Share : public Storage {
public:
    static constexpr Bytes capacity = 3000;

    void move(Direction direction, Extent extent, std::byte* data) override {
        const Extent inside = extent.shifted(-capacity * world().rank());
        if (!Extent{0, capacity}.contains(inside)) throw Error{"another rank's share"};
        if (inside.begin < std::exchange(reached_, inside.end)) throw Error{"a step back"};
        auto* mine = reinterpret_cast<std::byte*>(&bytes_[inside.begin]);
        std::copy_n(direction == Direction::write ? data : mine, inside.size(),
                    direction == Direction::write ? mine : data);
    }
    /// Collective.
    Data of_all_ranks() const { return world().gather_all(std::span<const unsigned char>{bytes_}).items; }

private:
    Data bytes_ = noise(capacity, world().rank());
    Bytes reached_ = 0;
};

TEST(File, ExchangesWithSharesInPlaceOfTheFile) {
    const Pick pick = seeded_pick(1);
    for (int round = 0; round < 12; ++round) {
        const Config config{{.buffer_size = pick(50, 4000), .shared_memory = round % 3 != 0}};
        const auto file = config.open("exchange", Mode::create);
        const Pattern pattern = dealt_runs(pick, 4, pick(1, Share::capacity * world().size() / 4), 9, pick(0, 90));
        for (const Direction direction : {Direction::write, Direction::read}) {
            Share share;
            const Data before = share.of_all_ranks();
            Transfer transfer{direction, pattern, 1, {4, round % 2 == 0, round % 4 == 0}};
            EXPECT_EQ(error_of([&] { file->exchange(direction, transfer.request(), share, Share::capacity); }), "");
            EXPECT_TRUE(transfer.took_place(before, share.of_all_ranks())) << config;
        }
        EXPECT_EQ(contents("exchange"), Data{});
        file->close();
    }
}

TEST(File, ReadsAtTheEndWhileANeighbourExtendsIt) {
    for (const Backend backend : {Backend::posix, Backend::mpiio}) {
        const auto file = Config{{.backend = backend}}.open("growing", Mode::create);
        for (Bytes size = 0; size < 2000; ++size) {
            unsigned char byte = 1;
            if (size % 8 == 0) world().barrier();
            const Direction direction = world().rank() == 0 ? Direction::write : Direction::read;
            EXPECT_EQ(error_of([&] { file->transfer(direction, {size, size + 1}, &byte); }), "");
        }
        file->close();
    }
}

TEST(File, KeepsSmallWritesThatTakeNoLocks) {
    constexpr Count pairs = 4000;
    const adio::Extent array{0, 2 * pairs};
    const Data ones(pairs, 1);
    adio::Buffer memory{ones.data()};
    const auto file = Config{}.open("leased", Mode::create);
    const auto write = [&](const adio::Layout& bytes) {
        file->transfer(Direction::write, Scope::independent, adio::Request{{{bytes, &memory, array}}});
    };
    // One rank writes the odd bytes one by one, while another keeps writing the even ones nearby.
    const adio::Layout byte = adio::Layout::contiguous(1);
    for (Count pair = 0; pair < pairs; ++pair) {
        if (pair % 50 == 0) world().barrier();
        if (world().rank() == 0) write(byte.shifted({2 * pair + 1, 0}));
        if (world().rank() == world().size() - 1 && pair % 10 == 0)
            write(byte.repeated(50, 2).shifted({2 * (pair - pair % 50), 0}));
    }
    file->close();
    EXPECT_EQ(contents("leased"), Data(array.size(), 1));
}

TEST(File, KeepsANeighboursConcurrentWrites) {
    for (const Config& config : every_route(512)) {
        const auto file = config.open("neighbours", Mode::create);
        for (unsigned round = 0; round < 20; ++round) {
            Transfer write{Direction::write, strided_runs(3, 200, 16, 4), round, {}, {0, mib}};
            ASSERT_TRUE(runs_right(std::move(write), *file, "neighbours", Scope::independent)) << config;
        }
        file->close();
    }
}

}  // namespace
}  // namespace spanio::test
