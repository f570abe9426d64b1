#pragma once

#include "vfd/file.hpp"

/// The three forms in which HDF5 hands reads and writes to a file driver.
namespace spanio::vfd {

void transfer_scalar(File& file, adio::Direction direction, H5FD_mem_t type, haddr_t address, std::size_t size,
                     const void* data);

struct Vectors {
    std::size_t count;
    const H5FD_mem_t* types;
    const haddr_t* addresses;
    const std::size_t* sizes;
    const void* const* buffers;
};
void transfer_vectors(File& file, adio::Direction direction, const Vectors& vectors);

struct Selections {
    std::size_t count;
    const hid_t* memory_spaces;
    const hid_t* file_spaces;
    const haddr_t* addresses;
    const std::size_t* element_sizes;
    const void* const* buffers;
};
void transfer_selections(File& file, adio::Direction direction, const Selections& selections);

}  // namespace spanio::vfd
