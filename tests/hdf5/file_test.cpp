// Files: what the program sees of them, their lifetimes, their settings, and the file driver without the connector.

#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/hdf5/harness.hpp"

namespace spanio::test {
namespace {

using File = Hdf5Test;
using Lifetime = Hdf5Test;
using Setting = Hdf5Test;
using DriverAlone = Hdf5Test;
using LargeLifetime = Hdf5Test;

std::string name_for(const char* stem, int number) { return stem + std::to_string(number) + ".h5"; }

/// A file with one dataset that counts from `first`.
void write_file(hid_t access, const char* name = path, int first = 0) {
    const Id file = create_file(access, name);
    Share{create_dataset(file, space_of({6, 20}), chunked({4, 8}))}.write(first);
}

TEST_F(File, TheProgramStillSeesMpio) {
    const Id file = create_file(parallel_access({{"my_key", "my value"}}));
    const Id access = H5Fget_access_plist(file);
    EXPECT_EQ(H5Pget_driver(access), H5FD_MPIO);

    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Info info = MPI_INFO_NULL;
    ok(H5Pget_fapl_mpio(access, &comm, &info));
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness);
    EXPECT_EQ(likeness, MPI_CONGRUENT);
    std::array<char, 32> value{};
    int found = 0;
    MPI_Info_get(info, "my_key", value.size() - 1, value.data(), &found);
    EXPECT_STREQ(value.data(), "my value");
    MPI_Comm_free(&comm);
    MPI_Info_free(&info);

    write_file(access, "from its list.h5");
    EXPECT_EQ(read_serially("data", "from its list.h5"), counting(120));
}

TEST_F(File, TheProgramsAccessListIsLeftAsItWas) {
    const Id access = parallel_access();
    write_file(access);
    EXPECT_EQ(H5Pget_driver(access), H5FD_MPIO);
}

TEST_F(File, ASerialFileIsLeftAlone) {
    const auto before = spanio_transfer_count();
    const Id file = create_file(H5P_DEFAULT, name_for("serial", rank()).c_str());
    const Id data = create_dataset(file, space_of({9}), deflated({4}));
    Values values = counting(9);
    ok(H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    ok(H5Dread(data, H5T_NATIVE_INT, H5S_BLOCK, slab({9}, {5}, {4}), H5P_DEFAULT, values.data()));
    EXPECT_EQ(values[0], 5);
    EXPECT_EQ(H5Pget_driver(Id{H5Fget_access_plist(file)}), H5FD_SEC2);
    EXPECT_EQ(spanio_transfer_count(), before);
}

TEST_F(File, ItsHandleIsAnMpiFile) {
    for (const Id& access : {parallel_access(), driver_access()}) {
        const Id file = create_file(access);
        const Id data = create_dataset(file, space_of({8}));
        Share{data}.write(3);
        void* handle = nullptr;
        ok(H5Fget_vfd_handle(file, H5P_DEFAULT, &handle));
        Values values(8);
        const auto offset = static_cast<MPI_Offset>(H5Dget_offset(data));
        MPI_File_read_at(*static_cast<MPI_File*>(handle), offset, values.data(), 8, MPI_INT, MPI_STATUS_IGNORE);
        EXPECT_EQ(values, counting(8, 3));
    }
}

TEST_F(File, KeepsItsUserBlock) {
    const Id creation = H5Pcreate(H5P_FILE_CREATE);
    ok(H5Pset_userblock(creation, 512));
    const std::string text(512, 'u');
    for (const Id& access : {parallel_access(), driver_access()}) {
        create_serially([](hid_t file) { create_dataset(file, space_of({50})); }, serial_access(), creation);
        if (rank() == 0) std::fstream{path, std::ios::in | std::ios::out} << text;
        barrier();
        Values values;  // the dataset has no storage yet
        ok(Share{open_dataset(open_file(H5F_ACC_RDONLY, access))}.try_read(values, collective()));
        EXPECT_EQ(values, Values(values.size(), 0));
        Share{open_dataset(open_file(H5F_ACC_RDWR, access))}.write();
        EXPECT_EQ(read_serially(), counting(50));
        std::string found(512, ' ');
        std::ifstream{path}.read(found.data(), 512);
        EXPECT_EQ(found, text);
    }
}

TEST_F(File, InAtomicModeAReaderSeesAWriteWholeOrNotAtAll) {
    for (const Id& access : {parallel_access({{"spanio_buffer_size", "256"}}), driver_access()}) {
        const Id file = create_file(access);
        const Id data = create_dataset(file, space_of({4000}));
        bool atomic = true;
        ok(H5Fget_mpi_atomicity(file, &atomic));
        EXPECT_FALSE(atomic);
        ok(H5Fset_mpi_atomicity(file, true));
        ok(H5Fget_mpi_atomicity(file, &atomic));
        EXPECT_TRUE(atomic);

        const Id selection = slab({4000}, {0}, {1000}, {4});
        write(data, selection, Values(1000, 1));
        for (int round = 0; round < 20; ++round) {
            write(data, selection, Values(1000, 100 * rank() + round), independent());
            const Values seen = read(data, selection, independent());
            EXPECT_EQ(seen, Values(1000, seen[0]));
        }
    }
}

TEST_F(File, IsRecognisedAndDeleted) {
    for (const Id& access : {parallel_access(), driver_access()}) {
        write_file(access);
        EXPECT_GT(H5Fis_accessible(path, access), 0);
        ok(H5Fdelete(path, access));
        EXPECT_FALSE(std::filesystem::exists(path));
        EXPECT_LT(H5Fdelete(path, access), 0);
    }
}

TEST_F(File, AFailedOpenNamesItsCauseAndLosesNothing) {
    write_file(parallel_access());
    const Id access = parallel_access();
    EXPECT_TRUE(fails_with(H5Fopen("missing.h5", H5F_ACC_RDWR, access), {"missing.h5"}));
    EXPECT_TRUE(fails_with(H5Fcreate("no/such/directory.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access), {"directory.h5"}));
    EXPECT_TRUE(fails_with(H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, access), {path, "exists"}));
    if (rank() == 0) std::ofstream{"text.h5"} << "not HDF5";
    barrier();
    EXPECT_TRUE(fails_with(H5Fopen("text.h5", H5F_ACC_RDONLY, access), {"signature"}));
    EXPECT_EQ(read_serially(), counting(120));
}

TEST_F(File, CreatingItAgainEmptiesIt) {
    write_file(parallel_access());
    create_dataset(create_file(), space_of({6, 20}), chunked({4, 8}));
    EXPECT_EQ(read_serially(), Values(120));
}

// Lifetimes

TEST_F(Lifetime, SeveralFilesOnDifferentCommunicators) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, -rank(), &half);
    int half_rank = 0;
    int half_size = 0;
    MPI_Comm_rank(half, &half_rank);
    MPI_Comm_size(half, &half_size);
    const std::array names{std::string{path}, name_for("half", rank() % 2), name_for("own", rank())};
    {
        const std::array files{create_file(), create_file(parallel_access({}, half), names[1].c_str()),
                               create_file(parallel_access({}, MPI_COMM_SELF), names[2].c_str())};
        MPI_Comm_free(&half);
        std::array<Id, 3> data;
        for (int k = 0; k < 3; ++k) data[k] = create_dataset(files[k], space_of({6, 20}), chunked({4, 8}));
        const std::array shares{Share{data[0]}, Share{data[1], half_rank, half_size}, Share{data[2], 0, 1}};
        for (const int step : {0, 10})
            for (int k = 0; k < 3; ++k) shares[k].write(step + k);
    }
    for (int k = 0; k < 3; ++k) EXPECT_EQ(read_serially("data", names[k].c_str()), counting(120, 10 + k));
}

TEST_F(Lifetime, OneFileOpenedTwice) {
    write_file(parallel_access());
    const Id second = open_file(H5F_ACC_RDONLY);
    const Id seen = open_dataset(second);
    {
        const Id first = open_file(H5F_ACC_RDWR);
        Share{open_dataset(first)}.write(7);
        EXPECT_TRUE(Share{seen}.holds(7));
        const Id again = H5Freopen(first);
        Share{open_dataset(again)}.write(8);
    }
    EXPECT_TRUE(Share{seen}.holds(8));
}

TEST_F(Lifetime, AFileClosedWhileItsDatasetIsOpen) {
    for (const H5F_close_degree_t degree : {H5F_CLOSE_DEFAULT, H5F_CLOSE_WEAK, H5F_CLOSE_STRONG}) {
        const Id access = parallel_access();
        ok(H5Pset_fclose_degree(access, degree));
        Id file = create_file(access);
        Id data = create_dataset(file, space_of({30}), chunked({4}));
        Share{data}.write(-1);
        if (degree == H5F_CLOSE_DEFAULT)
            EXPECT_TRUE(fails_with(H5Fclose(file), {"objects still open"}));  // as with mpio
        else if (degree == H5F_CLOSE_WEAK)
            file = {};
        Share{data}.write(degree);
        if (degree == H5F_CLOSE_STRONG) {
            file = {};
            EXPECT_EQ(H5Iis_valid(data.release()), 0);
        }
        data = {};
        file = {};
        EXPECT_EQ(read_serially(), counting(30, degree));
    }
}

TEST_F(Lifetime, ExternalLinksAndMountedFiles) {
    write_file(parallel_access(), "target.h5");
    {
        const Id file = create_file();
        ok(H5Lcreate_external("target.h5", "data", file, "link", H5P_DEFAULT, H5P_DEFAULT));
        for (const int first : {1, 2}) {
            const Id data = open_dataset(file, "link");
            EXPECT_TRUE(Share{data}.holds(first - 1));
            Share{data}.write(first);
        }
        const Id group = H5Gcreate2(file, "mount", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        const Id child = open_file(H5F_ACC_RDWR, parallel_access(), "target.h5");
        ok(H5Fmount(file, "mount", child, H5P_DEFAULT));
        Share{open_dataset(file, "mount/data")}.write(3);
        ok(H5Funmount(file, "mount"));
    }
    EXPECT_EQ(read_serially("link"), counting(120, 3));
}

TEST_F(Lifetime, DatasetsReachedInOtherWays) {
    {
        const Id file = create_file();
        const Id anonymous = H5Dcreate_anon(file, H5T_NATIVE_INT, space_of({30}), chunked({4}), H5P_DEFAULT);
        Share{anonymous}.write(1);
        ok(H5Olink(anonymous, file, "data", H5P_DEFAULT, H5P_DEFAULT));
        for (const int first : {2, 3}) {
            const Id object = H5Oopen(file, "data", H5P_DEFAULT);
            EXPECT_TRUE(Share{object}.holds(first - 1));
            Share{object}.write(first);
        }
        ok(H5Ocopy(file, "data", file, "copy", H5P_DEFAULT, H5P_DEFAULT));
    }
    EXPECT_EQ(read_serially("copy"), counting(30, 3));
}

TEST_F(Lifetime, Hdf5IsClosedAndUsedAgain) {
    for (const int first : {1, 2}) {
        const hid_t file = create_file().release();
        Share{create_dataset(file, space_of({30}), chunked({4})).release()}.write(first);
        ok(H5close());  // with both still open
        EXPECT_EQ(read_serially(), counting(30, first));
    }
}

/// What a process holds, in a way that grows with a leak.
struct Holdings {
    long long memory = static_cast<long long>(mallinfo2().uordblks);
    std::ptrdiff_t descriptors = std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
    std::ptrdiff_t mappings = lines_of("/proc/self/maps");
    /// MPI libraries number their objects, and give a free number to the next.
    int datatype_number = 0;
    int comm_number = 0;

    Holdings() {
        constexpr int mpich_index_bits = 0x3ffffff;
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Type_contiguous(2, MPI_INT, &type);
        datatype_number = MPI_Type_c2f(type) & mpich_index_bits;
        MPI_Type_free(&type);
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        comm_number = MPI_Comm_c2f(comm) & mpich_index_bits;
        MPI_Comm_free(&comm);
    }

    static std::ptrdiff_t lines_of(const char* name) {
        std::ifstream file{name};
        return std::count(std::istreambuf_iterator<char>{file}, {}, '\n');
    }
};

void expect_no_leak(int cycles) {
    const std::vector<Settings> routes = every_route();
    const Dims dims{256};
    {
        const Id file = create_file();
        create_dataset(file, space_of(dims), chunked({100}));
        create_dataset(file, space_of(dims), deflated({100}), "deflated");
    }
    const auto run = [&](int count) {
        for (int cycle = 0; cycle < count; ++cycle) {
            const Id file =
                open_file(H5F_ACC_RDWR, parallel_access(routes[cycle % 5 == 0 ? cycle % routes.size() : 0]));
            const Id selection = slab(dims, {hsize_t(rank())}, {1 + cycle % 59U}, {4});
            write(open_dataset(file, cycle % 7 == 0 ? "deflated" : "data"), selection, Values(1 + cycle % 59, cycle));
        }
        ok(H5garbage_collect());
    };
    run(60);
    const Holdings before;
    run(cycles);
    const Holdings after;
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 50000000
    // On the stock driver too, MPICH 4 takes a new pool of 148 KiB every 200 cycles, from the heap or as a mapping.
    const int pools_of_mpi = 2 + cycles / 190;
#else
    const int pools_of_mpi = 0;
#endif
    EXPECT_LT(after.memory - before.memory, (128 + 148 * pools_of_mpi) * 1024);
    EXPECT_EQ(after.descriptors, before.descriptors);
    EXPECT_LT(after.mappings - before.mappings, 10 + pools_of_mpi);
    EXPECT_LT(after.datatype_number - before.datatype_number, 30);
    EXPECT_LT(after.comm_number - before.comm_number, 30);
}

TEST_F(Lifetime, CyclesLeakNothing) { expect_no_leak(120); }

TEST_F(LargeLifetime, TenThousandCyclesLeakNothing) { expect_no_leak(10'000); }

// Settings

/// Sets an environment variable while it lives.
struct Variable {
    Variable(const char* name, const char* value) : name{name} { setenv(name, value, 1); }
    ~Variable() { unsetenv(name); }
    const char* name;
};

hid_t try_create(const Settings& settings) {
    Id access = parallel_access(settings);
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const hid_t stack = H5Eget_current_stack();
    access = {};
    H5Eset_current_stack(stack);
    return file;
}

TEST_F(Setting, IsReadAsPeopleTypeIt) {
    for (const Settings& settings : std::vector<Settings>{
             {{"spanio_route", "Two-Phase"}, {"spanio_buffer_size", "16M"}, {"spanio_shared_memory", "OFF"}},
             {{"spanio_route", "AUTO"}, {"spanio_buffer_size", "16MiB"}, {"spanio_backend", "MPIIO"}},
             {{"spanio_buffer_size", "64 kb"}, {"spanio_aggregators", "1000"}}}) {
        write_file(parallel_access(settings));
        EXPECT_EQ(read_serially(), counting(120));
    }
}

TEST_F(Setting, AMistakeIsNamedWithWhatIsAllowedAndEmptiesNoFile) {
    write_file(parallel_access());
    EXPECT_TRUE(fails_with(try_create({{"spanio_route", "fast"}}), {"spanio_route", "fast", "two-phase"}));
    for (const char* size : {"0", "-1", "16Q", "big", "1T", "99999999999999999999", "9007199254740992k"})
        EXPECT_TRUE(fails_with(try_create({{"spanio_buffer_size", size}}), {"spanio_buffer_size", size}));
    for (const char* count : {"0", "2.5", "4294967297"})
        EXPECT_TRUE(fails_with(try_create({{"spanio_aggregators", count}}), {"spanio_aggregators", count}));
    {
        const Variable mistyped{"SPANIO_BACKEND", "possix"};
        EXPECT_TRUE(fails_with(try_create({}), {"SPANIO_BACKEND", "possix", "mpiio"}));
    }
    EXPECT_EQ(read_serially(), counting(120));
}

TEST_F(Setting, AnUnknownNameGetsOneWarningThatListsTheKnownOnes) {
    testing::internal::CaptureStderr();
    for (int times = 0; times < 2; ++times) write_file(parallel_access({{"spanio_rout", "view"}}));
    const std::string printed = testing::internal::GetCapturedStderr();
    EXPECT_EQ(sum_over_ranks(std::ranges::count(printed, '\n')), 1);
    EXPECT_EQ(sum_over_ranks(printed.find("spanio_rout ") < printed.find("SPANIO_ROUTE")), 1);
}

TEST_F(Setting, AMistakeOnOneRankFailsAll) {
    const Variable size{"SPANIO_BUFFER_SIZE", is_last_rank() ? "huge" : "1M"};
    EXPECT_TRUE(fails_with(try_create({}), {"SPANIO_BUFFER_SIZE", "huge"}));
}

TEST_F(Setting, RanksThatDifferAgreeOrFail) {
    for (const auto& [name, one, other] : std::vector<std::array<const char*, 3>>{{"SPANIO_ROUTE", "direct", "view"},
                                                                                  {"SPANIO_BACKEND", "posix", "mpiio"},
                                                                                  {"SPANIO_BUFFER_SIZE", "64", "1M"},
                                                                                  {"SPANIO_SHARED_MEMORY", "on", "off"},
                                                                                  {"SPANIO_AGGREGATORS", "1", "2"}}) {
        const Variable differing{name, is_last_rank() ? one : other};
        const hid_t file = try_create({});
        if (file < 0) {
            EXPECT_TRUE(fails_with(file, {"rank"}));
            continue;
        }
        Share{create_dataset(Id{file}, space_of({500}))}.write();
        EXPECT_EQ(read_serially(), counting(500));
    }
}

// The driver alone

TEST_F(DriverAlone, ServesSelectionsAndMpiDatatypes) {
    const Id by_selections = collective();
    const Id by_datatypes = collective();
    ok(H5Pset_selection_io(by_datatypes, H5D_SELECTION_IO_MODE_OFF));
    const Id chunk_by_chunk = H5Pcopy(by_datatypes);
    ok(H5Pset_dxpl_mpio_chunk_opt(chunk_by_chunk, H5FD_MPIO_CHUNK_MULTI_IO));
    const Id each_for_itself = H5Pcopy(by_datatypes);
    ok(H5Pset_dxpl_mpio_collective_opt(each_for_itself, H5FD_MPIO_INDIVIDUAL_IO));
    const Id by_scalars = independent();
    ok(H5Pset_selection_io(by_scalars, H5D_SELECTION_IO_MODE_OFF));

    for (const Settings& route : every_route()) {
        const Id file = create_file(driver_access(route));
        int first = 0;
        for (const Id& creation : {contiguous(), chunked({4, 8}), deflated({4, 8})}) {
            const std::string name = std::to_string(first);
            const Id data = create_dataset(file, space_of({6, 20}), creation, name.c_str());
            for (const Id* transfer : {&by_selections, &by_datatypes, &chunk_by_chunk, &each_for_itself, &by_scalars}) {
                if (H5Pget_nfilters(creation) > 0 && transfer == &by_scalars) continue;
                Share{data}.write(++first, *transfer);
                barrier();
                EXPECT_TRUE(Share{data}.holds(first, *transfer));
                EXPECT_EQ(read(data, H5S_ALL, *transfer), counting(120, first));
                barrier();
            }
        }
        ok(H5Fflush(file, H5F_SCOPE_LOCAL));
        EXPECT_EQ(read_serially("0"), counting(120, 5));
        EXPECT_EQ(read_serially("5"), counting(120, 10));
        EXPECT_EQ(read_serially("10"), counting(120, 14));
    }
}

TEST_F(DriverAlone, ServesScalarsVectorsAndSelectionsThroughItsOwnInterface) {
    constexpr std::size_t item = sizeof(int);
    const haddr_t size = 8 * item * ranks();
    const haddr_t base = 8 * item * rank();
    for (const H5FD_mpio_xfer_t mode : both_modes) {
        const Id transfer = transfer_list(mode);
        H5FD_t* file = H5FDopen(path, H5F_ACC_RDWR | H5F_ACC_CREAT | H5F_ACC_TRUNC, driver_access(), HADDR_UNDEF);
        ASSERT_NE(file, nullptr) << error_stack();
        ok(H5FDset_eoa(file, H5FD_MEM_DRAW, 2 * size));
        const Values values = counting(8, 8 * rank());

        // Out of order, and with lists that end early: the last entry holds for the rest.
        std::array types{H5FD_MEM_DRAW, H5FD_MEM_NOLIST};
        std::array<haddr_t, 3> addresses{base + 2 * item, base, base + item};
        std::array<std::size_t, 2> sizes{item, 0};
        std::array<const void*, 3> sources{&values[2], values.data(), &values[1]};
        ok(H5FDwrite_vector(file, transfer, 3, types.data(), addresses.data(), sizes.data(), sources.data()));
        ok(H5FDwrite_vector(file, transfer, 0, nullptr, nullptr, nullptr, nullptr));
        ok(H5FDwrite(file, H5FD_MEM_DRAW, independent(), base + 3 * item, item, &values[3]));

        const std::array spaces{slab({8}, {4}, {2}, {2}), points_of({8}, {7, 5})};
        std::array<hid_t, 2> ids{spaces[0], spaces[1]};
        std::array<haddr_t, 2> offsets{base, base};
        std::array<const void*, 2> source{values.data(), nullptr};
        ok(H5FDwrite_selection(file, H5FD_MEM_DRAW, transfer, 2, ids.data(), ids.data(), offsets.data(), sizes.data(),
                               source.data()));
        barrier();

        Values back(8, -1);
        std::array<void*, 2> target{back.data(), nullptr};
        ok(H5FDread_selection(file, H5FD_MEM_DRAW, transfer, 2, ids.data(), ids.data(), offsets.data(), sizes.data(),
                              target.data()));
        std::array<void*, 3> targets{&back[2], back.data(), &back[1]};
        ok(H5FDread_vector(file, transfer, 3, types.data(), addresses.data(), sizes.data(), targets.data()));
        ok(H5FDread(file, H5FD_MEM_DRAW, independent(), base + 3 * item, item, &back[3]));
        EXPECT_EQ(back, values);

        Values whole(16UL * ranks(), -1);
        ok(H5FDread(file, H5FD_MEM_DRAW, transfer, 0, 2 * size, whole.data()));
        Values expected = counting(8UL * ranks());
        expected.resize(whole.size());  // zeros past the end of the file
        EXPECT_EQ(whole, expected);

        ok(H5FDtruncate(file, transfer, false));
        ok(H5FDflush(file, transfer, false));
        EXPECT_EQ(std::filesystem::file_size(path), 2 * size);
        ok(H5FDclose(file));
    }
}

}  // namespace
}  // namespace spanio::test
