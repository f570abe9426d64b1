#pragma once

#include <hdf5.h>

namespace spanio::vfd {

/// The native connector with a few entries replaced. It puts spanio's driver in the place of mpio, unseen by the
/// program, and takes dataset reads and writes before HDF5's element loop does.
const H5VL_class_t& connector_class();

}  // namespace spanio::vfd
