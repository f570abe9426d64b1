#pragma once

#include "driver/mapping.hpp"

namespace spanio::vfd {

/// Leaves in the transfer list what HDF5 would tell a program about the same transfer. The one exception is that a
/// conversion stays collective unless the list's own settings rule that out.
void record_outcome(const driver::Call& call, std::span<const driver::Access> accesses);

/// Recording takes longer than a tiny transfer, so the same outcome is not recorded twice in a row. This ends the row,
/// as HDF5 may change the list or give its id to another.
void forget_outcome() noexcept;

}  // namespace spanio::vfd
