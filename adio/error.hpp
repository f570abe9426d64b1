#pragma once

#include <stdexcept>

namespace spanio::adio {

/// Every failure that spanio detects. The message names the cause and is fit to show to a user.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace spanio::adio
