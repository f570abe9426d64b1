#include "tests/hdf5/harness.hpp"

#include <cstdio>
#include <numeric>
#include <stdexcept>

namespace spanio::test {
namespace {

const hsize_t* data_or_null(const Dims& dims) { return dims.empty() ? nullptr : dims.data(); }

void set_mpi_parameters(hid_t access, MPI_Comm comm, const Settings& settings) {
    MPI_Info info = MPI_INFO_NULL;
    if (!settings.empty()) MPI_Info_create(&info);
    for (const auto& [key, value] : settings) MPI_Info_set(info, key.c_str(), value.c_str());
    ok(H5Pset_fapl_mpio(access, comm, info));
    if (!settings.empty()) MPI_Info_free(&info);
}

void require_spanio(hid_t selection, const std::function<herr_t()>& transfer) {
    const auto before = spanio_transfer_count();
    ok(transfer());
    if (spanio_transfer_count() == before && (selection == H5S_ALL || H5Sget_select_npoints(selection) > 0))
        throw std::runtime_error{"spanio did not make the transfer"};
}

Values room_for(hid_t selection) { return Values(ok(H5Sget_select_npoints(selection)), -99); }

}  // namespace

int rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int ranks() {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

bool is_last_rank() { return rank() == ranks() - 1; }

void barrier() { MPI_Barrier(MPI_COMM_WORLD); }

long long sum_over_ranks(long long mine) {
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    return mine;
}

std::string error_stack() {
    std::string text;
    const auto append = [](unsigned, const H5E_error2_t* error, void* all) {
        *static_cast<std::string*>(all) += std::string{"\n  "} + error->desc;
        return herr_t{0};
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, append, &text);
    return text;
}

hid_t ok(hid_t result, const char* file, int line) {
    if (result >= 0) return result;
    throw std::runtime_error{std::string{file} + ":" + std::to_string(line) + ": HDF5 failed:" + error_stack()};
}

testing::AssertionResult fails_with(hid_t result, const std::vector<std::string>& words) {
    if (result >= 0) return testing::AssertionFailure() << "the call succeeded";
    const std::string stack = error_stack();
    for (const std::string& word : words)
        if (stack.find(word) == std::string::npos) return testing::AssertionFailure() << word << " is not in" << stack;
    return testing::AssertionSuccess();
}

Id& Id::operator=(Id from) noexcept {
    std::swap(id_, from.id_);
    return *this;
}

Id::~Id() {
    if (id_ > H5S_PLIST && H5Idec_ref(id_) < 0) ADD_FAILURE() << "cannot close:" << error_stack();
}

Id parallel_access(const Settings& settings, MPI_Comm comm) {
    Id access = H5Pcreate(H5P_FILE_ACCESS);
    set_mpi_parameters(access, comm, settings);
    return access;
}

Id driver_access(const Settings& settings) {
    Id access = serial_access();
    set_mpi_parameters(access, MPI_COMM_WORLD, settings);
    ok(H5Pset_driver_by_name(access, "spanio", nullptr));
    return access;
}

Id serial_access() {
    Id access = H5Pcreate(H5P_FILE_ACCESS);
    ok(H5Pset_vol(access, H5VL_NATIVE, nullptr));
    ok(H5Pset_fapl_sec2(access));
    return access;
}

std::vector<Settings> every_route() {
    std::vector<Settings> all{{}, {{"spanio_route", "view"}, {"spanio_buffer_size", "256"}}};
    for (const char* route : {"direct", "two-phase"})
        for (const char* backend : {"posix", "mpiio"})
            all.push_back({{"spanio_route", route}, {"spanio_backend", backend}, {"spanio_buffer_size", "256"}});
    return all;
}

Id create_file(hid_t access, const char* name) { return H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access); }

Id open_file(unsigned flags, hid_t access, const char* name) { return H5Fopen(name, flags, access); }

void create_serially(const std::function<void(hid_t)>& fill, hid_t access, hid_t creation) {
    barrier();
    if (rank() == 0) fill(Id{H5Fcreate(path, H5F_ACC_TRUNC, creation, access)});
    barrier();
}

Values read_serially(const char* dataset, const char* name) {
    barrier();
    Values values;
    {
        const Id data = open_dataset(open_file(H5F_ACC_RDONLY, serial_access(), name), dataset);
        values = room_for(Id{H5Dget_space(data)});
        ok(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    }
    barrier();
    return values;
}

Id contiguous() { return H5Pcreate(H5P_DATASET_CREATE); }

Id chunked(const Dims& chunk) {
    Id creation = contiguous();
    ok(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
    return creation;
}

Id deflated(const Dims& chunk) {
    Id creation = chunked(chunk);
    ok(H5Pset_deflate(creation, 1));
    return creation;
}

Id filled(Id creation, int value) {
    ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &value));
    return creation;
}

Id create_dataset(hid_t file, hid_t space, hid_t creation, const char* name, hid_t type) {
    return H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

Id open_dataset(hid_t file, const char* name) { return H5Dopen2(file, name, H5P_DEFAULT); }

hsize_t product(const Dims& dims) { return std::accumulate(dims.begin(), dims.end(), hsize_t{1}, std::multiplies{}); }

Dims coordinates(const Dims& dims, hsize_t index) {
    Dims at(dims.size());
    for (std::size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) at[axis] = index % dims[axis];
    return at;
}

Indices indices_where(hsize_t size, const std::function<bool(hsize_t)>& wanted) {
    Indices indices;
    for (hsize_t index = 0; index < size; ++index)
        if (wanted(index)) indices.push_back(index);
    return indices;
}

Id space_of(const Dims& dims, const Dims& max_dims) {
    return H5Screate_simple(static_cast<int>(dims.size()), dims.data(), data_or_null(max_dims));
}

Id slab(const Dims& dims, const Dims& start, const Dims& count, const Dims& stride, const Dims& block) {
    Id space = space_of(dims);
    ok(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), data_or_null(stride), count.data(),
                           data_or_null(block)));
    return space;
}

Id union_of(const Dims& dims, const Indices& indices) {
    Id space = points_of(dims, {});
    for (auto next = indices.begin(); next != indices.end();) {
        const hsize_t first = *next;
        Dims count(dims.size(), 1);
        for (++next; next != indices.end() && *next == first + count.back() && *next % dims.back() != 0; ++next)
            ++count.back();
        ok(H5Sselect_hyperslab(space, H5S_SELECT_OR, coordinates(dims, first).data(), nullptr, count.data(), nullptr));
    }
    return space;
}

Id points_of(const Dims& dims, const Indices& indices) {
    Id space = space_of(dims);
    Dims list;
    for (const hsize_t index : indices)
        for (const hsize_t coordinate : coordinates(dims, index)) list.push_back(coordinate);
    ok(list.empty() ? H5Sselect_none(space) : H5Sselect_elements(space, H5S_SELECT_SET, indices.size(), list.data()));
    return space;
}

Id transfer_list(H5FD_mpio_xfer_t mode) {
    Id transfer = H5Pcreate(H5P_DATASET_XFER);
    ok(H5Pset_dxpl_mpio(transfer, mode));
    return transfer;
}

Values values_at(const Indices& indices, int first) {
    Values values;
    for (const hsize_t index : indices) values.push_back(first + static_cast<int>(index));
    return values;
}

Values counting(hsize_t size, int first) {
    Values values(size);
    std::iota(values.begin(), values.end(), first);
    return values;
}

void write(hid_t dataset, hid_t selection, const Values& values, hid_t transfer) {
    const Id memory = space_of({values.size()});
    require_spanio(selection,
                   [&] { return H5Dwrite(dataset, H5T_NATIVE_INT, memory, selection, transfer, values.data()); });
}

Values read(hid_t dataset, hid_t selection, hid_t transfer) {
    Values values = selection == H5S_ALL ? room_for(Id{H5Dget_space(dataset)}) : room_for(selection);
    const Id memory = space_of({values.size()});
    const auto call = [&] { return H5Dread(dataset, H5T_NATIVE_INT, memory, selection, transfer, values.data()); };
    // HDF5 itself makes a read with a transform, and may find all of it in its chunk cache.
    if (transfer != H5P_DEFAULT && H5Pget_data_transform(transfer, nullptr, 0) > 0)
        ok(call());
    else
        require_spanio(selection, call);
    return values;
}

Share::Share(hid_t dataset, int player, int players) : dataset{dataset} {
    const Id space = H5Dget_space(dataset);
    Dims dims(ok(H5Sget_simple_extent_ndims(space)));
    ok(H5Sget_simple_extent_dims(space, dims.data(), nullptr));
    indices = indices_where(product(dims), [&](hsize_t at) { return at % dims.back() % players == hsize_t(player); });

    Dims start(dims.size(), 0);
    Dims stride(dims.size(), 1);
    Dims count = dims;
    start.back() = player;
    stride.back() = players;
    count.back() = (dims.back() + players - 1 - player) / players;
    selection = slab(dims, start, count, stride);
}

herr_t Share::try_write(int first, hid_t transfer) const {
    return H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, selection, transfer, values_at(indices, first).data());
}

herr_t Share::try_read(Values& values, hid_t transfer) const {
    values.assign(indices.size(), -99);
    return H5Dread(dataset, H5T_NATIVE_INT, H5S_BLOCK, selection, transfer, values.data());
}

void Share::write(int first, hid_t transfer) const {
    test::write(dataset, selection, values_at(indices, first), transfer);
}

testing::AssertionResult Share::holds(int first, hid_t transfer) const {
    const Values values = read(dataset, selection, transfer);
    if (values == values_at(indices, first)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "from " << first << " on, it holds " << testing::PrintToString(values);
}

void Hdf5Test::SetUp() {
    ok(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr));
    if (rank() == 0) std::remove(path);  // emptying a file takes longer
    barrier();
}

void Hdf5Test::TearDown() { EXPECT_EQ(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET), 0); }

}  // namespace spanio::test
