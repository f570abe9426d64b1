#pragma once

#include "driver/virtual_source.hpp"

namespace spanio::vfd {

/// Opens the sources of virtual datasets on spanio's driver, each rank by itself. The few that were used last stay
/// open, until they change or `close_source_files` is called.
driver::SourceFiles& source_files();

void close_source_files() noexcept;

}  // namespace spanio::vfd
