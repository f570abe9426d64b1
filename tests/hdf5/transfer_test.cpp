// Reads and writes as programs make them, and small inputs that go wrong elsewhere.

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <random>

#include "tests/hdf5/harness.hpp"
#include "tests/support/faults.hpp"

namespace spanio::test {
namespace {

using Transfer = Hdf5Test;
using Diagnostics = Hdf5Test;
using Forwarded = Hdf5Test;

/// Runs `check` on a new dataset of each layout.
void for_each_layout(const Dims& dims, const Dims& chunk, const std::function<void(hid_t dataset)>& check,
                     hid_t access = parallel_access(), hid_t type = H5T_NATIVE_INT) {
    for (const Id& creation : {contiguous(), chunked(chunk), deflated(chunk)}) {
        SCOPED_TRACE(testing::Message{} << "layout " << H5Pget_layout(creation) << ", filters "
                                        << H5Pget_nfilters(creation));
        const Id file = create_file(access);
        check(create_dataset(file, space_of(dims), creation, "data", type));
    }
}

bool is_filtered(hid_t dataset) { return H5Pget_nfilters(Id{H5Dget_create_plist(dataset)}) > 0; }

Values values_or(int other, hsize_t size, const std::function<bool(hsize_t)>& written, int first = 0) {
    Values values(size, other);
    for (const hsize_t index : indices_where(size, written)) values[index] = first + static_cast<int>(index);
    return values;
}

/// One rank's band of `dims` along `axis`, where the ranks before `first_rank` get none.
std::pair<Id, Indices> band(const Dims& dims, int axis, int first_rank) {
    const auto edge = [&](int of) { return dims[axis] * std::max(of - first_rank, 0) / (ranks() - first_rank); };
    Dims start{0, 0};
    Dims count = dims;
    start[axis] = edge(rank());
    count[axis] = edge(rank() + 1) - start[axis];
    const auto inside = [&](hsize_t at) { return coordinates(dims, at)[axis] - start[axis] < count[axis]; };
    return {slab(dims, start, count), indices_where(product(dims), inside)};
}

TEST_F(Transfer, SplitsByRowsAndByColumns) {
    const Dims dims{13, 11};
    for (const H5FD_mpio_xfer_t mode : both_modes) {
        for (int variant = 0; variant < 8; ++variant) {
            SCOPED_TRACE(testing::Message{} << "mode " << mode << ", variant " << variant);
            const int axis = variant & 1;
            const int first_rank = std::min(variant >> 1 & 1, ranks() - 1);
            const bool extendible = variant >= 4;
            {
                const Id file = create_file();
                const Id data = extendible
                                    ? create_dataset(file, space_of({0, 0}, Dims(2, H5S_UNLIMITED)), chunked({4, 3}))
                                    : create_dataset(file, space_of(dims));
                if (extendible) ok(H5Dset_extent(data, dims.data()));
                const auto [selection, indices] = band(dims, axis, first_rank);
                write(data, selection, values_at(indices), transfer_list(mode));
            }
            EXPECT_EQ(read_serially(), counting(product(dims)));
            const Id file = open_file(H5F_ACC_RDONLY);
            const auto [selection, indices] = band(dims, 1 - axis, first_rank);
            EXPECT_EQ(read(open_dataset(file), selection, transfer_list(mode)), values_at(indices));
        }
    }
}

TEST_F(Transfer, RanksWriteTwoDatasetsInDifferentOrders) {
    {
        const Id file = create_file();
        const std::array data{create_dataset(file, space_of({6, 9}), contiguous(), "a"),
                              create_dataset(file, space_of({6, 9}), chunked({4, 4}), "b")};
        for (const int which : {rank() % 2, 1 - rank() % 2}) Share{data[which]}.write(100 * which, independent());
    }
    EXPECT_EQ(read_serially("a"), counting(54));
    EXPECT_EQ(read_serially("b"), counting(54, 100));
}

TEST_F(Transfer, FollowsTheOffsetOfAUnion) {
    for_each_layout({200}, {16}, [](hid_t data) {
        const hsize_t base = 40 * rank();
        const Id runs = union_of({200}, {base, base + 1, base + 4, base + 8, base + 9, base + 10});
        write(data, runs, Values(6, 1));
        const hssize_t offset = 20;
        ok(H5Soffset_simple(runs, &offset));
        write(data, runs, Values(6, 2));

        Values expected(200);
        for (int each = 0; each < ranks(); ++each)
            for (const int at : {0, 1, 4, 8, 9, 10}) expected[40 * each + at] = 1, expected[40 * each + at + 20] = 2;
        EXPECT_EQ(read(data, H5S_ALL), expected);
    });
}

TEST_F(Transfer, UnwrittenDataFillsOnlyTheSelectedMemory) {
    for (const Settings& route : every_route()) {
        const auto check = [](hid_t data) {
            Values memory(300, 7);
            const Id in_file = slab({400}, {hsize_t(rank())}, {100}, {4});
            ok(H5Dread(data, H5T_NATIVE_INT, slab({300}, {0}, {100}, {3}), in_file, collective(), memory.data()));
            for (std::size_t at = 0; at < memory.size(); ++at) EXPECT_EQ(memory[at], at % 3 == 0 ? 0 : 7);
        };
        for_each_layout({400}, {64}, check, parallel_access(route));
    }
}

TEST_F(Transfer, GapsDoNotHoldAnotherDatasetsBytes) {
    for (const Settings& route : every_route()) {
        {
            const Id file = create_file(parallel_access(route));
            const Id whole = create_dataset(file, space_of({1200}), contiguous(), "whole");
            Share{whole}.write(1);
            const Indices mine = indices_where(1200, [](hsize_t at) { return at % (2 * ranks()) == 2U * rank(); });
            write(create_dataset(file, space_of({1200})), union_of({1200}, mine), values_at(mine));
        }
        EXPECT_EQ(read_serially(), values_or(0, 1200, [](hsize_t at) { return at % 2 == 0; }));
    }
}

TEST_F(Transfer, RanksThatWriteTheSameRunsKeepTheGap) {
    // Together the ranks write as many bytes as the span has.
    const hsize_t size = 20 * std::max(ranks(), 2);
    const auto in_run = [&](hsize_t at) { return at < 10 || at >= size - 10; };
    for (const Settings& route : every_route()) {
        {
            const Id file = create_file(parallel_access(route));
            const Indices runs = indices_where(size, in_run);
            write(create_dataset(file, space_of({size}), filled(contiguous(), -1)), union_of({size}, runs),
                  values_at(runs));
        }
        EXPECT_EQ(read_serially(), values_or(-1, size, in_run));
    }
}

TEST_F(Transfer, ConcurrentWritersBothSurvive) {
    const auto is_strided = [](hsize_t at) { return at % 4 == 0; };
    const auto is_short = [](hsize_t at) { return at >= 1 && at <= 3; };
    const Indices mine = indices_where(
        1024, [&](hsize_t at) { return (rank() == 0 && is_strided(at)) || (is_last_rank() && is_short(at)); });
    const Id selection = union_of({1024}, mine);
    const Id file = create_file();
    const Id data = create_dataset(file, space_of({1024}), filled(contiguous(), -1));
    for (const H5FD_mpio_xfer_t mode : both_modes) {
        for (int round = 0; round < 200; ++round) {
            write(data, selection, values_at(mine, round), transfer_list(mode));
            barrier();
            const auto written = [&](hsize_t at) { return is_strided(at) || is_short(at); };
            ASSERT_EQ(read(data, H5S_ALL), values_or(-1, 1024, written, round));
        }
    }
}

TEST_F(Transfer, ARankWithNothingMayPassNoBuffer) {
    {
        const Id file = create_file();
        const Id selection = is_last_rank() ? space_of({12}) : points_of({12}, {});
        for (int variable = 0; variable < 80; ++variable) {
            const Id creation = variable % 3 == 0 ? contiguous() : variable % 3 == 1 ? chunked({5}) : deflated({5});
            const Id data = create_dataset(file, space_of({12}), creation, std::to_string(variable).c_str());
            Values values = is_last_rank() ? counting(12, variable) : Values{};
            ok(H5Dwrite(data, H5T_NATIVE_INT, selection, selection, collective(), values.data()));
            if (variable % 20 == 10) ok(H5Fflush(file, H5F_SCOPE_LOCAL));
            ok(H5Dread(data, H5T_NATIVE_INT, selection, selection, collective(), values.data()));
        }
    }
    for (const int variable : {0, 40, 77, 79})
        EXPECT_EQ(read_serially(std::to_string(variable).c_str()), counting(12, variable));
}

TEST_F(Transfer, ScalarNullAndEmptyDatasets) {
    {
        const Id file = create_file();
        const Id scalar = create_dataset(file, Id{H5Screate(H5S_SCALAR)});
        write(scalar, H5S_ALL, {42});
        EXPECT_EQ(read(scalar, H5S_ALL), Values{42});
        for (const Id& data : {create_dataset(file, Id{H5Screate(H5S_NULL)}, contiguous(), "null"),
                               create_dataset(file, space_of({3, 0}), contiguous(), "empty"),
                               create_dataset(file, space_of({0}, {H5S_UNLIMITED}), deflated({4}), "no chunks")}) {
            EXPECT_GE(H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, collective(), nullptr), 0);
            EXPECT_GE(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, collective(), nullptr), 0);
        }
    }
    EXPECT_EQ(read_serially(), Values{42});
}

TEST_F(Transfer, ReadsAUnionOfShortRunsInFourDimensions) {
    const Dims dims{5, 4, 6, 7};
    create_serially([&](hid_t file) {
        const Id data = create_dataset(file, space_of(dims), chunked({2, 3, 4, 3}));
        ok(H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, counting(product(dims)).data()));
    });
    std::minstd_rand random(rank() + 1);
    for (const Settings& route : every_route()) {
        const Id file = open_file(H5F_ACC_RDONLY, parallel_access(route));
        const Indices mine = indices_where(product(dims), [&](hsize_t) { return random() % 5 < 2; });
        EXPECT_EQ(read(open_dataset(file), union_of(dims, mine)), values_at(mine));
    }
}

TEST_F(Transfer, ASelectionThatChangesInPlaceGetsANewPlan) {
    for_each_layout({64}, {10}, [](hid_t data) {
        Share{data}.write();
        const Id space = space_of({64});
        for (const Indices& indices : {Indices{0, 5, 9, 63}, Indices{0, 6, 9, 63}, Indices{0, 5, 11, 63}}) {
            ok(H5Sselect_copy(space, union_of({64}, indices)));
            EXPECT_EQ(read(data, space), values_at(indices));
            ok(H5Sselect_copy(space, points_of({64}, indices)));
            EXPECT_EQ(read(data, space), values_at(indices));
        }
    });
}

TEST_F(Transfer, TheLastOfRepeatedPointsWins) {
    for_each_layout({4, 5}, {3, 3}, [](hid_t data) {
        const Indices indices = rank() == 0 ? Indices{7, 3, 7, 19, 3} : Indices{};
        write(data, points_of({4, 5}, indices), counting(indices.size(), 1));
        EXPECT_EQ(read(data, points_of({4, 5}, {19, 3, 7, 3})), (Values{4, 5, 3, 5}));
    });
}

TEST_F(Transfer, FileCallsGrowWithBytesAndNotWithPoints) {
    const hsize_t each = 700'000;
    const Dims dims{each * ranks()};
    const auto scattered = [](hsize_t at) { return (at * 2654435761U >> 7) % 4 == 0; };
    const Indices mine =
        indices_where(dims[0], [&](hsize_t at) { return at / each == hsize_t(rank()) && scattered(at); });
    {
        const Id file = create_file();
        const Id data = create_dataset(file, space_of(dims));
        const Injection writes{path, {.call = Call::write}};
        const Injection reads{path, {.call = Call::read}};
        write(data, points_of(dims, mine), values_at(mine));
        EXPECT_LT(writes.calls() + reads.calls(), 200);
    }
    EXPECT_EQ(read_serially(), values_or(0, dims[0], scattered));
}

TEST_F(Transfer, GapsInAHugeDatasetAreNeitherReadNorWritten) {
    const Dims dims{hsize_t{16} << 30};
    const Id file = create_file();
    const Id data = create_dataset(file, space_of(dims));
    Indices mine;
    for (hsize_t k = rank(); k < 6; k += ranks()) mine.push_back(k * ((dims[0] - 1) / 5));
    const Injection writes{path, {.call = Call::write}};
    const Injection reads{path, {.call = Call::read}};
    for (const H5FD_mpio_xfer_t mode : both_modes) {
        write(data, union_of(dims, mine), counting(mine.size(), mode), transfer_list(mode));
        EXPECT_EQ(read(data, points_of(dims, mine), transfer_list(mode)), counting(mine.size(), mode));
        barrier();
    }
    for (const Injection* calls : {&writes, &reads}) {
        EXPECT_LE(calls->calls(), 12);
        for (const adio::Extent extent : calls->extents()) EXPECT_LE(extent.size(), 4096);
    }
    struct stat status {};
    ASSERT_EQ(stat(path, &status), 0);
    EXPECT_LT(status.st_blocks * 512, adio::mib);
}

// Chunks

TEST_F(Transfer, MissingChunksReadAsTheFillValue) {
    for (const Id& creation : {filled(chunked({10}), -5), filled(deflated({10}), -5)}) {
        create_serially([&](hid_t file) {
            const Id data = create_dataset(file, space_of({100}), creation);
            ok(H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, slab({100}, {30}, {10}), H5P_DEFAULT,
                        counting(10, 30).data()));
        });
        for (const unsigned flags : {H5F_ACC_RDONLY, H5F_ACC_RDWR}) {
            const Id file = open_file(flags);
            for (const H5FD_mpio_xfer_t mode : both_modes)
                EXPECT_EQ(read(open_dataset(file), space_of({100}), transfer_list(mode)),
                          values_or(-5, 100, [](hsize_t at) { return at / 10 == 3; }));
        }
    }
}

TEST_F(Transfer, ShrinkingThroughASecondHandleLeavesNoStaleAddress) {
    for (const Id& creation : {chunked({8}), deflated({8})}) {
        {
            const Id file = create_file();
            const Id data = create_dataset(file, space_of({1024}, {H5S_UNLIMITED}), creation);
            const Share share{data};
            share.write();
            EXPECT_TRUE(share.holds());
            const Id second = open_dataset(file);
            ok(H5Dset_extent(second, Dims{8}.data()));
            const Id other = create_dataset(file, space_of({600}), chunked({8}), "takes the space");
            Share{other}.write(5000);
            ok(H5Dset_extent(second, Dims{1024}.data()));
            share.write(100);
        }
        EXPECT_EQ(read_serially(), counting(1024, 100));
        EXPECT_EQ(read_serially("takes the space"), counting(600, 5000));
    }
}

TEST_F(Transfer, ANewDatasetInThePlaceOfADeletedOneIsNotMistakenForIt) {
    const Id file = create_file();
    for (const hsize_t chunk : {4, 7, 4}) {
        const Id data = create_dataset(file, space_of({8, 20}), chunked({chunk, chunk}));
        Share{data}.write(int(chunk));
        ok(H5Fflush(file, H5F_SCOPE_LOCAL));
        EXPECT_EQ(read_serially(), counting(160, int(chunk)));
        ok(H5Ldelete(file, "data", H5P_DEFAULT));
    }
}

TEST_F(Transfer, AnUnlimitedAxisThatIsNotTheFirstBehindAUserBlock) {
    const Id access = parallel_access();
    ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    const Id creation = H5Pcreate(H5P_FILE_CREATE);
    ok(H5Pset_userblock(creation, 1024));
    for (const Id& layout : {chunked({2, 3, 2}), deflated({2, 3, 2})}) {
        {
            const Id file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
            const Id data = create_dataset(file, space_of({5, 8, 7}, {9, H5S_UNLIMITED, 7}), layout);
            Share{data}.write();
            EXPECT_TRUE(Share{data}.holds());
        }
        EXPECT_EQ(read_serially(), counting(280));
        std::string user_block(1024, 'x');
        std::ifstream{path}.read(user_block.data(), 1024);
        EXPECT_EQ(user_block, std::string(1024, '\0'));
        barrier();
    }
}

TEST_F(Transfer, AnyFilterOnADatasetBelowItsLargestExtent) {
    const Id access = parallel_access();
    ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    const Id creation = chunked({2, 3});
    ok(H5Pset_fletcher32(creation));
    for (const hsize_t rows : {hsize_t{5}, H5S_UNLIMITED}) {
        Share{create_dataset(create_file(access), space_of({5, 8}, {rows, 20}), creation)}.write();
        EXPECT_EQ(read_serially(), counting(40));
    }
}

TEST_F(Transfer, AFilterWhoseParametersChangeWhenItIsSetUpAgain) {
    static constexpr H5Z_filter_t id = H5Z_FILTER_RESERVED + 8;
    const auto set_up = [](hid_t creation, hid_t, hid_t) {
        unsigned key = 0;
        std::size_t count = 1;
        H5Pget_filter_by_id2(creation, id, nullptr, &count, &key, 0, nullptr, nullptr);
        return H5Pmodify_filter(creation, id, H5Z_FLAG_MANDATORY, 1, &++key);
    };
    const auto scramble = [](unsigned, std::size_t, const unsigned* key, std::size_t size, std::size_t*, void** data) {
        for (std::size_t k = 0; k < size; ++k) static_cast<unsigned char*>(*data)[k] ^= *key;
        return size;
    };
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, id, 1, 1, "scramble", nullptr, set_up, scramble};
    ok(H5Zregister(&filter));
    const Id creation = deflated({2, 3});
    ok(H5Pset_filter(creation, id, H5Z_FLAG_MANDATORY, 0, nullptr));
    {
        const Id file = create_file();
        const Id data = create_dataset(file, space_of({6, 8}), creation);
        Share{data}.write(100);
        ok(H5Dset_extent(data, Dims{5, 8}.data()));
        const Injection once{path, {.call = Call::write, .error = ENOSPC, .times = 1}};
        Share{data}.write();
        EXPECT_TRUE(Share{data}.holds());
    }
    EXPECT_EQ(read_serially(), counting(40));
}

TEST_F(Transfer, ShrinkingKeepsTheEdgeOfTheLastWrite) {
    const Id shuffled = chunked({2, 5});
    ok(H5Pset_shuffle(shuffled));
    for (const Id& creation : {chunked({2, 5}), deflated({2, 5}), Id{H5Pcopy(shuffled)}}) {
        {
            const Id file = create_file();
            const Id data = create_dataset(file, space_of({9, 10}), creation);
            for (hsize_t rows = 9; rows > 5; --rows) {
                Share{data}.write(int(rows));
                ok(H5Dset_extent(data, Dims{rows - 1, 10}.data()));
                EXPECT_TRUE(Share{data}.holds(int(rows)));
            }
        }
        EXPECT_EQ(read_serially(), counting(50, 6));
    }
}

TEST_F(Transfer, ACollectiveWriteLeavesNoStaleChunkInACache) {
    const Id transformed = independent();  // HDF5 itself reads this one, through its chunk cache
    ok(H5Pset_data_transform(transformed, "x+1"));
    for_each_layout({4, 12}, {2, 6}, [&](hid_t data) {
        for (const int first : {0, 100, 200}) {
            Share{data}.write(first);
            EXPECT_EQ(read(data, H5S_ALL, independent()), counting(48, first));
            EXPECT_EQ(read(data, H5S_ALL, transformed), counting(48, first + 1));
            barrier();
        }
    });
}

TEST_F(Transfer, OneRankAloneDoesNotWaitForCollectiveMetadataReads) {
    const Id access = parallel_access();
    ok(H5Pset_all_coll_metadata_ops(access, true));
    ok(H5Pset_coll_metadata_write(access, true));
    ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    for (const Id& creation : {contiguous(), chunked({2, 2}), deflated({2, 2})}) {
        {
            const Id file = create_file(access);
            Share{create_dataset(file, space_of({40, 40}), creation)}.write();
        }
        const Id file = open_file(H5F_ACC_RDWR, access);
        const Id data = open_dataset(file);
        if (is_last_rank()) {
            const Id forwarded = independent();
            ok(H5Pset_data_transform(forwarded, "x+1"));
            EXPECT_EQ(read(data, points_of({40, 40}, {7}), forwarded), Values{8});
            EXPECT_EQ(read(data, H5S_ALL, independent()), counting(1600));
            if (H5Pget_nfilters(creation) == 0) write(data, H5S_ALL, counting(1600), independent());
        }
        barrier();
        EXPECT_TRUE(Share{data}.holds());  // one rank knows the chunks by now, and the others do not
    }
}

TEST_F(Transfer, AFileSpaceFromBeforeTheDatasetGrewStillSelectsItsRows) {
    for (const Id& creation : {chunked({3, 4}), deflated({3, 4})}) {
        {
            const Id file = create_file();
            const Id data = create_dataset(file, space_of({4, 10}, {H5S_UNLIMITED, 10}), creation);
            const Share stale{data};
            ok(H5Dset_extent(data, Dims{9, 10}.data()));
            stale.write(1);
            EXPECT_TRUE(stale.holds(1));
        }
        EXPECT_EQ(read_serially(), values_or(
                                       0, 90, [](hsize_t at) { return at < 40; }, 1));
    }
}

TEST_F(Transfer, AFileSpaceOfAnotherShapeSelectsWhatItDoesInSerialHdf5) {
    // A contiguous dataset goes by the place in row-major order, and a chunked one by coordinates.
    for (const Id& creation : {contiguous(), chunked({4, 4})}) {
        const Id selection = rank() == 0 ? slab({5, 6}, {1, 2}, {3, 3}) : points_of({5, 6}, {});
        const Values values = counting(rank() == 0 ? 9 : 0, 1);
        create_serially([&](hid_t file) {
            const Id data = create_dataset(file, space_of({8, 9}), creation);
            ok(H5Dwrite(data, H5T_NATIVE_INT, space_of({9}), selection, H5P_DEFAULT, values.data()));
        });
        const Values expected = read_serially();
        {
            const Id file = create_file();
            const Id data = create_dataset(file, space_of({8, 9}), creation);
            write(data, selection, values);
            EXPECT_EQ(read(data, selection), values);
        }
        EXPECT_EQ(read_serially(), expected);
    }
}

// Conversion

TEST_F(Transfer, WritingOneMemberKeepsTheOthers) {
    const auto compound = [](const std::vector<const char*>& names) {
        Id type = H5Tcreate(H5T_COMPOUND, names.size() * sizeof(int));
        for (std::size_t k = 0; k < names.size(); ++k) ok(H5Tinsert(type, names[k], k * sizeof(int), H5T_NATIVE_INT));
        return type;
    };
    const Id whole = compound({"a", "b", "c"});
    const auto check = [&](hid_t data) {
        Values values = counting(150);
        ok(H5Dwrite(data, whole, H5S_ALL, H5S_ALL, collective(), values.data()));
        const Share share{data};
        ok(H5Dwrite(data, compound({"b"}), H5S_BLOCK, share.selection, collective(), Values(50, -1).data()));
        ok(H5Dread(data, whole, H5S_ALL, H5S_ALL, collective(), values.data()));
        EXPECT_EQ(values, values_or(-1, 150, [](hsize_t at) { return at % 3 != 1; }));
    };
    for_each_layout({50}, {8}, check, parallel_access(), whole);
}

TEST_F(Transfer, OverflowReachesTheProgramsCallback) {
    const auto replace = [](H5T_conv_except_t, hid_t, hid_t, void*, void* result, void* calls) {
        ++*static_cast<int*>(calls);
        *static_cast<signed char*>(result) = -7;
        return H5T_CONV_HANDLED;
    };
    const auto check = [&](hid_t data) {
        int calls = 0;
        const Id transfer = collective();
        ok(H5Pset_type_conv_cb(transfer, replace, &calls));
        Share{data}.write(0, transfer);
        EXPECT_EQ(sum_over_ranks(calls), 200 - 128);
        EXPECT_EQ(read(data, H5S_ALL), values_or(-7, 200, [](hsize_t at) { return at < 128; }));
    };
    for_each_layout({200}, {32}, check, parallel_access(), H5T_NATIVE_SCHAR);
}

// What the transfer list reports

struct Reported {
    explicit Reported(hid_t transfer) {
        ok(H5Pget_mpio_actual_io_mode(transfer, &mode));
        ok(H5Pget_mpio_actual_chunk_opt_mode(transfer, &chunk_mode));
        ok(H5Pget_mpio_no_collective_cause(transfer, &local_cause, &global_cause));
        ok(H5Pget_no_selection_io_cause(transfer, &no_selection_cause));
        ok(H5Pget_actual_selection_io_mode(transfer, &selection_mode));
    }
    std::vector<unsigned> all() const {
        return {unsigned(mode), unsigned(chunk_mode), local_cause, global_cause, no_selection_cause, selection_mode};
    }

    H5D_mpio_actual_io_mode_t mode{};
    H5D_mpio_actual_chunk_opt_mode_t chunk_mode{};
    std::uint32_t local_cause = 0;
    std::uint32_t global_cause = 0;
    std::uint32_t no_selection_cause = 0;
    std::uint32_t selection_mode = 0;
};

TEST_F(Diagnostics, TheTransferListReportsWhatStockWould) {
    const auto reports = [](hid_t access, H5D_selection_io_mode_t selection_io) {
        std::vector<std::vector<unsigned>> all;
        const Id transfer = collective();  // one for all calls, so that a value left over shows
        ok(H5Pset_selection_io(transfer, selection_io));
        const auto note = [&](hid_t data) {
            const Share share{data};
            Values values;
            ok(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
            ok(share.try_write(0, transfer));
            all.push_back(Reported{transfer}.all());
            for (const H5FD_mpio_xfer_t mode : both_modes) {
                ok(H5Pset_dxpl_mpio(transfer, mode));
                ok(share.try_read(values, transfer));
                all.push_back(Reported{transfer}.all());
                all.back().resize(4);  // how HDF5 calls its driver depends on its chunk cache
            }
        };
        for_each_layout({6, 8}, {3, 4}, note, access);
        return all;
    };
    const Id stock = parallel_access();
    ok(H5Pset_vol(stock, H5VL_NATIVE, nullptr));
    for (const auto selection_io : {H5D_SELECTION_IO_MODE_DEFAULT, H5D_SELECTION_IO_MODE_OFF})
        EXPECT_EQ(reports(parallel_access(), selection_io), reports(stock, selection_io));
}

TEST_F(Diagnostics, ALargeConversionStaysCollective) {
    const hsize_t each = 300'000;  // more than HDF5's buffer for conversions holds
    const auto check = [&](hid_t data) {
        const Id selection = slab({each * ranks()}, {hsize_t(rank())}, {each}, {hsize_t(ranks())});
        std::vector<double> values(each);
        for (hsize_t k = 0; k < each; ++k) values[k] = double(k % 1000) / 3 + rank();
        const Id transfer = collective();
        ok(H5Dwrite(data, H5T_NATIVE_DOUBLE, H5S_BLOCK, selection, transfer, values.data()));
        EXPECT_NE(Reported{transfer}.mode, H5D_MPIO_NO_COLLECTIVE);

        std::vector<double> back(each);
        ok(H5Dread(data, H5T_NATIVE_DOUBLE, H5S_BLOCK, selection, transfer, back.data()));
        EXPECT_NE(Reported{transfer}.mode, H5D_MPIO_NO_COLLECTIVE);
        for (double& value : values) value = static_cast<float>(value);
        EXPECT_EQ(back, values);
    };
    for_each_layout({each * ranks()}, {50'000}, check, parallel_access(), H5T_IEEE_F32LE);
}

// Transfers that the connector leaves to HDF5

TEST_F(Forwarded, DataTransforms) {
    const Id plus_five = collective();
    ok(H5Pset_data_transform(plus_five, "x+5"));
    for_each_layout({7, 9}, {3, 4}, [&](hid_t data) {
        const Share share{data};
        share.write(100);
        is_filtered(data) ? share.write(5) : share.write(0, plus_five);  // HDF5 does not transform and filter at once
        EXPECT_TRUE(share.holds(5));
        EXPECT_TRUE(share.holds(10, plus_five));
    });
}

TEST_F(Forwarded, OnOneRankOnly) {
    const Id transfer = collective();
    if (is_last_rank()) ok(H5Pset_data_transform(transfer, "x+5"));
    for_each_layout({7, 9}, {3, 4}, [&](hid_t data) {
        is_filtered(data) ? Share{data}.write(5) : Share{data}.write(is_last_rank() ? 0 : 5, transfer);
        EXPECT_TRUE(Share{data}.holds(is_last_rank() ? 10 : 5, transfer));
    });
}

TEST_F(Forwarded, VariableLengthStrings) {
    const Id text = H5Tcopy(H5T_C_S1);
    ok(H5Tset_size(text, H5T_VARIABLE));
    const std::array<const char*, 4> words{"zero", "one", "two", "three"};
    create_serially([&](hid_t file) {
        ok(H5Dwrite(create_dataset(file, space_of({4}), chunked({3}), "data", text), text, H5S_ALL, H5S_ALL,
                    H5P_DEFAULT, words.data()));
    });
    const Id file = open_file(H5F_ACC_RDWR);
    const Id data = open_dataset(file);
    for (const H5FD_mpio_xfer_t mode : both_modes) {
        char* word = nullptr;
        ok(H5Dread(data, text, H5S_BLOCK, points_of({4}, {rank() % 4U}), transfer_list(mode), &word));
        EXPECT_STREQ(word, words.at(rank() % 4));
        H5free_memory(word);
    }
    const Id transfer = collective();
    EXPECT_TRUE(fails_with(H5Dwrite(data, text, H5S_ALL, H5S_ALL, transfer, words.data()), {"VL"}));
}

TEST_F(Forwarded, CompactAndExternalStorage) {
    const Id compact = contiguous();
    ok(H5Pset_layout(compact, H5D_COMPACT));
    const Id external = contiguous();
    ok(H5Pset_external(external, "outside.bin", 0, H5F_UNLIMITED));
    for (const hid_t creation : {hid_t{compact}, hid_t{external}}) {
        {
            const Id file = create_file();
            const Id data = create_dataset(file, space_of({30}), creation);
            ok(H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, collective(), counting(30).data()));
            barrier();
            Values values;
            ok(Share{data}.try_read(values, collective()));
            EXPECT_EQ(values, values_at(Share{data}.indices));
        }
        EXPECT_EQ(read_serially(), counting(30));
    }
}

TEST_F(Forwarded, ASelectionInTheTransferList) {
    for_each_layout({40}, {6}, [](hid_t data) {
        const Id transfer = collective();
        const hsize_t start = 10 * rank();
        const hsize_t one = 1;
        const hsize_t count = 10;
        ok(H5Pset_dataset_io_hyperslab_selection(transfer, 1, H5S_SELECT_SET, &start, &one, &count, &one));
        ok(H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, H5S_PLIST, transfer, counting(10, 10 * rank()).data()));
        EXPECT_EQ(read(data, H5S_ALL), values_or(0, 40, [](hsize_t at) { return at < 10U * ranks(); }));
    });
}

TEST_F(Forwarded, DirectChunkWritesAreSeenByLaterReads) {
    const Id file = create_file(parallel_access({}, MPI_COMM_SELF), std::to_string(rank()).c_str());
    const Id data = create_dataset(file, space_of({8}), chunked({4}));
    write(data, H5S_ALL, counting(8));
    EXPECT_EQ(read(data, H5S_ALL), counting(8));
    ok(H5Dwrite_chunk(data, H5P_DEFAULT, 0, Dims{4}.data(), 4 * sizeof(int), counting(4, 50).data()));
    EXPECT_EQ(read(data, H5S_ALL), (Values{0, 1, 2, 3, 50, 51, 52, 53}));
}

}  // namespace
}  // namespace spanio::test
