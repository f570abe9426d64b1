#include "adio/mpi_storage.hpp"

#include <cerrno>

#include "adio/mpi_file.hpp"

namespace spanio::adio {

void MpiStorage::move(Direction direction, Extent extent, std::byte* data) {
    const bool writing = direction == Direction::write;
    const char* name = writing ? "MPI_File_write_at" : "MPI_File_read_at";
    Bytes known_size = 0;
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
        if (moved > 0) {
            extent.begin += moved;
            data += moved;
        } else if (writing || extent.begin < known_size) {  // some MPI libraries report a failure only by a short count
            throw Error{"MPI-IO moved nothing at byte " + std::to_string(extent.begin)};
        } else if (known_size = size(); known_size <= extent.begin) {  // unless another rank has just extended the file
            std::fill_n(data, extent.size(), std::byte{0});
            return;
        }
    }
}

Bytes MpiStorage::size() {
    MPI_Offset size = 0;
    check_mpi(MPI_File_get_size(file_, &size), "MPI_File_get_size");
    return size;
}

}  // namespace spanio::adio
