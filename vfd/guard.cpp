#include "vfd/guard.hpp"

#include <cstring>

namespace spanio::vfd {

void push_error(const adio::Failure& failure, const std::source_location& at) noexcept {
    // The variables, as the macros of the same names call H5open, which clears the stack.
    H5Epush2(H5E_DEFAULT, basename(at.file_name()), "spanio", at.line(), H5E_ERR_CLS_g, H5E_VFL_g, H5E_CANTOPERATE_g,
             "%s", failure.cause());
}

void announce_error() noexcept {
    if (const driver::ErrorHandler handler = driver::error_handler(); handler.print != nullptr)
        handler.print(H5E_DEFAULT, handler.stream);
}

}  // namespace spanio::vfd
