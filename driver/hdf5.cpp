#include "driver/hdf5.hpp"

#include <string>

namespace spanio::driver {

void throw_hdf5_error(const char* call) {
    const char* cause = "unknown cause";
    const auto take_first = [](unsigned, const H5E_error2_t* error, void* found) {
        *static_cast<const char**>(found) = error->desc;
        return herr_t{H5_ITER_STOP};
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, static_cast<void*>(&cause));
    throw Error{std::string{call} + ": " + cause};
}

QuietErrors::QuietErrors() noexcept {
    // A handler that was set through HDF5's first error interface cannot be read back, so it stays.
    unsigned is_current = 0;
    if (H5Eauto_is_v2(H5E_DEFAULT, &is_current) >= 0 && is_current != 0) H5Eget_auto2(H5E_DEFAULT, &print_, &stream_);
    if (print_ != nullptr) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

QuietErrors::~QuietErrors() {
    if (print_ != nullptr) H5Eset_auto2(H5E_DEFAULT, print_, stream_);
}

}  // namespace spanio::driver
