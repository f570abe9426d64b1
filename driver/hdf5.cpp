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

Id independent_copy(hid_t given) {
    Id copy{H5Pcopy(given == H5P_DEFAULT ? H5P_DATASET_XFER_DEFAULT : given), "H5Pcopy"};
    checked(H5Pset_dxpl_mpio(copy.get(), H5FD_MPIO_INDEPENDENT), "H5Pset_dxpl_mpio");
    return copy;
}

ErrorHandler error_handler() noexcept {
    ErrorHandler handler;
    unsigned is_current = 0;
    if (H5Eauto_is_v2(H5E_DEFAULT, &is_current) >= 0 && is_current != 0)
        H5Eget_auto2(H5E_DEFAULT, &handler.print, &handler.stream);
    return handler;
}

QuietErrors::QuietErrors() noexcept {
    if (handler_.print != nullptr) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

QuietErrors::~QuietErrors() {
    if (handler_.print != nullptr) H5Eset_auto2(H5E_DEFAULT, handler_.print, handler_.stream);
}

}  // namespace spanio::driver
