#pragma once

#include <string>

#include "adio/comm.hpp"
#include "adio/function_ref.hpp"

namespace spanio::adio {

/// Makes an MPI-IO call. Throws if the file system failed it, and otherwise returns its result.
int call_mpi_io(const char* what, FunctionRef<int()> call);
int bytes_moved(const MPI_Status& status);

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

    /// Collective. They too throw what this rank saw.
    void sync();
    void resize(Bytes size);
    void close();

private:
    MPI_File file_ = MPI_FILE_NULL;
    bool alone_ = false;
};

}  // namespace spanio::adio
