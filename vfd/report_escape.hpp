#pragma once

#include <string>
#include <string_view>

/// Names in a file are any bytes, and the report has to be text.
namespace spanio::vfd {

/// Valid UTF-8 that cannot steer a terminal: control characters and invalid bytes become \xNN, and backslashes double.
std::string printable(std::string_view bytes);

/// A JSON string with its quotes. An invalid byte becomes the four characters \xNN, as JSON cannot hold one.
std::string json_string(std::string_view bytes);

}  // namespace spanio::vfd
