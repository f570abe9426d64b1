// The view route, seen through MPI's profiling interface.

#include "tests/adio/model.hpp"

namespace spanio::test {
namespace {

using namespace adio;

/// While a test listens, the bytes of this rank's views in collective writes.
std::optional<std::vector<Bytes>> written;

TEST(View, HandsTheRunsToCollectiveWritesAsFileTypes) {
#ifdef OPEN_MPI
    if (world().size() < 3) GTEST_SKIP() << "OMPIO has no aggregators for so few ranks";
#endif
    if (world().size() < 2) GTEST_SKIP() << "one rank needs no aggregator";
    const auto file = Config{{.route = Route::view, .buffer_size = 512}}.open("view", Mode::create);
    const Pattern pattern = strided_runs(8, 1024, Bytes{8} * world().size(), 8);
    for (const bool again : {false, true}) {
        Profile profile;
        written.emplace();
        EXPECT_TRUE(runs_right({Direction::write, pattern, 1}, *file, "view", Scope::collective, &profile));
        EXPECT_EQ(std::exchange(written, {}), pattern[world().rank()][0].offsets);
        EXPECT_EQ(profile.plan_reused, again);
    }
    file->close();
}

}  // namespace

extern "C" int MPI_File_write_all(MPI_File file, const void* data, int count, MPI_Datatype type, MPI_Status* status) {
    if (written) {
        MPI_Offset offset = 0;
        for (int k = 0; k < count && MPI_File_get_byte_offset(file, k, &offset) == MPI_SUCCESS; ++k)
            written->push_back(offset);
    }
    return PMPI_File_write_all(file, data, count, type, status);
}

}  // namespace spanio::test
