#pragma once

#include <hdf5.h>

#include <utility>

#include "adio/extent.hpp"

namespace spanio::driver {

using adio::Bytes;
using adio::Count;
using adio::Direction;
using adio::Error;

/// Throws the deepest cause on HDF5's error stack.
[[noreturn]] void throw_hdf5_error(const char* call);

/// Passes on the result of an HDF5 call that did not fail.
template <class Result>
Result checked(Result result, const char* call) {
    if (result < 0) throw_hdf5_error(call);
    return result;
}

/// Owns one reference to an HDF5 identifier.
class Id {
public:
    Id() = default;
    /// Takes the result of `call`, and throws if that failed.
    Id(hid_t owned, const char* call) : id_{checked(owned, call)} {}
    /// Takes a reference of its own.
    static Id shared(hid_t id) { return {H5Iinc_ref(id) < 0 ? H5I_INVALID_HID : id, "H5Iinc_ref"}; }
    Id(Id&& from) noexcept : id_{from.release()} {}
    Id& operator=(Id from) noexcept {
        std::swap(id_, from.id_);
        return *this;
    }
    ~Id() {
        if (*this) H5Idec_ref(id_);
    }

    explicit operator bool() const noexcept { return id_ != H5I_INVALID_HID; }
    hid_t get() const noexcept { return id_; }
    hid_t release() noexcept { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_ = H5I_INVALID_HID;
};

/// A transfer list like `given`, but for this rank alone.
Id independent_copy(hid_t given);

/// What HDF5 calls when a call of the program's fails.
struct ErrorHandler {
    H5E_auto2_t print = nullptr;
    void* stream = nullptr;
};

/// Gives none for a handler that was set through HDF5's first error interface, as that cannot be read back.
ErrorHandler error_handler() noexcept;

/// Keeps HDF5 from printing the failures of spanio's own calls; they reach the user as the cause of the outer call.
class QuietErrors {
public:
    QuietErrors() noexcept;
    ~QuietErrors();
    QuietErrors(const QuietErrors&) = delete;
    QuietErrors& operator=(const QuietErrors&) = delete;

private:
    ErrorHandler handler_ = error_handler();
};

}  // namespace spanio::driver
