#include "adio/mpi_storage.hpp"

#include <cerrno>

#include "adio/mpi_file.hpp"

namespace spanio::adio {

void MpiStorage::move(Direction direction, Extent extent, std::byte* data) {
    const bool writing = direction == Direction::write;
    const char* name = writing ? "MPI_File_write_at" : "MPI_File_read_at";
    while (!extent.empty()) {
        const auto count = static_cast<int>(std::min(extent.size(), max_call_size));
        MPI_Status status;
        const int result = call_mpi_io(name, [&] {
            return writing ? MPI_File_write_at(file_, extent.begin, data, count, MPI_BYTE, &status)
                           : MPI_File_read_at(file_, extent.begin, data, count, MPI_BYTE, &status);
        });
        if (result != MPI_SUCCESS && errno == EINTR) continue;
        check_mpi(result, name);
        const int moved = bytes_moved(status);
        if (moved <= 0) break;
        extent.begin += moved;
        data += moved;
    }
    if (extent.empty()) return;
    // Some MPI libraries report a failure only by a short count.
    if (writing || extent.begin < size()) throw Error{"MPI-IO moved nothing at byte " + std::to_string(extent.begin)};
    std::fill_n(data, extent.size(), std::byte{0});
}

Bytes MpiStorage::size() {
    MPI_Offset size = 0;
    check_mpi(MPI_File_get_size(file_, &size), "MPI_File_get_size");
    return size;
}

}  // namespace spanio::adio
