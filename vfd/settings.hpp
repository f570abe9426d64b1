#pragma once

#include <mpi.h>

#include "adio/options.hpp"

namespace spanio::vfd {

enum class ReportFormat { off, table, json };

/// What a user can set for a file.
struct Settings {
    /// From the file's hints and from the environment, which wins. Throws at a value that is not allowed.
    static Settings read(MPI_Info info);
    /// Says on the standard error stream which names look like settings and are none, once for each.
    static void warn_of_unknown_names(MPI_Info info);

    adio::Options options;
    ReportFormat report = ReportFormat::off;
};

}  // namespace spanio::vfd
