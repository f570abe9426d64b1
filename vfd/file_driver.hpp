#pragma once

#include <hdf5.h>

namespace spanio::vfd {

/// Identifies both the driver and the connector. It lies in the range that HDF5 leaves to unregistered plugins.
inline constexpr int plugin_value = 467;
inline constexpr const char* plugin_name = "spanio";

/// The replacement for HDF5's mpio driver.
const H5FD_class_t& driver_class();

/// Registers the class if need be. The id stays the library's.
hid_t driver_id();

}  // namespace spanio::vfd
