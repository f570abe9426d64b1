// Transfers that are large in bytes, in runs or in reach, within the budget of memory.

#include <sys/stat.h>

#include <fstream>

#include "adio/memory.hpp"
#include "tests/adio/model.hpp"

namespace spanio::test {
namespace {

using namespace adio;

constexpr auto path = "large";
constexpr Bytes gib = 1024 * mib;

Bytes peak_memory() {
    std::ifstream status{"/proc/self/status"};
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    Bytes size = 0;
    status >> size;
    return size * kib;
}

void expect_within_budget(const Config& config, FunctionRef<void(File&)> step) {
    std::ofstream{"/proc/self/clear_refs"} << 5;  // the peak starts again
    [[maybe_unused]] const Bytes before = peak_memory();
    const auto file = config.open(path, Mode::create_new);
    step(*file);
    file->close();
    File::remove(world(), path);
#ifndef __SANITIZE_ADDRESS__  // which holds on to what is freed
    EXPECT_LT(peak_memory() - before, 64 * mib) << config;
#endif
}

TEST(Large, ARunAboveTwoGibKeepsItsPlaceAmongSmallOnes) {
    constexpr Bytes big = 2 * gib + 4096;
    const Layout all = Layout::of_extents(std::vector<Extent>{{0, 5}, {8, 8 + big}, {big + 9, big + 16}});
    const Layout mine = world().rank() == 0 ? all : Layout::contiguous(1).shifted({6, 0});
    const Memory data{all.size()};  // takes room only where it is written
    const std::vector<Bytes> marks{0, 4, 5, gib + 5, 2 * gib + 4, 2 * gib + 5, big + 4, big + 5, big + 11};
    for (const Bytes mark : marks) data.data()[mark] = std::byte(mark % 251 + 1);

    for (const Config& config : {Config{{Route::view}}, Config{{Route::direct, Backend::mpiio}}}) {
        expect_within_budget(config, [&](File& file) {
            file.transfer(Direction::write, Scope::collective, mine, data.data(), Layout::contiguous(mine.size()));
            EXPECT_EQ(file.size(), big + 16);
            std::ifstream in{path};
            for (const Bytes mark : marks)
                EXPECT_EQ(in.seekg(mark + (mark < 5 ? 0 : mark < big + 5 ? 3 : 4)).get(), mark % 251 + 1) << config;
        });
    }
}

TEST(Large, MillionsOfRunsTakeBoundedMemory) {
    constexpr Count count = 2 * mib;
    const Layout mine = Layout::contiguous(1).repeated(count, 5).shifted({Bytes{2} * world().rank(), 0});
    const Data data = noise(count, world().rank());
    Data found(count);
    for (const Route route : {Route::two_phase, Route::view}) {
        expect_within_budget({{route}}, [&](File& file) {
            file.transfer(Direction::write, Scope::collective, mine, data.data(), Layout::contiguous(count));
            file.transfer(Direction::read, Scope::collective, mine, found.data(), Layout::contiguous(count));
        });
        EXPECT_TRUE(found == data);
        std::ranges::fill(found, 0);
    }
}

TEST(Large, WideGapsAreNotAllocated) {
    const Layout mine = Layout::contiguous(8).repeated(3, 21 * gib).shifted({world().rank() * (gib + 8), 0});
    const Data data = noise(mine.size(), world().rank());
    for (const Config& config : every_route()) {
        expect_within_budget(config, [&](File& file) {
            Data found(data.size());
            file.transfer(Direction::write, Scope::collective, mine, data.data(), Layout::contiguous(mine.size()));
            file.transfer(Direction::read, Scope::collective, mine, found.data(), Layout::contiguous(mine.size()));
            EXPECT_EQ(found, data) << config;
            struct stat status {};
            EXPECT_EQ(stat(path, &status), 0);
            EXPECT_LT(status.st_blocks * 512, mib) << config;
        });
    }
}

}  // namespace
}  // namespace spanio::test
