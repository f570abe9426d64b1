// Times a strided restart from tiles: each rank reading the master file with HDF5's serial driver, against one
// collective read under spanio. Both open and close the master, and all values are checked.
//
//     mpiexec -n RANKS restart [DIRECTORY [MIB [REPEATS]]]

#include <spanio.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

namespace {

using Shape = std::vector<hsize_t>;
namespace fs = std::filesystem;

constexpr int tiles = 8;
int rank = 0;
int ranks = 1;

struct Case {
    const char* name;
    int axes;
    /// Of the last axis, which is dealt out in blocks.
    hsize_t block;
    bool chunked;
};

hid_t ok(hid_t result) {
    if (result < 0) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return result;
}

class Id {
public:
    Id(hid_t owned) : id_{ok(owned)} {}  // NOLINT(google-explicit-constructor): it stands for the identifier
    ~Id() { H5Idec_ref(id_); }
    Id(const Id&) = delete;
    Id& operator=(const Id&) = delete;
    operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

private:
    hid_t id_;
};

hid_t space_of(const Shape& dims) { return H5Screate_simple(static_cast<int>(dims.size()), dims.data(), nullptr); }

hid_t serial_access() {
    const hid_t access = ok(H5Pcreate(H5P_FILE_ACCESS));
    ok(H5Pset_vol(access, H5VL_NATIVE, nullptr));
    return access;
}

/// Each element holds its own index.
std::vector<double> values_in(hid_t space) {
    std::vector<double> values;
    const hid_t runs = ok(H5Ssel_iter_create(space, 1, 0));
    hsize_t first = 0;
    std::size_t length = 0;
    std::size_t count = 0;
    std::size_t elements = 0;
    while (ok(H5Ssel_iter_get_seq_list(runs, 1, SIZE_MAX, &count, &elements, &first, &length)) == 0 && count > 0)
        for (hsize_t index = first; index < first + length; ++index) values.push_back(static_cast<double>(index));
    H5Ssel_iter_close(runs);
    return values;
}

void write_checkpoint(const fs::path& directory, const Shape& dims, bool chunked) {
    Shape size = dims;
    for (int halves = 1, axis = 0; halves < tiles; halves *= 2) size[axis++ % dims.size()] /= 2;
    const Id field = space_of(dims);
    const Id tile = space_of(size);
    const Id serial = serial_access();
    const Id stored = H5Pcreate(H5P_DATASET_CREATE);
    Shape chunk = size;
    for (hsize_t& length : chunk) length = (length + 1) / 2;
    if (chunked) ok(H5Pset_chunk(stored, static_cast<int>(chunk.size()), chunk.data()));

    const Id stitched = H5Pcreate(H5P_DATASET_CREATE);
    for (int number = 0; number < tiles; ++number) {
        Shape start;
        for (hsize_t axis = 0, rest = number; axis < dims.size(); rest /= dims[axis] / size[axis], ++axis)
            start.push_back(rest % (dims[axis] / size[axis]) * size[axis]);
        ok(H5Sselect_hyperslab(field, H5S_SELECT_SET, start.data(), nullptr, size.data(), nullptr));
        const std::string name = "tile-" + std::to_string(number) + ".h5";
        ok(H5Pset_virtual(stitched, field, name.c_str(), "field", tile));
        const Id file = H5Fcreate((directory / name).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, serial);
        const Id data = H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, tile, H5P_DEFAULT, stored, H5P_DEFAULT);
        ok(H5Dwrite(data, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values_in(field).data()));
    }
    const Id master = H5Fcreate((directory / "master.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, serial);
    ok(H5Dclose(H5Dcreate2(master, "field", H5T_NATIVE_DOUBLE, field, H5P_DEFAULT, stitched, H5P_DEFAULT)));
}

/// The slowest rank's time, at best.
double time_restart(const fs::path& master, hid_t access, hid_t transfer, hid_t memory, hid_t mine, int repeats) {
    const std::vector<double> expected = values_in(mine);
    double best = INFINITY;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        std::vector<double> values(expected.size(), -1);
        MPI_Barrier(MPI_COMM_WORLD);
        double seconds = -MPI_Wtime();
        {
            const Id file = H5Fopen(master.c_str(), H5F_ACC_RDONLY, access);
            const Id data = H5Dopen2(file, "field", H5P_DEFAULT);
            ok(H5Dread(data, H5T_NATIVE_DOUBLE, memory, mine, transfer, values.data()));
        }
        seconds += MPI_Wtime();
        if (values != expected) std::fputs("restart: wrong values\n", stderr);
        ok(values == expected ? 0 : -1);
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        best = std::min(best, seconds);
    }
    return best;
}

void compare(const Case& shape, const fs::path& directory, double mib, int repeats) {
    const hsize_t round = shape.block * ranks;
    const hsize_t step = std::lcm<hsize_t>(tiles, round);
    const double side = std::pow(mib * (1 << 20) / sizeof(double), 1.0 / shape.axes);
    const Shape dims(shape.axes, step * std::max(std::llround(side / static_cast<double>(step)), 1LL));
    if (rank == 0) write_checkpoint(directory, dims, shape.chunked);

    Shape start(shape.axes, 0);
    Shape stride = dims;
    Shape count(shape.axes, 1);
    Shape block = dims;
    start.back() = shape.block * rank;
    stride.back() = round;
    count.back() = dims.back() / round;
    block.back() = shape.block;
    const Id mine = space_of(dims);
    ok(H5Sselect_hyperslab(mine, H5S_SELECT_SET, start.data(), stride.data(), count.data(), block.data()));
    Shape local = dims;
    local.back() /= ranks;
    const Id memory = space_of(local);

    const Id parallel = H5Pcreate(H5P_FILE_ACCESS);
    const Id together = H5Pcreate(H5P_DATASET_XFER);
    ok(H5Pset_fapl_spanio(parallel, MPI_COMM_WORLD, MPI_INFO_NULL));
    ok(H5Pset_dxpl_mpio(together, H5FD_MPIO_COLLECTIVE));
    const fs::path master = directory / "master.h5";
    const double serial = time_restart(master, Id{serial_access()}, H5P_DEFAULT, memory, mine, repeats);
    const double spanio = time_restart(master, parallel, together, memory, mine, repeats);
    if (rank == 0) std::printf("%-26s %9.1f %9.1f %7.1fx\n", shape.name, 1e3 * serial, 1e3 * spanio, serial / spanio);
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const double mib = argc > 2 ? std::strtod(argv[2], nullptr) : 128;
    const auto repeats = static_cast<int>(argc > 3 ? std::strtol(argv[3], nullptr, 10) : 3);
    std::string directory = fs::path{argc > 1 ? argv[1] : "."} / "spanio-restart-XXXXXX";
    if (rank == 0 && (!(mib > 0) || repeats < 1 || mkdtemp(directory.data()) == nullptr)) {
        std::fputs("Usage: restart [DIRECTORY [MIB [REPEATS]]], with a directory that can be written\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    MPI_Bcast(directory.data(), static_cast<int>(directory.size()), MPI_CHAR, 0, MPI_COMM_WORLD);

    if (rank == 0) std::printf("%-26s %9s %9s %8s\n", "restart", "serial ms", "spanio ms", "speed-up");
    for (const Case& shape : {Case{"1-D, cyclic", 1, 1, false},
                              {"2-D, cyclic", 2, 1, false},
                              {"3-D, cyclic", 3, 1, false},
                              {"3-D, cyclic, chunked", 3, 1, true},
                              {"2-D, blocks of 8", 2, 8, false},
                              {"3-D, blocks of 8, chunked", 3, 8, true}})
        compare(shape, directory, mib, repeats);
    if (rank == 0) fs::remove_all(directory);
    MPI_Finalize();
}
