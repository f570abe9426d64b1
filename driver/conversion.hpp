#pragma once

#include "adio/buffer.hpp"
#include "driver/hdf5.hpp"

namespace spanio::driver {

/// HDF5's conversion between two self-contained types that differ, with the exception callback of the transfer list.
/// It borrows all three ids. Throws if there is no such conversion.
std::unique_ptr<adio::Conversion> make_conversion(Direction direction, hid_t memory_type, hid_t file_type,
                                                  hid_t transfer_list);

}  // namespace spanio::driver
