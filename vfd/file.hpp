#pragma once

#include <atomic>
#include <filesystem>

#include "adio/file.hpp"
#include "driver/hdf5.hpp"
#include "vfd/settings.hpp"

namespace spanio::vfd {

class Report;

/// The raw-data transfers that spanio has made in this process.
extern std::atomic<unsigned long long> transfer_count;

/// An access list's communicator, or the world's if it has none, and its hints. Making one is collective.
struct MpiAccess {
    explicit MpiAccess(hid_t access_list);

    adio::Comm comm;
    adio::Info hints;
};

/// A file that is open on spanio's driver.
class File {
public:
    /// What HDF5 holds. It takes the start for mpio's own struct when it sets or gets atomic mode.
    struct Handle {
        H5FD_t common;
        MPI_File mpi_file;
        File* file;
    };
    static File& of(const H5FD_t* handle) { return *reinterpret_cast<const Handle*>(handle)->file; }
    /// By HDF5's number for it; null for a file on another driver.
    static File* find(unsigned long number) noexcept;
    static bool any_is_open() noexcept;

    /// Collective.
    File(const char* name, unsigned flags, hid_t access_list);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    Handle& handle() { return handle_; }
    adio::File& io() { return *io_; }
    /// From the working directory at the time of opening.
    const std::filesystem::path& absolute_path() const { return absolute_path_; }
    const Settings& settings() const { return settings_; }
    /// Null while the report is off.
    Report* report() { return report_.get(); }

    haddr_t end_of_allocation = 0;
    /// As of the last open or truncation, which is all that every rank knows.
    haddr_t end_of_file() const { return end_of_file_; }

    /// All three are collective.
    void truncate();
    void flush();
    void close();

    /// Runs `step`, and adds the operation, the file and the rank to what it throws.
    void doing(const char* operation, adio::FunctionRef<void()> step);
    /// For a write of metadata. HDF5 cannot repeat one, and would leave the other ranks waiting if it failed on one
    /// alone. So a failure is kept, and every later flush and the close report it on all ranks.
    void keeping_failure(adio::FunctionRef<void()> step) noexcept { lost_metadata_.attempt_anyway(step); }

private:
    Handle handle_{};
    std::filesystem::path absolute_path_;
    Settings settings_;
    std::unique_ptr<Report> report_;
    std::optional<adio::File> io_;
    haddr_t end_of_file_ = 0;
    std::optional<haddr_t> truncated_to_;
    adio::Failure lost_metadata_;
    File* next_open_ = nullptr;
};

/// Throws the failure of `step` again, with what was being done to which file.
void doing(const char* operation, const char* path, int rank, adio::FunctionRef<void()> step);

}  // namespace spanio::vfd
