// Inputs that take seconds or gigabytes. Where the time could be quadratic, the test's timeout is the check.

#include <algorithm>
#include <fstream>
#include <random>

#include "tests/hdf5/harness.hpp"
#include "tests/support/faults.hpp"

namespace spanio::test {
namespace {

using LargeTransfer = Hdf5Test;

/// The most memory that this process has had since the last call.
Bytes peak_memory() {
    Bytes kibibytes = 0;
    std::ifstream status{"/proc/self/status"};
    for (std::string word; status >> word;)
        if (word == "VmHWM:") status >> kibibytes;
    std::ofstream{"/proc/self/clear_refs"} << 5;
    return kibibytes * adio::kib;
}

TEST_F(LargeTransfer, ARunAboveTwoGibibytesBetweenShortOnes) {
    const hsize_t long_run = (hsize_t{1} << 31) + 4096;
    const Dims dims{long_run + 64};
    Id selection = rank() == 0 ? slab(dims, {0}, {5}) : slab(dims, {hsize_t(rank()) + 5}, {1});
    if (rank() == 0) {
        for (const auto& [start, count] : {std::pair<hsize_t, hsize_t>{16, long_run}, {long_run + 32, 7}})
            ok(H5Sselect_hyperslab(selection, H5S_SELECT_OR, &start, nullptr, &count, nullptr));
    }
    // Its period divides no power of two, so a misplaced piece shows.
    std::string period(251 * 4096, ' ');
    for (std::size_t k = 0; k < period.size(); ++k) period[k] = static_cast<char>(1 + (k + rank()) % 251);
    std::string bytes(H5Sget_select_npoints(selection), ' ');
    const auto expect_right = [&](hid_t file, hid_t transfer) {
        std::ranges::fill(bytes, '\0');
        ok(H5Dread(open_dataset(file), H5T_NATIVE_UCHAR, H5S_BLOCK, selection, transfer, bytes.data()));
        for (std::size_t at = 0; at < bytes.size(); at += period.size())
            ASSERT_TRUE(period.starts_with(std::string_view{bytes}.substr(at, period.size()))) << "from byte " << at;
    };
    for (std::size_t at = 0; at < bytes.size(); at += period.size()) period.copy(&bytes[at], bytes.size() - at);

    for (const char* route : {"auto", "view"}) {
        const Id access = parallel_access({{"spanio_route", route}});
        {
            const Id file = create_file(access);
            const Id data = create_dataset(file, space_of(dims), contiguous(), "data", H5T_NATIVE_UCHAR);
            ok(H5Dwrite(data, H5T_NATIVE_UCHAR, H5S_BLOCK, selection, collective(), bytes.data()));
            expect_right(file, collective());
        }
        expect_right(open_file(H5F_ACC_RDONLY, serial_access()), H5P_DEFAULT);
        ok(H5Fdelete(path, access));
    }
}

TEST_F(LargeTransfer, EveryOtherByteStaysWithinTheMemoryBudget) {
    const hsize_t size = hsize_t{1} << 26;
    const Id selection = slab({size}, {hsize_t(rank())}, {size / ranks()}, {hsize_t(ranks())});
    const std::string bytes(size / ranks(), static_cast<char>('a' + rank()));
    std::string back(bytes.size(), ' ');
    for (const Id& creation : {contiguous(), chunked({1 << 20})}) {
        peak_memory();
        const Bytes before = peak_memory();
        const Id file = create_file();
        const Id data = create_dataset(file, space_of({size}), creation, "data", H5T_NATIVE_UCHAR);
        ok(H5Dwrite(data, H5T_NATIVE_UCHAR, H5S_BLOCK, selection, collective(), bytes.data()));
        ok(H5Dread(data, H5T_NATIVE_UCHAR, H5S_BLOCK, selection, collective(), back.data()));
        EXPECT_LT(peak_memory() - before, 64 * adio::mib);
        EXPECT_TRUE(back == bytes);
    }
}

TEST_F(LargeTransfer, ShuffledPoints) {
    const Dims dims{2048, 2048};
    std::minstd_rand random(rank() + 1);
    Indices mine(262'144);
    for (hsize_t& index : mine) index = random() % product(dims);  // some are repeated
    const Id selection = points_of(dims, mine);
    for (const Id& creation : {contiguous(), chunked({64, 64})}) {
        const Id file = create_file();
        const Id data = create_dataset(file, space_of(dims), creation);
        Share{data}.write();
        const Injection reads{path, {.call = Call::read}};
        EXPECT_TRUE(read(data, selection) == values_at(mine));
        Bytes bytes_read = 0;
        for (const adio::Extent extent : reads.extents()) bytes_read += extent.size();
        EXPECT_LE(bytes_read, product(dims) * sizeof(int) + adio::mib);  // the data once, and the chunk index
        write(data, selection, values_at(mine, 1));
        EXPECT_TRUE(read(data, selection) == values_at(mine, 1));
    }
}

TEST_F(LargeTransfer, NewSelectionsDoNotMakeTheCachesGrowWithoutBound) {
    const Dims dims{1 << 20};
    const Id file = create_file();
    const Id data = create_dataset(file, space_of(dims), chunked({1 << 14}));
    Share{data}.write();
    std::minstd_rand random(rank() + 1);
    Indices mine(50'000);
    const auto run = [&] {
        for (int step = 0; step < 100; ++step) {
            for (hsize_t& index : mine) index = random() % dims[0];
            ASSERT_TRUE(read(data, points_of(dims, mine)) == values_at(mine));
        }
    };
    run();
    const Bytes before = peak_memory();
    run();
    EXPECT_LT(peak_memory() - before, 16 * adio::mib);
}

}  // namespace
}  // namespace spanio::test
