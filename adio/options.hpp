#pragma once

#include <optional>

#include "adio/extent.hpp"

namespace spanio::adio {

enum class Route {
    direct,     ///< each rank moves its own bytes
    two_phase,  ///< ranks merge their bytes, and aggregators move whole windows
    view,       ///< MPI-IO moves the bytes, described by datatypes
};

enum class Backend { posix, mpiio };

/// The largest `Options::buffer_size`.
inline constexpr Bytes max_buffer_size = 256 * mib;

/// Overrides for one file; what is left out follows the file system and the MPI-IO hints. All ranks give the same.
struct Options {
    std::optional<Route> route{};
    std::optional<Backend> backend{};
    /// The size of a window, the unit in which bytes are staged and exchanged.
    std::optional<Bytes> buffer_size{};
    std::optional<int> aggregators{};
    /// Off, each rank acts as a node of its own.
    bool shared_memory = true;
};

}  // namespace spanio::adio
