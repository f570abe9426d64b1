// What the HDF5 tests share. A call that should not fail throws, with HDF5's error stack as the message.

#pragma once

#include <gtest/gtest.h>
#include <spanio.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace spanio::test {

using Dims = std::vector<hsize_t>;
/// Elements by their place in row-major order.
using Indices = std::vector<hsize_t>;
using Values = std::vector<int>;
/// MPI info keys with their values.
using Settings = std::vector<std::pair<std::string, std::string>>;

int rank();
int ranks();
bool is_last_rank();
void barrier();
/// Collective.
long long sum_over_ranks(long long mine);

std::string error_stack();
/// Passes on the result of an HDF5 call that did not fail.
hid_t ok(hid_t result, const char* file = __builtin_FILE(), int line = __builtin_LINE());
/// The call failed, and HDF5's error stack holds all of `words`.
testing::AssertionResult fails_with(hid_t result, const std::vector<std::string>& words);

/// Owns the identifier that an HDF5 call returned.
class Id {
public:
    Id() = default;
    Id(hid_t owned, const char* file = __builtin_FILE(), int line = __builtin_LINE()) : id_{ok(owned, file, line)} {}
    Id(Id&& from) noexcept : id_{from.release()} {}
    Id& operator=(Id from) noexcept;
    ~Id();

    operator hid_t() const { return id_; }
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_ = H5I_INVALID_HID;
};

// Files

inline constexpr const char* path = "test.h5";

/// As any MPI program makes it, with `H5Pset_fapl_mpio`.
Id parallel_access(const Settings& settings = {}, MPI_Comm comm = MPI_COMM_WORLD);
/// spanio's file driver under HDF5's native connector.
Id driver_access(const Settings& settings = {});
/// HDF5's serial driver and native connector.
Id serial_access();
/// One for each route and back end, with buffers so small that a transfer takes many rounds.
std::vector<Settings> every_route();

Id create_file(hid_t access = parallel_access(), const char* name = path);
Id open_file(unsigned flags, hid_t access = parallel_access(), const char* name = path);
/// Collective. Rank 0 alone makes the file, with the serial driver.
void create_serially(const std::function<void(hid_t file)>& fill, hid_t access = serial_access(),
                     hid_t creation = H5P_DEFAULT);
/// Collective. A whole dataset, as the serial driver reads it.
Values read_serially(const char* dataset = "data", const char* name = path);

// Datasets

Id contiguous();
Id chunked(const Dims& chunk);
Id deflated(const Dims& chunk);
Id filled(Id creation, int value);
Id create_dataset(hid_t file, hid_t space, hid_t creation = H5P_DEFAULT, const char* name = "data",
                  hid_t type = H5T_NATIVE_INT);
Id open_dataset(hid_t file, const char* name = "data");

// Selections

hsize_t product(const Dims& dims);
Dims coordinates(const Dims& dims, hsize_t index);
Indices indices_where(hsize_t size, const std::function<bool(hsize_t)>& wanted);

Id space_of(const Dims& dims, const Dims& max_dims = {});
Id slab(const Dims& dims, const Dims& start, const Dims& count, const Dims& stride = {}, const Dims& block = {});
/// A union of runs. `indices` ascend.
Id union_of(const Dims& dims, const Indices& indices);
Id points_of(const Dims& dims, const Indices& indices);

// Transfers

Id transfer_list(H5FD_mpio_xfer_t mode);
inline Id collective() { return transfer_list(H5FD_MPIO_COLLECTIVE); }
inline Id independent() { return transfer_list(H5FD_MPIO_INDEPENDENT); }
inline constexpr std::initializer_list<H5FD_mpio_xfer_t> both_modes{H5FD_MPIO_COLLECTIVE, H5FD_MPIO_INDEPENDENT};

/// Tests give the element at index i the value `first` + i.
Values values_at(const Indices& indices, int first = 0);
Values counting(hsize_t size, int first = 0);

/// From and to packed memory. They throw unless spanio made the transfer.
void write(hid_t dataset, hid_t selection, const Values& values, hid_t transfer = collective());
Values read(hid_t dataset, hid_t selection, hid_t transfer = collective());

/// What falls to one rank when the last axis of a dataset is dealt out element by element.
struct Share {
    explicit Share(hid_t dataset, int player = rank(), int players = ranks());

    /// Leave the error stack as the transfer did.
    herr_t try_write(int first, hid_t transfer) const;
    herr_t try_read(Values& values, hid_t transfer) const;

    void write(int first = 0, hid_t transfer = collective()) const;
    testing::AssertionResult holds(int first = 0, hid_t transfer = collective()) const;

    hid_t dataset;
    Indices indices;
    Id selection;
};

/// The fixture: HDF5 prints no errors, and a test leaves no file open.
class Hdf5Test : public testing::Test {
    void SetUp() override;
    void TearDown() override;
};

}  // namespace spanio::test
