// The bulk selections and decompositions of spanio.h, against an array model.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spanio.h>

#include <memory>
#include <numeric>
#include <random>
#include <set>

namespace {

using testing::HasSubstr;
using Count = std::int64_t;
using Sizes = std::vector<hsize_t>;
using Values = std::vector<double>;
using Handle = std::unique_ptr<spanio_decomposition, void (*)(spanio_decomposition*)>;

class Pick {
public:
    explicit Pick(unsigned seed) : random_{seed} {}
    Count operator()(Count lowest, Count highest) { return std::uniform_int_distribution{lowest, highest}(random_); }

private:
    std::mt19937 random_;
};

class Owned {
public:
    explicit Owned(hid_t id) : id_{id} { EXPECT_GE(id, 0); }
    ~Owned() { H5Idec_ref(id_); }
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

Owned space_of(const Sizes& dims) {
    return Owned{H5Screate_simple(static_cast<int>(dims.size()), dims.data(), nullptr)};
}

hsize_t volume(const Sizes& dims) { return std::accumulate(dims.begin(), dims.end(), hsize_t{1}, std::multiplies{}); }

/// The row-major index of each selected element, in HDF5's order.
Sizes selected(hid_t space) {
    Sizes all(H5Sget_simple_extent_npoints(space));
    std::iota(all.begin(), all.end(), 0);
    Sizes taken(H5Sget_select_npoints(space));
    if (!taken.empty())
        H5Dgather(space, all.data(), H5T_NATIVE_HSIZE, taken.size() * sizeof(hsize_t), taken.data(), nullptr, nullptr);
    return taken;
}

struct BoxList {
    Sizes dims;
    Sizes starts{};
    Sizes sizes{};
    /// Of the elements, box after box.
    Sizes indices{};

    std::size_t count() const { return starts.size() / dims.size(); }

    void add(const Sizes& start, const Sizes& size) {
        starts.insert(starts.end(), start.begin(), start.end());
        sizes.insert(sizes.end(), size.begin(), size.end());
        for (hsize_t element = 0; element < volume(size); ++element) {
            hsize_t index = 0;
            for (hsize_t axis = 0, inner = volume(size); axis < dims.size(); ++axis)
                index = index * dims[axis] + start[axis] + element / (inner /= size[axis]) % size[axis];
            indices.push_back(index);
        }
    }

    Handle decompose(MPI_Comm comm = MPI_COMM_WORLD) const {
        return {spanio_decompose_boxes(comm, static_cast<int>(dims.size()), dims.data(), count(), starts.data(),
                                       sizes.data()),
                spanio_decomposition_free};
    }
};

Handle decompose(const Sizes& dims, const Sizes& indices) {
    return {spanio_decompose_indices(MPI_COMM_WORLD, static_cast<int>(dims.size()), dims.data(), indices.size(),
                                     indices.data()),
            spanio_decomposition_free};
}

Sizes random_sizes(Pick& pick, std::size_t axes, Count longest) {
    Sizes sizes(axes);
    for (hsize_t& length : sizes) length = pick(1, longest);
    return sizes;
}

/// They overlap, and some are empty.
BoxList random_boxes(Pick& pick, const Sizes& dims, Count count) {
    BoxList list{dims};
    const Count longest = pick(1, 5);
    while (count-- > 0) {
        Sizes start;
        Sizes size;
        for (const hsize_t length : dims) {
            start.push_back(pick(0, static_cast<Count>(length) - 1));
            size.push_back(pick(0, 30) == 0 ? 0 : std::min<hsize_t>(pick(1, longest), length - start.back()));
        }
        list.add(start, size);
    }
    return list;
}

/// Halves a box at random, and deals the pieces to the lists in no order.
void deal(Pick& pick, Sizes start, Sizes size, std::vector<BoxList>& lists) {
    const Count axis = pick(0, std::ssize(size) - 1);
    if (size[axis] == 1 || pick(0, 9) == 0) return lists[pick(0, std::ssize(lists) - 1)].add(start, size);
    Sizes other_start = start;
    Sizes other_size = size;
    size[axis] = pick(1, static_cast<Count>(size[axis]) - 1);
    other_size[axis] -= size[axis];
    (pick(0, 1) == 0 ? start[axis] += other_size[axis] : other_start[axis] += size[axis]);
    deal(pick, start, size, lists);
    deal(pick, other_start, other_size, lists);
}

Values values_of(const Sizes& indices) {
    Values values;
    for (const hsize_t index : indices) values.push_back(static_cast<double>(index + 1));
    return values;
}

/// Runs a call that must fail, and gives the error stack's text.
std::string refusal(const std::function<bool()>& succeeds) {
    bool succeeded = false;
    std::string text;
    H5E_BEGIN_TRY {
        succeeded = succeeds();
        const auto append = [](unsigned, const H5E_error2_t* error, void* all) {
            static_cast<std::string*>(all)->append(error->desc).append("\n");
            return herr_t{0};
        };
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, append, &text);
    }
    H5E_END_TRY
    return succeeded ? "no failure" : text;
}

class Bulk : public testing::Test {
protected:
    enum class Way { spanio, forwarded, stock };

    Bulk() {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE);
    }

    bool is_last() const { return rank == ranks - 1; }

    static Owned create_file(Way way = Way::spanio) {
        const Owned access{H5Pcreate(H5P_FILE_ACCESS)};
        H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
        if (way == Way::stock) H5Pset_vol(access, H5VL_NATIVE, nullptr);
        MPI_Barrier(MPI_COMM_WORLD);
        return Owned{H5Fcreate("bulk.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access)};
    }

    static Owned create_dataset(hid_t file, const std::string& name, const Sizes& dims, const Sizes& chunk = {},
                                hid_t type = H5T_NATIVE_DOUBLE) {
        const Owned creation{H5Pcreate(H5P_DATASET_CREATE)};
        H5Pset_fill_time(creation, H5D_FILL_TIME_ALLOC);
        if (!chunk.empty()) H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
        return Owned{H5Dcreate2(file, name.c_str(), type, space_of(dims), H5P_DEFAULT, creation, H5P_DEFAULT)};
    }

    /// Through HDF5's serial driver.
    static Values stored(const std::string& name) {
        MPI_Barrier(MPI_COMM_WORLD);
        const Owned file{H5Fopen("bulk.h5", H5F_ACC_RDONLY, H5P_DEFAULT)};
        const Owned dataset{H5Dopen2(file, name.c_str(), H5P_DEFAULT)};
        Values values(H5Sget_simple_extent_npoints(Owned{H5Dget_space(dataset)}));
        H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
        return values;
    }

    /// Writes a random decomposition, and reads through another that overlaps itself. Gives what the file must hold.
    Values round_trip(hid_t file, hid_t transfer, unsigned seed) const {
        Pick pick{seed};
        const Sizes dims = random_sizes(pick, pick(1, 3), 14);
        std::vector<BoxList> lists(ranks + 1, BoxList{dims});  // the last is nobody's
        deal(pick, Sizes(dims.size()), dims, lists);
        const Handle written = pick(0, 1) == 0 ? lists[rank].decompose() : decompose(dims, lists[rank].indices);
        EXPECT_EQ(spanio_decomposition_size(written.get()), lists[rank].indices.size());

        const Count records = pick(0, 3);
        const Count record = records == 0 ? 0 : pick(0, records - 1);
        Sizes extent = dims;
        if (records > 0) extent.insert(extent.begin(), records);
        Sizes chunk;
        if (pick(0, 1) == 0)
            for (const hsize_t length : extent) chunk.push_back(pick(1, static_cast<Count>(length)));
        const hid_t type = pick(0, 2) == 0 ? H5T_STD_I16BE : H5T_NATIVE_DOUBLE;
        const Owned dataset = create_dataset(file, std::to_string(seed), extent, chunk, type);

        Values model(volume(extent));
        const auto in_model = [&](hsize_t index) -> double& { return model[record * volume(dims) + index]; };
        for (int owner = 0; owner < ranks; ++owner)
            for (const hsize_t index : lists[owner].indices) in_model(index) = static_cast<double>(index + 1);
        const Values values = values_of(lists[rank].indices);
        const hid_t in_memory = H5T_NATIVE_DOUBLE;
        EXPECT_EQ(0, records == 0
                         ? spanio_write(dataset, in_memory, written.get(), transfer, values.data())
                         : spanio_write_record(dataset, in_memory, written.get(), record, transfer, values.data()));
        H5Fflush(file, H5F_SCOPE_LOCAL);

        Pick own_pick{seed * 10 + rank};
        const BoxList halo = random_boxes(own_pick, dims, (seed + rank) % 5);
        const Handle wanted = halo.decompose();
        Values got(halo.indices.size(), -1);
        EXPECT_EQ(0, records == 0 ? spanio_read(dataset, in_memory, wanted.get(), transfer, got.data())
                                  : spanio_read_record(dataset, in_memory, wanted.get(), record, transfer, got.data()));
        Values expected;
        for (const hsize_t index : halo.indices) expected.push_back(in_model(index));
        EXPECT_EQ(got, expected) << "seed " << seed;
        return model;
    }

    void check_round_trips(Way way, unsigned seeds) const {
        std::vector<Values> models;
        {
            const Owned file = create_file(way);
            const Owned transfer{H5Pcopy(collective)};
            if (way == Way::forwarded) H5Pset_data_transform(transfer, "x*1");
            for (unsigned seed = 0; seed < seeds; ++seed)
                models.push_back(
                    round_trip(file, way == Way::spanio && seed % 4 == 0 ? H5P_DEFAULT : hid_t{transfer}, seed));
        }
        for (unsigned seed = 0; seed < seeds; ++seed)
            EXPECT_EQ(stored(std::to_string(seed)), models[seed]) << "seed " << seed;
    }

    int rank = 0;
    int ranks = 1;
    Owned collective{H5Pcreate(H5P_DATASET_XFER)};
};

TEST_F(Bulk, SelectsTheUnionOfBoxes) {
    for (unsigned seed = rank; seed < 200; seed += ranks) {
        Pick pick{seed};
        const Count axes = pick(1, 3);
        const BoxList list = random_boxes(pick, random_sizes(pick, axes, 60 / axes), pick(0, 150));
        const Owned space = space_of(list.dims);
        EXPECT_EQ(spanio_select_boxes(space, list.count(), list.starts.data(), list.sizes.data()), 0);
        const std::set<hsize_t> united(list.indices.begin(), list.indices.end());
        EXPECT_EQ(selected(space), Sizes(united.begin(), united.end())) << "seed " << seed;
    }
}

TEST_F(Bulk, SelectsAStridedListThatRepeatsItsFirstBox) {
    Sizes starts(12, 0);
    Sizes expected;
    for (hsize_t start = 0; start < 24; start += 2) expected.push_back(start);
    starts.insert(starts.end(), expected.begin(), expected.end());
    const Owned space = space_of({30});
    EXPECT_EQ(spanio_select_boxes(space, starts.size(), starts.data(), Sizes(starts.size(), 1).data()), 0);
    EXPECT_EQ(selected(space), expected);
}

TEST_F(Bulk, SelectsTensOfThousandsOfBlocks) {
    constexpr hsize_t blocks = 32768;
    BoxList list{{blocks * 4}};
    for (hsize_t k = 0; k < blocks; ++k) list.add({k * 7919 % blocks * 4}, {1 + k % 3});
    const Owned space = space_of(list.dims);
    EXPECT_EQ(spanio_select_boxes(space, blocks, list.starts.data(), list.sizes.data()), 0);
    std::ranges::sort(list.indices);
    EXPECT_EQ(selected(space), list.indices);
}

TEST_F(Bulk, SelectsIndicesInTheirOrder) {
    Sizes long_runs(5000);
    std::iota(long_runs.begin(), long_runs.end(), 17);
    std::erase_if(long_runs, [](hsize_t index) { return index % 97 == 0; });
    const Owned space = space_of({10, 20, 30});
    for (const Sizes& indices :
         {Sizes{5999, 0, 31, 32, 31}, long_runs, Sizes(long_runs.rbegin(), long_runs.rend()), Sizes{}}) {
        EXPECT_EQ(spanio_select_indices(space, indices.size(), indices.data()), 0);
        EXPECT_EQ(selected(space), indices);
    }
}

TEST_F(Bulk, ABadListLeavesTheSelectionAlone) {
    const Owned space = space_of({4, 5});
    const auto select = [&](const Sizes& starts, const Sizes& sizes) {
        return refusal([&] { return spanio_select_boxes(space, 2, starts.data(), sizes.data()) == 0; });
    };
    EXPECT_THAT(select({0, 0, 1, 3}, {1, 1, 1, 3}), HasSubstr("box 1 is out of range: start 3 and size 3 on axis 1"));
    EXPECT_THAT(select({2, 0, 0, 0}, {HSIZE_UNDEF, 1, 1, 1}), HasSubstr("box 0 is out of range"));
    EXPECT_THAT(select({}, {}), HasSubstr("NULL"));
    EXPECT_THAT(refusal([&] {
                    return spanio_select_indices(space, 2, Sizes{3, 20}.data()) == 0;
                }),
                HasSubstr("index 20"));
    EXPECT_EQ(H5Sget_select_type(space), H5S_SEL_ALL);
    const Owned scalar{H5Screate(H5S_SCALAR)};
    EXPECT_THAT(refusal([&] { return spanio_select_indices(scalar, 0, nullptr) == 0; }), HasSubstr("scalar"));
    EXPECT_THAT(refusal([&] { return spanio_select_indices(collective, 0, nullptr) == 0; }), HasSubstr("dataspace"));
}

TEST_F(Bulk, AFailureReachesTheErrorHandlerOnce) {
    H5E_auto2_t print = nullptr;
    void* stream = nullptr;
    H5Eget_auto2(H5E_DEFAULT, &print, &stream);
    std::vector<ssize_t> entries;
    const auto note = [](hid_t stack, void* seen) {
        static_cast<std::vector<ssize_t>*>(seen)->push_back(H5Eget_num(stack));
        return herr_t{0};
    };
    H5Eset_auto2(H5E_DEFAULT, note, &entries);
    EXPECT_LT(spanio_select_indices(collective, 0, nullptr), 0);
    H5Eset_auto2(H5E_DEFAULT, print, stream);
    EXPECT_THAT(entries, testing::ElementsAre(testing::Gt(0)));
}

TEST_F(Bulk, DecompositionsKeepTheCallersOrder) {
    const unsigned long long before = spanio_transfer_count();
    check_round_trips(Way::spanio, 40);
    EXPECT_GT(spanio_transfer_count(), before);
}

TEST_F(Bulk, DecompositionsWorkWhereHdf5DoesTheTransfer) { check_round_trips(Way::forwarded, 12); }

TEST_F(Bulk, DecompositionsWorkOnTheStockDriver) {
    const unsigned long long before = spanio_transfer_count();
    check_round_trips(Way::stock, 12);
    EXPECT_EQ(spanio_transfer_count(), before);
}

TEST_F(Bulk, DecompositionsReadVirtualDatasets) {
    const Owned file = create_file();
    const Values values{1, 2, 3, 4, 5, 6};
    const Owned source = create_dataset(file, "source", {2, 3});
    H5Dwrite(source, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, collective, values.data());
    const Owned space = space_of({2, 5});
    spanio_select_boxes(space, 1, Sizes{0, 2}.data(), Sizes{2, 3}.data());
    const Owned creation{H5Pcreate(H5P_DATASET_CREATE)};
    H5Pset_virtual(creation, space, ".", "source", space_of({2, 3}));
    const Owned wide{H5Dcreate2(file, "wide", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, creation, H5P_DEFAULT)};

    const Handle mine = decompose({2, 5}, is_last() ? Sizes{9, 2, 5, 9, 7} : Sizes{});
    Values got(spanio_decomposition_size(mine.get()), -1);
    EXPECT_EQ(spanio_read(wide, H5T_NATIVE_DOUBLE, mine.get(), collective, got.data()), 0);
    EXPECT_EQ(got, (is_last() ? Values{6, 1, 0, 6, 4} : Values{}));
}

TEST_F(Bulk, ABoxOutOfRangeOnOneRankFailsOnAll) {
    const BoxList list{{4, 5}, {0, 0}, {is_last() ? 5U : 0U, 1}};
    EXPECT_THAT(refusal([&] { return list.decompose() != nullptr; }),
                HasSubstr("rank " + std::to_string(ranks - 1) + ": box 0 is out of range"));
    EXPECT_THAT(refusal([&] { return decompose(Sizes(33, 1), {}) != nullptr; }), HasSubstr("1 to 32"));
    EXPECT_THAT(refusal([&] { return list.decompose(MPI_COMM_NULL) != nullptr; }), HasSubstr("MPI_COMM_NULL"));
}

TEST_F(Bulk, AnOverlapRefusesAWriteOnAllRanks) {
    // In the sparse array the runs are sorted, and in the dense one they are marked.
    for (const hsize_t columns : {50, 50'000}) {
        const Owned file = create_file();
        const Owned dataset = create_dataset(file, "x", {3, columns});
        BoxList list{{3, columns}};
        list.add({0, static_cast<hsize_t>(rank)}, {1, 1});
        if (rank == 0) list.add({1, 10}, {2, 10});
        if (is_last()) list.add({2, 19}, {1, 5});
        const Handle handle = list.decompose();
        Values values = values_of(list.indices);
        EXPECT_THAT(refusal([&] {
                        return spanio_write(dataset, H5T_NATIVE_DOUBLE, handle.get(), collective, values.data()) == 0;
                    }),
                    HasSubstr("element [2, 19] is listed twice"));
        EXPECT_EQ(spanio_read(dataset, H5T_NATIVE_DOUBLE, handle.get(), collective, values.data()), 0);
        EXPECT_THAT(values, testing::Each(0));
    }
}

TEST_F(Bulk, ABadArgumentOnOneRankLeavesNoneWaiting) {
    for (const Way way : {Way::spanio, Way::stock}) {
        const Owned file = create_file(way);
        const Owned dataset = create_dataset(file, "x", {2, 8});
        const Handle mine = decompose({8}, {static_cast<hsize_t>(rank)});
        const Handle other = decompose({9}, {static_cast<hsize_t>(rank)});
        const double value = 1;
        const auto expect = [&](const char* cause, const Handle& handle, hsize_t record, const double* buffer) {
            const std::string result = refusal([&] {
                return 0 ==
                       (is_last()
                            ? spanio_write_record(dataset, H5T_NATIVE_DOUBLE, handle.get(), record, collective, buffer)
                            : spanio_write_record(dataset, H5T_NATIVE_DOUBLE, mine.get(), 0, collective, &value));
            });
            EXPECT_THAT(result, HasSubstr(is_last() || way == Way::spanio ? cause : "no failure"));
        };
        expect("the decomposition is NULL", Handle{nullptr, spanio_decomposition_free}, 0, &value);
        expect("the dataset has the shape [2, 8], but the decomposition is of records of [9]", other, 0, &value);
        expect("record 2 is out of range", mine, 2, &value);
        expect("the buffer is NULL", mine, 0, nullptr);
        expect("no failure", mine, 1, &value);
    }
}

}  // namespace
