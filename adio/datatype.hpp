#pragma once

#include "adio/comm.hpp"
#include "adio/layout.hpp"

namespace spanio::adio {

/// The bytes of `count` items of `type`, in order. Regular types stay compact.
Layout to_layout(MPI_Datatype type, Count count = 1);

/// A committed type of bytes that has the runs of `layout`, in the order of its walk.
Datatype to_datatype(const Layout& layout);

}  // namespace spanio::adio
