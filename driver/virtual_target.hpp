#pragma once

#include "driver/selection.hpp"

namespace spanio::driver {

/// The memory that a read of a virtual dataset goes to, with the two ways to it that need no file of spanio's.
struct Target {
    /// Gives the fill value of a dataset to the elements at the positions of `layout`, which has `unit` bytes for each.
    void fill(hid_t creation_list, const adio::Layout& layout, Bytes unit) const;
    /// Has HDF5 read the elements of a dataset of `dims`. In the layout, each is one byte.
    void read_through_hdf5(hid_t dataset, const Shape& dims, const adio::Layout& elements, hid_t transfer_list) const;

    const Selection& selection;
    hid_t type;
    void* data;
};

}  // namespace spanio::driver
