#pragma once

#include "driver/mapping.hpp"

namespace spanio::driver {

/// Reads or writes a dataset with filters. A collective call brings each chunk to one owner, who decodes and encodes
/// it for all. An independent call must be a read.
void transfer_filtered(const Call& call, const Mapping& mapping);

}  // namespace spanio::driver
