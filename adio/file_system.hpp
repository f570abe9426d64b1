#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spanio::adio {

/// What spanio has to know of a file system, from the most to the least that it can rely on.
enum class FileSystem {
    local,     ///< one page cache serves all ranks
    coherent,  ///< on a network, with clients that see each other's writes at once
    lustre,
    gpfs,
    cached,    ///< on a network, with client caches that may be stale: NFS and FUSE
    unknown,   ///< left to MPI-IO, and no gap is written back
    mpi_only,  ///< has no POSIX path
};

std::string_view describe(FileSystem kind);

/// The file system that holds `path`, which must exist.
FileSystem detect_file_system(const std::string& path);

/// A name as MPI-IO takes it, which may start with one of ROMIO's prefixes. Other colons belong to the path.
struct FileName {
    explicit FileName(const std::string& name);

    std::string path;
    std::string for_mpi;
    /// What the prefix claims.
    std::optional<FileSystem> kind;
};

}  // namespace spanio::adio
