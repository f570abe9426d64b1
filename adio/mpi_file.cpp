#include "adio/mpi_file.hpp"

#include <cerrno>
#include <system_error>

namespace spanio::adio {
namespace {

void check_mpi_io(const char* what, FunctionRef<int()> call) { check_mpi(call_mpi_io(what, call), what); }

}  // namespace

int call_mpi_io(const char* what, FunctionRef<int()> call) {
    errno = 0;
    const int result = call();
    // Open MPI's description leaves out the cause, and MPICH's buries it.
    for (const int cause : {EIO, ENOSPC, EDQUOT, EFBIG, ESTALE})
        if (result != MPI_SUCCESS && errno == cause)
            throw Error{std::string{what} + ": " + std::generic_category().message(cause)};
    return result;
}

int bytes_moved(const MPI_Status& status) {
    int moved = 0;
    check_mpi(MPI_Get_count(&status, MPI_BYTE, &moved), "MPI_Get_count");
    return moved;
}

MpiFile::MpiFile(MPI_Comm comm, const std::string& path, int access, MPI_Info info) {
    int ranks = 0;
    check_mpi(MPI_Comm_size(comm, &ranks), "MPI_Comm_size");
    alone_ = ranks == 1;
    int status = MPI_File_open(comm, path.c_str(), access, info, &file_);
    // ROMIO hands rank 0's code to all, but MPICH can describe a code only where it was made.
    int rank = 0;
    if (status != MPI_SUCCESS && MPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank != 0)
        MPI_Error_class(status, &status);
    check_mpi(status, "MPI_File_open");
}

MpiFile& MpiFile::operator=(MpiFile from) noexcept {
    std::swap(file_, from.file_);
    std::swap(alone_, from.alone_);
    return *this;
}

MpiFile::~MpiFile() {
    if (*this && alone_ && mpi_is_running()) MPI_File_close(&file_);
}

Info MpiFile::hints() const {
    Info info;
    check_mpi(MPI_File_get_info(file_, info.out()), "MPI_File_get_info");
    return info;
}

void MpiFile::sync() {
    check_mpi_io("MPI_File_sync", [&] { return MPI_File_sync(file_); });
}

void MpiFile::resize(Bytes size) {
    check_mpi_io("MPI_File_set_size", [&] { return MPI_File_set_size(file_, size); });
}

void MpiFile::close() {
    if (!*this) return;
    MPI_File closing = std::exchange(file_, MPI_FILE_NULL);
    check_mpi_io("MPI_File_close", [&] { return MPI_File_close(&closing); });
}

}  // namespace spanio::adio
