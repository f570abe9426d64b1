#pragma once

#include "driver/virtual_dataset.hpp"
#include "vfd/file.hpp"

/// The connector's part in datasets.
namespace spanio::vfd {

/// The arguments of a connector's read or write, with an entry for each of `count` datasets.
struct DatasetCall {
    adio::Direction direction;
    std::size_t count;
    void** datasets;
    hid_t* memory_types;
    hid_t* memory_spaces;
    hid_t* file_spaces;
    hid_t transfer_list;
    const void** buffers;
};

/// Makes the transfer, or has the native connector make it.
herr_t transfer_datasets(const DatasetCall& call) noexcept;

/// Collective. Runs the native connector's `set_extent`, and keeps the chunks at the edge from harm.
herr_t resize_dataset(void* dataset, const hsize_t* dims, adio::FunctionRef<herr_t()> set_extent) noexcept;

/// Runs `step` if `dataset` is a virtual one in a file of spanio's, and the program made the call.
herr_t if_virtual(void* dataset, adio::FunctionRef<void(driver::VirtualDataset&, hid_t id)> step) noexcept;

/// Describes a dataset that has just been opened. That takes all ranks if it is virtual, or if the file reads its
/// metadata collectively, and only now are they sure to be together.
void note_open_dataset(void* dataset) noexcept;
void forget_dataset(void* dataset) noexcept;

}  // namespace spanio::vfd
