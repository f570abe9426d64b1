#pragma once

#include <mpi.h>

#include "adio/function_ref.hpp"
#include "adio/storage.hpp"

namespace spanio::adio {

/// Makes an MPI-IO call that moves data. Throws if the file system failed it, and otherwise returns its result.
int call_mpi_io(const char* what, FunctionRef<int()> call);
int bytes_moved(const MPI_Status& status);

/// Contiguous calls on a borrowed MPI-IO handle that has its default view.
class MpiStorage final : public Storage {
public:
    explicit MpiStorage(MPI_File file) : file_{file} {}

    void move(Direction direction, Extent extent, std::byte* data) override;
    Bytes size() override;

private:
    MPI_File file_;
};

}  // namespace spanio::adio
