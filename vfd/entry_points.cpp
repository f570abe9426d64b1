#include <spanio.h>

#include "vfd/connector.hpp"
#include "vfd/file.hpp"
#include "vfd/file_driver.hpp"
#include "vfd/guard.hpp"

using spanio::driver::checked;
using spanio::driver::Id;
using spanio::vfd::guarded;

herr_t H5Pset_fapl_spanio(hid_t fapl, MPI_Comm comm, MPI_Info info) {
    if (H5Pset_fapl_mpio(fapl, comm, info) < 0) return -1;
    return guarded([&] {
        hid_t current = H5I_INVALID_HID;
        const Id chosen{H5Pget_vol_id(fapl, &current) < 0 ? H5I_INVALID_HID : current, "H5Pget_vol_id"};
        const Id ours{H5VLregister_connector(&spanio::vfd::connector_class(), H5P_DEFAULT), "H5VLregister_connector"};
        const auto is_chosen = [&](hid_t connector) {
            int difference = 0;
            checked(H5VLcmp_connector_cls(&difference, chosen.get(), connector), "H5VLcmp_connector_cls");
            return difference == 0;
        };
        // Another connector stays, and gets spanio's file driver below it.
        if (is_chosen(H5VL_NATIVE) || is_chosen(ours.get()))
            checked(H5Pset_vol(fapl, ours.get(), nullptr), "H5Pset_vol");
        else
            checked(H5Pset_driver(fapl, spanio::vfd::driver_id(), nullptr), "H5Pset_driver");
    });
}

unsigned long long spanio_transfer_count() { return spanio::vfd::transfer_count; }

/// For the two plugins.
extern "C" const void* spanio_driver_class() { return &spanio::vfd::driver_class(); }

extern "C" const void* spanio_connector_class() {
    const void* connector = nullptr;
    guarded([&] { connector = &spanio::vfd::connector_class(); });
    return connector;
}
