#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace spanio::launcher {

/// The HDF5 and MPI that a program is linked with.
struct Linkage {
    /// Empty if HDF5 is linked statically.
    std::string hdf5_library;
    std::filesystem::path hdf5_path;
    std::string hdf5_version;
    bool parallel = false;
    std::string mpi_library;
};

/// The file that a shell would run for `name`, or else the file of that name here.
std::filesystem::path find_program(const std::string& name);

/// Examines a program or shared library without running it; nothing if it has no HDF5. Throws if it could not start.
std::optional<Linkage> examine(const std::filesystem::path& program);

}  // namespace spanio::launcher
