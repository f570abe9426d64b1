// Virtual datasets under spanio, against HDF5's serial library.

#include <array>
#include <filesystem>
#include <fstream>

#include "tests/hdf5/random_selection.hpp"
#include "tests/support/faults.hpp"

namespace spanio::test {
namespace {

namespace fs = std::filesystem;

constexpr int fill_value = -7;
constexpr int untouched = -99;

/// Its files are in a directory that is not the working one.
class Virtual : public Hdf5Test {
protected:
    static constexpr const char* master = "set/master.h5";

    Virtual() { empty_directory(); }

    static void on_first_rank(const std::function<void()>& step) {
        barrier();
        if (rank() == 0) step();
        barrier();
    }
    static void empty_directory() {
        on_first_rank([] {
            fs::remove_all("set");
            fs::create_directories("set/sub");
        });
    }
    static Id make_file(const std::string& name) { return create_file(serial_access(), ("set/" + name).c_str()); }
    static Id open_master(hid_t access = parallel_access()) { return open_file(H5F_ACC_RDONLY, access, master); }
};

/// It holds `first` + i at index i.
void make_source(hid_t file, const Dims& dims, int first, hid_t creation = H5P_DEFAULT,
                 const std::string& name = "data", hid_t type = H5T_NATIVE_INT) {
    const Id data = create_dataset(file, space_of(dims), creation, name.c_str(), type);
    ok(H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, counting(product(dims) + 1, first).data()));
}

Id links() {
    Id creation = filled(contiguous(), fill_value);
    ok(H5Pset_layout(creation, H5D_VIRTUAL));
    return creation;
}

/// Whole sources of `size` elements, as pairs of a file and a dataset, end to end.
Id end_to_end(hid_t file, const Settings& sources, hsize_t size, hid_t type = H5T_NATIVE_INT, Id creation = links()) {
    const Dims dims{sources.size() * size};
    for (std::size_t k = 0; k < sources.size(); ++k)
        ok(H5Pset_virtual(creation, slab(dims, {k * size}, {size}), sources[k].first.c_str(), sources[k].second.c_str(),
                          space_of({size})));
    return create_dataset(file, space_of(dims), creation, "whole", type);
}

Dims dims_of(hid_t dataset) {
    const Id space = H5Dget_space(dataset);
    Dims dims(ok(H5Sget_simple_extent_ndims(space)));
    ok(H5Sget_simple_extent_dims(space, dims.data(), nullptr));
    return dims;
}

struct Whole {
    Dims dims;
    Values values;

    Whole(const char* file, hid_t access_list = H5P_DEFAULT) {
        const Id data = H5Dopen2(open_file(H5F_ACC_RDONLY, serial_access(), file), "whole", access_list);
        dims = dims_of(data);
        // Where mappings overlap, HDF5 may forget to fill.
        values.resize(product(dims), fill_value);
        if (!values.empty()) ok(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    }
};

/// Each rank reads a selection of its own, into memory of another shape and perhaps of another type.
void expect_random_read(const Pick& pick, hid_t dataset, const Whole& serial) {
    const Id transfer = once_in(pick, 2) ? collective() : independent();
    const Pick mine = seeded_pick(pick(0, 1 << 20) + rank());
    const Selection in_file = random_selection(mine, serial.dims);
    const Indices from = in_file.elements();
    const Selection in_memory = random_selection_of(mine, from.size());
    const Indices to = in_memory.elements();
    Values expected(product(in_memory.dims) + 1, untouched);
    for (std::size_t k = 0; k < from.size(); ++k) expected[to[k]] = serial.values[from[k]];

    const auto read_as = [&](hid_t type, auto values) {
        ok(H5Dread(dataset, type, in_memory.space(), in_file.space(), transfer, values.data()));
        return Values(values.begin(), values.end());
    };
    const Values found = once_in(mine, 2) ? read_as(H5T_NATIVE_INT, Values(expected.size(), untouched))
                                          : read_as(H5T_NATIVE_LONG, std::vector<long>(expected.size(), untouched));
    EXPECT_EQ(found, expected) << "file " << in_file << "\nmemory " << in_memory;
}

/// With --gtest_repeat, the seeds go on.
void for_each_seed(unsigned& seed, int count, const std::function<void(const Pick&)>& check) {
    for (; count > 0 && sum_over_ranks(testing::Test::HasFailure() ? 1 : 0) == 0; --count) {
        SCOPED_TRACE("seed " + std::to_string(++seed));
        check(seeded_pick(seed));
    }
}

Id together() {
    Id access = parallel_access();
    ok(H5Pset_all_coll_metadata_ops(access, true));
    return access;
}

Selection random_hyperslab(const std::function<Selection()>& make) {
    for (;;) {
        Selection selection = make();
        const bool is_moved = std::ranges::any_of(selection.offset, [](hssize_t by) { return by != 0; });
        if (selection.kind != Selection::Kind::points && !is_moved && !selection.elements().empty()) return selection;
    }
}

void make_random_source(const Pick& pick, hid_t file, const Dims& dims, const std::string& name, int first) {
    Dims chunk = dims;
    for (hsize_t& length : chunk) length = pick(Count(length + 5) / 6, Count(length));
    const Count form = pick(0, 6);
    Id creation = filled(form == 1 || form == 2 ? chunked(chunk) : form == 3 ? deflated(chunk) : contiguous(), -3);
    if (form == 4) ok(H5Pset_layout(creation, H5D_COMPACT));
    if (form == 5) {
        const Selection mapped = random_hyperslab([&] { return random_selection(pick, dims); });
        const Dims inner{mapped.elements().size()};
        make_random_source(pick, file, inner, name + "-inner", first);
        ok(H5Pset_virtual(creation, mapped.space(), ".", (name + "-inner").c_str(), space_of(inner)));
    }
    const hid_t type = one_of(pick, {H5T_NATIVE_INT, H5T_NATIVE_INT, H5T_STD_I16BE, H5T_IEEE_F64LE});
    const Id data = create_dataset(file, space_of(dims), creation, name.c_str(), type);
    if (form == 5 || once_in(pick, 12)) return;
    Dims written = dims;
    if (form == 2) written[0] = pick(1, Count(dims[0]));
    ok(H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, slab(dims, Dims(dims.size()), written), H5P_DEFAULT,
                counting(product(written), first).data()));
}

TEST_F(Virtual, RandomMappingsReadAsInTheSerialLibrary) {
    const auto make = [](const Pick& pick) {
        Dims dims(pick(1, 3));
        for (hsize_t& length : dims) length = pick(1, dims.size() == 1 ? 300 : dims.size() == 2 ? 40 : 12);
        const Id file = make_file("master.h5");
        const Id creation = links();
        for (int k = 0, count = int(pick(0, 4)); k < count; ++k) {
            const Selection in_virtual = random_hyperslab([&] { return random_selection(pick, dims); });
            const Selection in_source = random_hyperslab([&] {
                return once_in(pick, 2) ? with_margins(pick, in_virtual)
                                        : random_selection_of(pick, in_virtual.elements().size());
            });
            const std::string name = "tile" + std::to_string(k);
            const Count place = pick(0, 7);  // 0 is a missing file, and 1 a missing dataset
            if (place > 1)
                make_random_source(pick, place == 2 ? Id{H5Freopen(file)} : make_file(name), in_source.dims, name,
                                   5000 * k);
            ok(H5Pset_virtual(creation, in_virtual.space(), place == 1 || place == 2 ? "." : name.c_str(), name.c_str(),
                              in_source.space()));
        }
        create_dataset(file, space_of(dims), creation, "whole");
    };
    static unsigned seed = 0;
    for_each_seed(seed, 40, [&](const Pick& pick) {
        empty_directory();
        on_first_rank([&, own = seeded_pick(pick(0, 1 << 20))] { make(own); });
        const Whole serial{master};
        const Id file = open_master(once_in(pick, 2) ? together() : parallel_access());
        const Id data = open_dataset(file, "whole");
        EXPECT_EQ(read(data, H5S_ALL), serial.values);
        for (int times = 0; times < 6; ++times) expect_random_read(pick, data, serial);
    });
}

TEST_F(Virtual, RandomUnlimitedMappingsReadAsInTheSerialLibrary) {
    const auto make = [](const Pick& pick) {
        const Count axis = pick(0, 1);
        const hsize_t width = pick(1, 4);
        const auto shape = [&](hsize_t along, hsize_t across) {
            return axis == 0 ? Dims{along, across} : Dims{across, along};
        };
        const auto unlimited = [&](hsize_t across, hsize_t block) {
            const Dims start = shape(pick(0, 3), across);
            if (block == H5S_UNLIMITED) return slab(shape(1, 3 * width), start, {1, 1}, {}, shape(block, width));
            return slab(shape(1, 3 * width), start, shape(H5S_UNLIMITED, 1), shape(block + pick(0, 2), 1),
                        shape(block, width));
        };
        const auto any_block = [&] { return one_of<hsize_t>(pick, {1, 2, 3, H5S_UNLIMITED}); };
        const Id creation = links();
        for (int k = 0, count = int(pick(1, 3)); k < count; ++k) {
            const std::string name = "tile" + std::to_string(k);
            if (once_in(pick, 2)) {
                // HDF5 miscounts a source that ends inside its first block.
                const Dims dims = shape(pick(6, 14), 3 * width);
                if (!once_in(pick, 8)) make_source(make_file(name), dims, 1000 * k, chunked({1, 1}));
                const Id in_virtual = unlimited(k * width, any_block());
                ok(H5Pset_virtual(creation, in_virtual, name.c_str(), "data", unlimited(0, any_block())));
                continue;
            }
            const hsize_t block = pick(1, 3);
            for (int number = 0; number < 5; ++number)
                if (const std::string text = std::to_string(number); !once_in(pick, 4))
                    make_source(make_file(name + "%" + text), {block * width}, 1000 * k + 100 * number, H5P_DEFAULT,
                                "d" + text);
            ok(H5Pset_virtual(creation, unlimited(k * width, block), (name + "%%%b").c_str(), "d%b",
                              space_of({block * width})));
        }
        create_dataset(make_file("master.h5"), space_of(shape(pick(0, 9), 3 * width), shape(H5S_UNLIMITED, 3 * width)),
                       creation, "whole");
    };
    static unsigned seed = 0;
    for_each_seed(seed, 20, [&](const Pick& pick) {
        empty_directory();
        on_first_rank([&, own = seeded_pick(pick(0, 1 << 20))] { make(own); });
        const Id list = H5Pcreate(H5P_DATASET_ACCESS);
        ok(H5Pset_virtual_view(list, one_of(pick, {H5D_VDS_LAST_AVAILABLE, H5D_VDS_FIRST_MISSING})));
        ok(H5Pset_virtual_printf_gap(list, pick(0, 2)));
        const Whole serial{master, list};
        const Id file = open_master(together());
        const Id data = H5Dopen2(file, "whole", list);
        EXPECT_EQ(dims_of(data), serial.dims);
        if (dims_of(data) != serial.dims) return;
        for (int times = 0; times < 4; ++times) expect_random_read(pick, data, serial);
    });
}

Id patterned(hid_t file, hsize_t stored_size) {
    const Id creation = links();
    ok(H5Pset_virtual(creation, slab({1}, {0}, {H5S_UNLIMITED}, {4}, {4}), "tile%b", "data", space_of({4})));
    return create_dataset(file, space_of({stored_size}, {H5S_UNLIMITED}), creation, "whole");
}

TEST_F(Virtual, AnUnlimitedExtentChangesOnlyWhenItIsAskedForOrSet) {
    on_first_rank([] {
        for (const int k : {0, 1}) make_source(make_file("tile" + std::to_string(k)), {4}, 4 * k);
    });
    const auto read_whole = [](hid_t dataset) {
        Values values(13, untouched);
        ok(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
        std::erase(values, untouched);
        return values;
    };
    {
        const Id file = create_file(together(), master);
        const Id data = patterned(file, 6);
        const Id second = open_dataset(file, "whole");
        EXPECT_EQ(read_whole(data), counting(6));
        ok(H5Dset_extent(second, Dims{7}.data()));
        EXPECT_EQ(read_whole(data), counting(7));
        if (is_last_rank()) {
            EXPECT_EQ(dims_of(second), Dims{8});
        }
        EXPECT_EQ(read_whole(data), counting(is_last_rank() ? 8 : 7));
        on_first_rank([] { make_source(make_file("tile2"), {4}, 8); });
        EXPECT_EQ(read(data, H5S_ALL), counting(12));
    }
    const Id file = open_master();
    EXPECT_EQ(read_whole(open_dataset(file, "whole")), counting(7));
}

TEST_F(Virtual, ARankOpensOnlyTheSourcesThatItNeedsAndKeepsFewOpen) {
    constexpr hsize_t tiles = 24;
    on_first_rank([] {
        for (hsize_t k = 0; k < tiles; ++k) make_source(make_file("tile" + std::to_string(k)), {4}, int(4 * k));
        patterned(make_file("master.h5"), 4 * tiles);
    });
    const Id file = open_master(together());
    const Id data = open_dataset(file, "whole");
    const hsize_t first = 8 * hsize_t(rank());
    {
        const Injection needed{"set/tile" + std::to_string(2 * rank()), {Call::read}};
        const Injection between{"set/tile" + std::to_string(2 * rank() + 1), {Call::read}};
        EXPECT_EQ(read(data, points_of({4 * tiles}, {first + 8, first + 3})), values_at({first + 8, first + 3}));
        EXPECT_GT(needed.calls(), 0);
        EXPECT_EQ(between.calls(), 0);
        EXPECT_EQ(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), 1 + 2);
    }
    EXPECT_EQ(read(data, H5S_ALL), counting(4 * tiles));
    EXPECT_EQ(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), 1 + 16);
}

TEST_F(Virtual, SourcesAreFoundWhereTheSerialLibraryFindsThem) {
    on_first_rank([] {
        fs::create_directories("set/other/sub");
        int first = 0;
        for (const char* name : {"a", "sub/a", "sub/b", "other/a", "other/c", "other/sub/c", "../in-working-directory"})
            make_source(make_file(name), {2}, first += 10);
        const Id linking = make_file("linking");
        ok(H5Lcreate_external("sub/b", "data", linking, "outside", H5P_DEFAULT, H5P_DEFAULT));
        end_to_end(make_file("other/nested"), {{"c", "data"}}, 2);
        const Id file = make_file("master.h5");
        ok(H5Lcreate_external("a", "data", file, "outside", H5P_DEFAULT, H5P_DEFAULT));
        end_to_end(file,
                   {{"a", "data"},
                    {"b", "/data"},
                    {"c", "data"},
                    {"sub/b", "data"},
                    {"in-working-directory", "data"},
                    {fs::absolute("set/other/a"), "data"},
                    {fs::absolute("moved/a"), "data"},
                    {"linking", "outside"},
                    {".", "outside"},
                    {"other/nested", "whole"}},
                   2);
        fs::create_symlink("../master.h5", "set/sub/link.h5");
    });
    const auto expect_serial_values = [](const char* name, const char* prefix) {
        const Id list = H5Pcreate(H5P_DATASET_ACCESS);
        if (prefix != nullptr) ok(H5Pset_virtual_prefix(list, prefix));
        const Whole serial{name, list};
        const Id file = open_file(H5F_ACC_RDONLY, together(), name);
        const Id data = H5Dopen2(file, "whole", list);
        if (is_last_rank()) {
            EXPECT_EQ(read(data, H5S_ALL, independent()), serial.values) << name << " " << prefix;
        }
        barrier();
        return serial.values.front();
    };
    EXPECT_EQ(expect_serial_values(master, nullptr), 10);
    EXPECT_EQ(expect_serial_values(master, "${ORIGIN}/sub"), 20);
    EXPECT_EQ(expect_serial_values(master, "set/other"), 40);
    EXPECT_EQ(expect_serial_values("set/sub/link.h5", nullptr), 20);
    setenv("HDF5_VDS_PREFIX", "nowhere::set/other:set/sub", 1);
    EXPECT_EQ(expect_serial_values(master, "${ORIGIN}/sub"), 40);
    unsetenv("HDF5_VDS_PREFIX");

    const Values expected = Whole{master}.values;
    const Id file = open_master();
    fs::current_path("set/other");
    const Values found = read(open_dataset(file, "whole"), slab({20}, {0}, {2}));
    fs::current_path("../..");
    EXPECT_EQ(found, Values(expected.begin(), expected.begin() + 2));
}

TEST_F(Virtual, SourcesThatAreBeingWrittenNeedNoFlush) {
    const Id file = create_file(together(), master);
    const Id other = create_file(together(), "set/other.h5");
    const Id whole =
        end_to_end(file, {{".", "a"}, {".", "b"}, {"master.h5", "c"}, {"other.h5", "d"}, {".", "no/group"}}, 12);
    for (const int first : {0, 100}) {
        const auto write_source = [&](hid_t in, const char* name, hid_t creation, int offset) {
            const Id data = first == 0 ? create_dataset(in, space_of({12}), creation, name) : open_dataset(in, name);
            Share{data}.write(first + offset);
        };
        write_source(file, "a", contiguous(), 0);
        write_source(file, "b", deflated({5}), 12);
        write_source(file, "c", chunked({5}), 24);
        write_source(other, "d", chunked({12}), 36);
        Values expected = counting(48, first);
        expected.resize(60, fill_value);
        if (is_last_rank()) {
            EXPECT_EQ(read(whole, H5S_ALL, independent()), expected);
        }
        EXPECT_EQ(read(whole, H5S_ALL), expected);
    }
}

TEST_F(Virtual, OneRankGivesNoStorageToASourceInTheSameFile) {
    on_first_rank([] {
        const Id file = make_file("master.h5");
        create_dataset(file, space_of({3}), filled(contiguous(), 5));
        end_to_end(file, {{".", "data"}}, 3);
    });
    const Id file = open_file(H5F_ACC_RDWR, parallel_access(), master);
    const Id data = open_dataset(file, "whole");
    if (is_last_rank()) {
        EXPECT_EQ(read(data, H5S_ALL, independent()), Values(3, 5));
    }
}

TEST_F(Virtual, OneRankReadsNestedDatasetsOfTheSameFileWhetherOpenOrNot) {
    on_first_rank([] {
        const Id file = make_file("master.h5");
        make_source(file, {3}, 0);
        end_to_end(file, {{".", "data"}}, 3);
        ok(H5Lmove(file, "whole", file, "inner", H5P_DEFAULT, H5P_DEFAULT));
        end_to_end(file, {{".", "inner"}}, 3);
    });
    const Id file = open_master();
    const Id data = open_dataset(file, "whole");
    for (const bool is_open : {false, true}) {
        const Id inner = is_open ? open_dataset(file, "inner") : Id{};
        if (is_last_rank()) {
            EXPECT_EQ(read(data, H5S_ALL, independent()), counting(3));
        }
        ok(H5Drefresh(data));
    }
}

TEST_F(Virtual, AMappingMayReachPastASourceThatHasYetToGrow) {
    on_first_rank([] {
        make_source(make_file("tile"), {3}, 0, filled(chunked({2}), 9));
        const Id creation = links();
        ok(H5Pset_virtual(creation, slab({8}, {1}, {6}), "tile", "data", slab({6}, {0}, {6})));
        create_dataset(make_file("master.h5"), space_of({8}), creation, "whole");
    });
    const Id file = open_master();
    EXPECT_EQ(read(open_dataset(file, "whole"), H5S_ALL), (Values{fill_value, 0, 1, 2, 9, 9, 9, fill_value}));
}

TEST_F(Virtual, ScalarsAreSourcesAndVirtualDatasets) {
    on_first_rank([] {
        const Id file = make_file("master.h5");
        make_source(file, {}, 42);
        const Id scalar = links();
        ok(H5Pset_virtual(scalar, space_of({}), ".", "data", space_of({})));
        create_dataset(file, space_of({}), scalar, "scalar");
        end_to_end(file, {{".", "data"}, {".", "none"}, {".", "scalar"}}, 1);
    });
    const Id file = open_master();
    EXPECT_EQ(read(open_dataset(file, "scalar"), H5S_ALL), Values{42});
    EXPECT_EQ(read(open_dataset(file, "whole"), points_of({3}, {2, 0, 1, 0})), (Values{42, 42, fill_value, 42}));
}

TEST_F(Virtual, StringsOfVariableLengthAreRead) {
    const Id text = H5Tcopy(H5T_C_S1);
    ok(H5Tset_size(text, H5T_VARIABLE));
    on_first_rank([&] {
        const std::array words{"one", "two"};
        const Id data = create_dataset(make_file("tile"), space_of({2}), H5P_DEFAULT, "data", text);
        ok(H5Dwrite(data, text, H5S_ALL, H5S_ALL, H5P_DEFAULT, words.data()));
        end_to_end(make_file("master.h5"), {{"missing", "data"}, {"tile", "data"}}, 2, text, contiguous());
    });
    const Id file = open_master(together());
    char mark = 0;
    std::array<char*, 3> found{&mark, &mark, &mark};
    ok(H5Dread(open_dataset(file, "whole"), text, H5S_BLOCK, points_of({4}, {3, 0, 2}), collective(), found.data()));
    EXPECT_STREQ(found[0], "two");
    EXPECT_STREQ(found[1], nullptr);
    EXPECT_STREQ(found[2], "one");
    ok(H5Treclaim(text, space_of({3}), H5P_DEFAULT, found.data()));
}

TEST_F(Virtual, OneCallReadsVirtualAndOtherDatasetsWithATransform) {
    on_first_rank([] {
        const Id file = make_file("master.h5");
        make_source(file, {2}, 1);
        end_to_end(file, {{".", "data"}, {"missing", "data"}}, 2);
    });
    const Id file = open_master();
    const Id whole = open_dataset(file, "whole");
    const Id plain = open_dataset(file);
    const Id transfer = collective();
    for (const int factor : {1, 10}) {
        if (factor != 1) ok(H5Pset_data_transform(transfer, "10*x"));
        Values values(6);
        std::array<hid_t, 2> datasets{whole, plain};
        std::array<hid_t, 2> types{H5T_NATIVE_INT, H5T_NATIVE_INT};
        std::array<hid_t, 2> spaces{H5S_ALL, H5S_ALL};
        std::array<void*, 2> buffers{values.data(), &values[4]};
        ok(H5Dread_multi(2, datasets.data(), types.data(), spaces.data(), spaces.data(), transfer, buffers.data()));
        EXPECT_EQ(values, (Values{factor, 2 * factor, fill_value, fill_value, factor, 2 * factor}));
        EXPECT_EQ(read(whole, H5S_ALL, transfer), Values(values.begin(), values.begin() + 4));
    }
}

TEST_F(Virtual, ADecompositionKeepsItsOrder) {
    on_first_rank([] {
        for (const int k : {0, 1}) make_source(make_file("tile" + std::to_string(k)), {4}, 4 * k);
        end_to_end(make_file("master.h5"), {{"tile0", "data"}, {"tile1", "data"}}, 4);
    });
    const Id file = open_master();
    const Indices indices{7, hsize_t(rank()), 5, 5, 6};
    spanio_decomposition* mine =
        spanio_decompose_indices(MPI_COMM_WORLD, 1, Dims{8}.data(), indices.size(), indices.data());
    Values values(indices.size());
    EXPECT_GE(spanio_read(open_dataset(file, "whole"), H5T_NATIVE_INT, mine, collective(), values.data()), 0);
    EXPECT_EQ(values, values_at(indices));
    spanio_decomposition_free(mine);
}

TEST_F(Virtual, RanksFailTogetherAndNameTheSource) {
    on_first_rank([] {
        make_source(make_file("good"), {2}, 0);
        make_source(make_file("large"), {3}, 0);
        std::ofstream{"set/text"} << "no HDF5 file";
        end_to_end(make_file("circle"), {{".", "whole"}}, 2);
        end_to_end(make_file("master.h5"), {{"good", "data"}, {"text", "data"}, {"large", "data"}, {"circle", "whole"}},
                   2);
    });
    const Id file = open_master();
    const Id data = open_dataset(file, "whole");
    const Id transfer = collective();
    const std::string culprit = "rank " + std::to_string(ranks() - 1);
    const auto fails_at = [&](hsize_t index, const char* source, const char* cause) {
        const Id one = points_of({10}, {is_last_rank() ? index : 0});
        int value = 0;
        return fails_with(H5Dread(data, H5T_NATIVE_INT, H5S_BLOCK, one, transfer, &value), {culprit, source, cause});
    };
    EXPECT_TRUE(fails_at(2, "'data' in 'text'", "signature"));
    EXPECT_TRUE(fails_at(4, "'data' in 'large'", "has 2 elements, and the source 3"));
    EXPECT_TRUE(fails_at(6, "'whole' in 'circle'", "in a circle"));
    EXPECT_TRUE(fails_at(9, master, "beyond the dataset's extent"));
    {
        const Injection broken{"set/good", {Call::read, is_last_rank() ? EIO : 0}};
        EXPECT_TRUE(fails_at(1, "'data' in 'good'", "Input/output error"));
    }
    EXPECT_EQ(read(data, slab({8}, {0}, {2})), counting(2));
}

TEST_F(Virtual, AWriteFailsOnAllRanksAndChangesNothing) {
    {
        const Id file = create_file(parallel_access(), master);
        Share{create_dataset(file, space_of({8}))}.write();
        const Id whole = end_to_end(file, {{".", "data"}}, 8);
        for (const auto mode : both_modes) {
            const Id transfer = transfer_list(mode);
            const Share share{whole};
            EXPECT_TRUE(fails_with(share.try_write(50, transfer), {"cannot be written", "write to its sources"}));
        }
    }
    EXPECT_EQ(read_serially("whole", master), counting(8));
}

}  // namespace
}  // namespace spanio::test
