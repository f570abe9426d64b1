#pragma once

#include <string>

#include "vfd/report_ledger.hpp"

/// The two forms of the report. Both end in a newline, and neither depends on the locale.
namespace spanio::vfd {

struct ReportedFile {
    std::string_view path;
    int ranks;
    std::string_view file_system;
    std::string_view backend;
    const Ledger& ledger;
};

/// Shows only the slowest rows.
std::string report_as_table(const ReportedFile& file);
/// One line.
std::string report_as_json(const ReportedFile& file);

}  // namespace spanio::vfd
