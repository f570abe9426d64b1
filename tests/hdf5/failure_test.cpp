// Bad arguments and failing system calls: all ranks get the error and its cause, and nothing else is lost.

#include <sys/resource.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <iostream>
#include <optional>

#include "tests/hdf5/harness.hpp"
#include "tests/support/faults.hpp"

namespace spanio::test {
namespace {

using BadArgument = Hdf5Test;
using Failure = Hdf5Test;
using Durability = Hdf5Test;

std::string last_rank() { return "rank " + std::to_string(ranks() - 1); }

std::array<Id, 3> layouts(const Dims& chunk) { return {contiguous(), chunked(chunk), deflated(chunk)}; }

/// Injects a fault on the last rank alone.
class OnLastRank {
public:
    explicit OnLastRank(const Fault& fault) {
        if (is_last_rank()) injection_.emplace(path, fault);
    }
    /// Collective. Ends the injection, and gives the number of faults.
    Count end() {
        const Count injected = injection_ ? injection_->injected() : 0;
        injection_.reset();
        return sum_over_ranks(injected);
    }

private:
    std::optional<Injection> injection_;
};

/// Calls `attempt` with the first, the second and each further call hit, until it says that none was.
void sweep(Fault fault, const std::function<Count(const Fault&)>& attempt) {
    fault.times = 1;
    for (fault.first = 0; !testing::Test::HasFailure(); ++fault.first) {
        SCOPED_TRACE(testing::Message{} << "call " << fault.first << " of kind " << int(fault.call) << ", error "
                                        << fault.error);
        if (attempt(fault) == 0) break;
    }
    static Count total = 0;
    testing::Test::RecordProperty("faults so far", std::to_string(total += fault.first));
}

// Bad arguments

TEST_F(BadArgument, OnOneRankFailsAllAndTheNextCallWorks) {
    for (const Id& creation : layouts({8})) {
        const Id file = create_file();
        const Id data = create_dataset(file, space_of({40}), creation);
        const Share share{data};
        share.write(1);
        const Id transfer = collective();
        const Id ten = slab({40}, {0}, {10});
        const Id beyond = slab({40}, {35}, {10});
        const Id moved_out = slab({40}, {0}, {10});
        const hssize_t back = -1;
        ok(H5Soffset_simple(moved_out, &back));
        const Id of_a_larger_space = slab({80}, {35}, {10});
        const Id eleven = space_of({11});
        const Id text = H5Tcopy(H5T_C_S1);
        Values values(40);

        struct Arguments {
            hid_t type, memory, file;
            void* buffer;
        };
        const Arguments good{H5T_NATIVE_INT, H5S_BLOCK, ten, values.data()};
        int number = 0;
        for (const Arguments& bad : std::vector<Arguments>{{good.type, eleven, ten, good.buffer},
                                                           {good.type, H5S_BLOCK, beyond, good.buffer},
                                                           {good.type, H5S_BLOCK, moved_out, good.buffer},
                                                           {good.type, H5S_BLOCK, of_a_larger_space, good.buffer},
                                                           {good.type, beyond, ten, good.buffer},
                                                           {good.type, H5S_BLOCK, ten, nullptr},
                                                           {good.type, H5S_BLOCK, H5S_BLOCK, good.buffer},
                                                           {good.type, H5S_BLOCK, text, good.buffer},
                                                           {ten, H5S_BLOCK, ten, good.buffer},
                                                           {text, H5S_BLOCK, ten, good.buffer}}) {
            SCOPED_TRACE(number++);
            const Arguments& mine = is_last_rank() ? bad : good;
            EXPECT_TRUE(fails_with(H5Dwrite(data, mine.type, mine.memory, mine.file, transfer, mine.buffer),
                                   {path, "writ", last_rank()}));
            EXPECT_TRUE(fails_with(H5Dread(data, mine.type, mine.memory, mine.file, transfer, mine.buffer),
                                   {path, "read", last_rank()}));
            EXPECT_TRUE(share.holds(1));
        }
    }
}

TEST_F(BadArgument, AReadOnlyDatasetIsNeitherWrittenNorExtended) {
    for (const Id& creation : {chunked({8}), deflated({8})}) {
        Share{create_dataset(create_file(), space_of({40}, {H5S_UNLIMITED}), creation)}.write();
        {
            const Id file = open_file(H5F_ACC_RDONLY);
            const Id data = open_dataset(file);
            for (const H5FD_mpio_xfer_t mode : both_modes) EXPECT_LT(Share{data}.try_write(5, transfer_list(mode)), 0);
            EXPECT_LT(H5Dset_extent(data, Dims{80}.data()), 0);
        }
        EXPECT_EQ(read_serially(), counting(40));
    }
}

TEST_F(BadArgument, SizesBeyondTheLimitAreRefused) {
    const Id file = create_file();
    const Id data = create_dataset(file, space_of({4}));
    const Id transfer = collective();
    const Id vast = slab({hsize_t{1} << 62}, {0}, {4}, {hsize_t{1} << 60});
    Values values(4);
    EXPECT_TRUE(fails_with(H5Dread(data, H5T_NATIVE_INT, vast, H5S_ALL, transfer, values.data()), {"2^61"}));
}

TEST_F(BadArgument, AnIndependentWriteToAFilteredDatasetNeedsAllRanks) {
    const Id file = create_file();
    const Id data = create_dataset(file, space_of({40}), deflated({8}));
    const Share share{data};
    share.write(1);
    const Id transfer = independent();
    if (ranks() > 1)
        EXPECT_TRUE(fails_with(share.try_write(2, transfer), {"collective"}));
    else
        ok(share.try_write(2, transfer));
    EXPECT_TRUE(share.holds(ranks() > 1 ? 1 : 2));
}

// Failing system calls

/// A dataset of which the ranks transfer three elements in four, in several rounds.
struct Subject {
    static constexpr hsize_t size = 240;

    Subject(const Settings& route, hid_t creation, hid_t type)
        : file{create_file(parallel_access(route))},
          data{create_dataset(file, space_of({size}), creation, "data", type)} {
        Share{data}.write(first);
    }

    static bool is_selected(hsize_t at) { return at % 4 != 3; }

    /// Collective. Transfers with the fault, checks the outcome, tries again, and gives the number of faults.
    Count attempt(bool writing, H5FD_mpio_xfer_t mode, const Fault& fault) {
        const Id transfer = transfer_list(mode);
        if (writing) first += 1000;
        Values values = writing ? values_at(mine, first) : Values(mine.size());
        const auto move = [&] {
            return writing ? H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, selection, transfer, values.data())
                           : H5Dread(data, H5T_NATIVE_INT, H5S_BLOCK, selection, transfer, values.data());
        };
        OnLastRank injection{fault};
        const herr_t status = move();
        const Count injected = injection.end();

        const bool together = mode == H5FD_MPIO_COLLECTIVE;
        if (status < 0) {
            EXPECT_TRUE(fails_with(status, {path, writing ? "writ" : "read", together ? last_rank() : ""}));
        }
        const long long failed = sum_over_ranks(status < 0 ? 1 : 0);
        EXPECT_TRUE(failed == 0 || (injected > 0 && failed == (together ? ranks() : 1))) << failed << " ranks failed";
        if (fault.error == 0) {
            EXPECT_EQ(failed, 0);
        }
        if (failed > 0) ok(move());
        barrier();

        EXPECT_EQ(values, values_at(mine, first));
        Values expected = counting(size);
        for (const hsize_t at : indices_where(size, is_selected)) expected[at] += first;
        EXPECT_EQ(read(data, H5S_ALL), expected);
        return injected;
    }

    int first = 0;
    Id file;
    Id data;
    Indices mine =
        indices_where(size, [](hsize_t at) { return is_selected(at) && at / 2 % ranks() == hsize_t(rank()); });
    Id selection = union_of({size}, mine);
};

void sweep_transfers(const std::vector<Fault>& faults, hid_t creation, hid_t type = H5T_NATIVE_INT) {
    for (const Settings& route : every_route()) {
        SCOPED_TRACE(testing::PrintToString(route));
        Subject subject{route, creation, type};
        for (const Fault& fault : faults) {
            for (const bool writing : {true, false}) {
                for (const H5FD_mpio_xfer_t mode : both_modes) {
                    if (writing && mode == H5FD_MPIO_INDEPENDENT && H5Pget_nfilters(creation) > 0) continue;
                    SCOPED_TRACE(testing::Message{} << "writing " << writing << ", mode " << mode);
                    sweep(fault, [&](const Fault& one) { return subject.attempt(writing, mode, one); });
                }
            }
        }
    }
}

const std::vector<Fault> io_faults{{.call = Call::write, .error = ENOSPC}, {.call = Call::read, .error = EIO}};

TEST_F(Failure, InAnyCallOfAContiguousTransfer) { sweep_transfers(io_faults, contiguous()); }

TEST_F(Failure, InAnyCallOfAConvertedChunkedTransfer) { sweep_transfers(io_faults, chunked({50}), H5T_IEEE_F64BE); }

TEST_F(Failure, InAnyCallOfACompressedTransfer) { sweep_transfers(io_faults, deflated({50})); }

TEST_F(Failure, InAnyAllocation) {
    for (const Id& creation : layouts({50})) {
        Subject subject{{{"spanio_route", "two-phase"}}, creation, H5T_NATIVE_LLONG};
        for (const bool writing : {true, false})
            sweep({.call = Call::allocate, .error = ENOMEM},
                  [&](const Fault& one) { return subject.attempt(writing, H5FD_MPIO_COLLECTIVE, one); });
    }
}

TEST_F(Failure, ShortCountsInterruptionsAndRefusalsChangeNothing) {
    for (const Fault& fault : std::vector<Fault>{{.call = Call::write, .most_bytes = 100},
                                                 {.call = Call::read, .most_bytes = 100},
                                                 {.call = Call::write, .error = EINTR, .period = 2},
                                                 {.call = Call::read, .error = EINTR, .period = 2},
                                                 {.call = Call::lock, .error = ENOSYS},
                                                 {.call = Call::lock, .error = ENOLCK},
                                                 {.call = Call::shared_memory, .error = ENOSPC}}) {
        SCOPED_TRACE(testing::Message{} << "kind " << int(fault.call) << ", error " << fault.error);
        const bool shares_memory = fault.call == Call::shared_memory;
        for (const Id& creation : layouts({500})) {
            const Injection injection{path, fault};
            {
                const Id file = create_file(parallel_access({{"spanio_route", shares_memory ? "two-phase" : "auto"}}));
                const Id data = create_dataset(file, space_of({3000}), creation);
                Share{data}.write(1);
                if (H5Pget_nfilters(creation) == 0) Share{data}.write(1, independent());
                barrier();
                for (const H5FD_mpio_xfer_t mode : both_modes) EXPECT_TRUE(Share{data}.holds(1, transfer_list(mode)));
            }
            EXPECT_TRUE(sum_over_ranks(injection.injected()) > 0 || shares_memory);  // a lone rank shares none
            EXPECT_EQ(read_serially(), counting(3000, 1));
        }
    }
}

TEST_F(Failure, AFileSizeLimitIsNamedAndARetryWithRoomSucceeds) {
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    rlimit original{};
    getrlimit(RLIMIT_FSIZE, &original);
    {
        const Id file = create_file();
        const Id data = create_dataset(file, space_of({2 << 20}));
        const Share share{data};
        const Id transfer = collective();
        const rlimit limit{4 << 20, original.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
        EXPECT_TRUE(fails_with(share.try_write(0, transfer), {path, "rank ", std::strerror(EFBIG)}));
        setrlimit(RLIMIT_FSIZE, &original);
        share.write();
    }
    std::signal(SIGXFSZ, handler);
    EXPECT_EQ(read_serially(), counting(2 << 20));
}

TEST_F(Failure, ADamagedChunkFailsAllRanksAndTheOthersStayReadable) {
    create_serially([](hid_t file) {
        const Id data = create_dataset(file, space_of({40}), deflated({8}));
        ok(H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, counting(40).data()));
        ok(H5Dwrite_chunk(data, H5P_DEFAULT, 0, Dims{32}.data(), 12, "not deflated"));
    });
    {
        const Id file = open_file(H5F_ACC_RDWR);
        const Id data = open_dataset(file);
        const Id transfer = collective();
        const Id one = points_of({40}, {is_last_rank() ? 33U : 3U});
        int value = 3;
        EXPECT_TRUE(fails_with(H5Dread(data, H5T_NATIVE_INT, H5S_BLOCK, one, transfer, &value), {path, "rank "}));
        EXPECT_TRUE(fails_with(H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, one, transfer, &value), {path, "rank "}));
        EXPECT_EQ(read(data, slab({40}, {0}, {32})), counting(32));
        Share{data}.write(1);  // replaces the chunk whole
    }
    EXPECT_EQ(read_serially(), counting(40, 1));
}

// Failures among HDF5's own writes

/// Runs `check` on files with metadata yet to be written, by each rank for itself and collectively.
void with_unwritten_metadata(const std::function<Count(Id file, const Fault&)>& check) {
    for (const bool together : {false, true}) {
        SCOPED_TRACE(together ? "collective metadata writes" : "independent metadata writes");
        const Id access = parallel_access();
        ok(H5Pset_coll_metadata_write(access, together));
        for (const Call call : {Call::write, Call::sync}) {
            sweep({.call = call, .error = ENOSPC}, [&](const Fault& fault) {
                Id file = create_file(access);
                Share{create_dataset(file, space_of({60}), chunked({7}))}.write();
                create_dataset(file, space_of({1000}), contiguous(), "makes the file grow");
                return check(std::move(file), fault);
            });
        }
    }
}

TEST_F(Failure, OfAFlushReachesAllRanks) {
    with_unwritten_metadata([](Id file, const Fault& fault) {
        OnLastRank injection{fault};
        const herr_t status = H5Fflush(file, H5F_SCOPE_LOCAL);
        const Count injected = injection.end();
        const std::vector<std::string> cause{path, last_rank(), std::strerror(ENOSPC)};
        if (injected > 0) {
            EXPECT_TRUE(fails_with(status, cause));
        }
        // HDF5 cannot write metadata again. If some was lost, no later call may claim that the file is sound.
        if (H5Fflush(file, H5F_SCOPE_LOCAL) >= 0) {
            EXPECT_EQ(read_serially(), counting(60));
        } else {
            EXPECT_EQ(fault.call, Call::write);
            EXPECT_TRUE(fails_with(H5Fclose(file), cause));  // the id lasts until a second close
        }
        return injected;
    });
}

TEST_F(Failure, OfACloseReachesAllRanks) {
    with_unwritten_metadata([](Id file, Fault fault) {
        fault.times = Fault::always;
        OnLastRank injection{fault};
        const herr_t status = H5Fclose(file);
        const Count injected = injection.end();
        if (injected == 0) {
            ok(status);
            file.release();
            EXPECT_EQ(read_serially(), counting(60));
        } else {
            EXPECT_TRUE(fails_with(status, {path, last_rank(), std::strerror(ENOSPC)}));
        }
        return injected;
    });
}

TEST_F(Failure, OfTheFillOfANewDatasetIsReportedOnAllRanks) {
    for (const Id& creation : layouts({8})) {
        ok(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
        const Id filling = filled(H5Pcopy(creation), 5);
        const Id file = create_file();
        const Id space = space_of({64});
        std::optional<Injection> injection{std::in_place, path, Fault{.call = Call::write, .error = ENOSPC}};
        const hid_t data = H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, filling, H5P_DEFAULT);
        injection.reset();
        EXPECT_TRUE(fails_with(data, {path, std::strerror(ENOSPC)}));
        if (data >= 0) ok(H5Dclose(data));
        EXPECT_EQ(read(create_dataset(file, space, filling, "again"), H5S_ALL), Values(64, 5));
    }
}

// Durability

TEST_F(Durability, AFlushSyncsEveryRankThatWrote) {
    for (const Settings& route : every_route()) {
        SCOPED_TRACE(testing::PrintToString(route));
        const Id file = create_file(parallel_access(route));
        const Id data = create_dataset(file, space_of({600}));
        for (const H5FD_mpio_xfer_t mode : both_modes) {
            const Injection writes{path, {.call = Call::write}};
            Share{data}.write(mode, transfer_list(mode));
            const Injection syncs{path, {.call = Call::sync}};
            ok(H5Fflush(data, H5F_SCOPE_LOCAL));
            EXPECT_GT(sum_over_ranks(writes.calls()), 0);
            EXPECT_TRUE(writes.calls() == 0 || syncs.calls() > 0);
        }
    }
}

}  // namespace
}  // namespace spanio::test
