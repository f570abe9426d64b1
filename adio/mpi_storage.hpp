#pragma once

#include <mpi.h>

#include "adio/storage.hpp"

namespace spanio::adio {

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
