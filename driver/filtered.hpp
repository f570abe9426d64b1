#pragma once

#include "driver/mapping.hpp"

namespace spanio::driver {

/// Reads or writes a dataset with filters. A collective call brings each chunk to one owner, who decodes and encodes
/// it for all. An independent call must be a read.
void transfer_filtered(const Call& call, const Mapping& mapping);

/// Collective. Precedes a write that is left to HDF5, which would keep the chunks' old content in its cache.
void evict_touched_chunks(const adio::Comm& comm, const Mapping& mapping);

}  // namespace spanio::driver
