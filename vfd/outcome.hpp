#pragma once

#include "driver/mapping.hpp"

namespace spanio::vfd {

/// Leaves in the transfer list what HDF5 would tell a program about the same transfer. The one exception is that a
/// conversion stays collective unless the list's own settings rule that out.
void record_outcome(const driver::Call& call, std::span<const driver::Access> accesses);

}  // namespace spanio::vfd
