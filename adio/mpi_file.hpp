#pragma once

#include <string>

#include "adio/comm.hpp"

namespace spanio::adio {

/// An MPI-IO handle. Closing is collective, so the destructor does it only where this rank is alone.
class MpiFile {
public:
    MpiFile() = default;
    /// Collective. Throws what this rank saw; the caller makes the ranks agree.
    MpiFile(MPI_Comm comm, const std::string& path, int access, MPI_Info info);
    MpiFile(MpiFile&& from) noexcept : file_{std::exchange(from.file_, MPI_FILE_NULL)}, alone_{from.alone_} {}
    MpiFile& operator=(MpiFile from) noexcept;
    ~MpiFile();

    explicit operator bool() const { return file_ != MPI_FILE_NULL; }
    MPI_File get() const { return file_; }
    Info hints() const;

    /// Collective.
    void close();

private:
    MPI_File file_ = MPI_FILE_NULL;
    bool alone_ = false;
};

}  // namespace spanio::adio
