#include "adio/mpi_file.hpp"

namespace spanio::adio {

MpiFile::MpiFile(MPI_Comm comm, const std::string& path, int access, MPI_Info info) {
    int ranks = 0;
    check_mpi(MPI_Comm_size(comm, &ranks), "MPI_Comm_size");
    alone_ = ranks == 1;
    check_mpi(MPI_File_open(comm, path.c_str(), access, info, &file_), "MPI_File_open");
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

void MpiFile::close() {
    if (!*this) return;
    MPI_File closing = std::exchange(file_, MPI_FILE_NULL);
    check_mpi(MPI_File_close(&closing), "MPI_File_close");
}

}  // namespace spanio::adio
