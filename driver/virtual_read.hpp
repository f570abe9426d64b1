#pragma once

#include "driver/mapping.hpp"
#include "driver/virtual_source.hpp"

namespace spanio::driver {

/// Local, even in a collective call. Reads a virtual dataset from those of its sources that hold selected elements,
/// and throws for a write.
void transfer_virtual(const Call& call, Access access, SourceFiles& files);

}  // namespace spanio::driver
