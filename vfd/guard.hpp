#pragma once

#include <source_location>

#include "adio/comm.hpp"
#include "driver/hdf5.hpp"

namespace spanio::vfd {

/// Puts the cause of `failure` on HDF5's error stack.
void push_error(const adio::Failure& failure, const std::source_location& at) noexcept;

/// The body of a C entry point: what it throws becomes a negative result, and an entry on HDF5's error stack. The
/// entry is made after unwinding, since most HDF5 calls, those in destructors too, clear the stack.
herr_t guarded(std::invocable auto body, std::source_location at = std::source_location::current()) noexcept {
    adio::Failure failure;
    failure.attempt(body);
    if (failure) push_error(failure, at);
    return failure ? -1 : 0;
}

/// Hands the error stack to the program's handler, which prints it by default.
void announce_error() noexcept;

/// The body of a call that a program makes directly. Like HDF5's own, it starts a new error stack and announces it
/// once.
herr_t public_call(std::invocable auto body, std::source_location at = std::source_location::current()) noexcept {
    H5Eclear2(H5E_DEFAULT);
    const herr_t status = guarded(
        [&] {
            const driver::QuietErrors quiet;
            body();
        },
        at);
    if (status < 0) announce_error();
    return status;
}

/// Keeps what is on HDF5's error stack across calls that would clear it.
class KeptErrors {
public:
    KeptErrors() noexcept : stack_{H5Eget_current_stack()} {}
    ~KeptErrors() { H5Eset_current_stack(stack_); }
    KeptErrors(const KeptErrors&) = delete;
    KeptErrors& operator=(const KeptErrors&) = delete;

private:
    hid_t stack_;
};

}  // namespace spanio::vfd
