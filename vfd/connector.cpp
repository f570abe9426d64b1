#include "vfd/connector.hpp"

#include "driver/dataset.hpp"
#include "vfd/context.hpp"
#include "vfd/dataset_io.hpp"
#include "vfd/errand.hpp"
#include "vfd/file_driver.hpp"
#include "vfd/guard.hpp"
#include "vfd/native.hpp"
#include "vfd/virtual_files.hpp"

namespace spanio::vfd {
namespace {

using adio::Direction;
using driver::checked;
using driver::VirtualDataset;

/// Calls `open` while `access_list` names spanio's driver in place of mpio. A copy of the list would cost a copy of its
/// communicator.
void* with_driver(hid_t access_list, adio::FunctionRef<void*()> open) noexcept {
    bool swapped = false;
    const herr_t status = guarded([&] {
        if (!adio::mpi_is_running() || !context::is_available() || H5Pget_driver(access_list) != H5FD_MPIO) return;
        checked(H5Pset_driver(access_list, driver_id(), nullptr), "H5Pset_driver");
        swapped = true;
    });
    void* file = status >= 0 ? open() : nullptr;
    if (swapped) {
        const KeptErrors cause;
        H5Pset_driver(access_list, H5FD_MPIO, nullptr);
    }
    return file;
}

void* on_file_create(const char* name, unsigned flags, hid_t creation_list, hid_t access_list, hid_t transfer_list,
                     void** request) noexcept {
    return with_driver(access_list, [&] {
        return native().file_cls.create(name, flags, creation_list, access_list, transfer_list, request);
    });
}

void* on_file_open(const char* name, unsigned flags, hid_t access_list, hid_t transfer_list, void** request) noexcept {
    return with_driver(access_list,
                       [&] { return native().file_cls.open(name, flags, access_list, transfer_list, request); });
}

herr_t on_file_get(void* object, H5VL_file_get_args_t* query, hid_t transfer_list, void** request) noexcept {
    const herr_t status = native().file_cls.get(object, query, transfer_list, request);
    if (status < 0 || query->op_type != H5VL_FILE_GET_FAPL || file_of(object) == nullptr) return status;
    return guarded([&] { checked(H5Pset_driver(query->args.get_fapl.fapl_id, H5FD_MPIO, nullptr), "H5Pset_driver"); });
}

herr_t on_file_optional(void* object, H5VL_optional_args_t* call, hid_t transfer_list, void** request) noexcept {
    File* file = call->op_type == H5VL_NATIVE_FILE_SET_MPI_ATOMICITY ? file_of(object) : nullptr;
    if (file == nullptr) return native().file_cls.optional(object, call, transfer_list, request);
    const bool atomic = static_cast<H5VL_native_file_optional_args_t*>(call->args)->set_mpi_atomicity.flag;
    return guarded([&] { file->doing("setting atomic mode for", [&] { file->io().set_atomic(atomic); }); });
}

void* noted(void* dataset) noexcept {
    if (dataset != nullptr) note_open_dataset(dataset);
    return dataset;
}

/// Takes back a dataset that has just been created.
void discard(void* dataset, void* parent, H5I_type_t parent_type, const char* name, hid_t transfer_list) noexcept {
    native().dataset_cls.close(dataset, transfer_list, nullptr);
    H5VL_loc_params_t link{.obj_type = parent_type, .type = H5VL_OBJECT_BY_NAME, .loc_data{}};
    link.loc_data.loc_by_name = {name, H5P_LST_LINK_ACCESS_ID_g};
    H5VL_link_specific_args_t deletion{.op_type = H5VL_LINK_DELETE, .args{}};
    if (name != nullptr) native().link_cls.specific(parent, &link, &deletion, transfer_list, nullptr);
}

void* on_dataset_create(void* parent, const H5VL_loc_params_t* where, const char* name, hid_t link_list, hid_t type,
                        hid_t space, hid_t creation_list, hid_t access_list, hid_t transfer_list,
                        void** request) noexcept {
    Errand errand{Errand::Kind::filling};
    void* dataset = native().dataset_cls.create(parent, where, name, link_list, type, space, creation_list, access_list,
                                                transfer_list, request);
    File* file = dataset != nullptr ? file_of_dataset(dataset) : nullptr;
    const auto check_fill = [&] {
        if (creation_list == H5P_DATASET_CREATE_DEFAULT || !driver::is_filled_by_one_rank(creation_list)) return;
        file->io().comm().agree(errand.failure);
    };
    if (file == nullptr) return dataset;
    if (guarded([&] { file->doing("filling a new dataset of", check_fill); }) < 0) {
        discard(dataset, parent, where->obj_type, name, transfer_list);
        return nullptr;
    }
    if_virtual(noted(dataset), [&](VirtualDataset& made, hid_t) {
        if (made.is_unlimited()) made.set_extent(space);
    });
    return dataset;
}

void* on_dataset_open(void* parent, const H5VL_loc_params_t* where, const char* name, hid_t access_list,
                      hid_t transfer_list, void** request) noexcept {
    return noted(native().dataset_cls.open(parent, where, name, access_list, transfer_list, request));
}

void* on_object_open(void* parent, const H5VL_loc_params_t* where, H5I_type_t* type, hid_t transfer_list,
                     void** request) noexcept {
    void* object = native().object_cls.open(parent, where, type, transfer_list, request);
    return object != nullptr && *type == H5I_DATASET ? noted(object) : object;
}

template <Direction direction, class Data>
herr_t on_transfer(size_t count, void** datasets, hid_t* memory_types, hid_t* memory_spaces, hid_t* file_spaces,
                   hid_t transfer_list, Data* buffers, void** /*request*/) noexcept {
    return transfer_datasets({direction, count, datasets, memory_types, memory_spaces, file_spaces, transfer_list,
                              const_cast<const void**>(buffers)});
}

herr_t on_dataset_get(void* dataset, H5VL_dataset_get_args_t* query, hid_t transfer_list, void** request) noexcept {
    driver::Id space;
    const auto measure = [&](VirtualDataset& found, hid_t id) {
        if (!found.is_unlimited()) return;
        found.measure(id, source_files());
        space = found.space();
    };
    if (query->op_type == H5VL_DATASET_GET_SPACE && if_virtual(dataset, measure) < 0) return -1;
    if (!space) return native().dataset_cls.get(dataset, query, transfer_list, request);
    query->args.get_space.space_id = space.release();
    return 0;
}

herr_t on_dataset_specific(void* dataset, H5VL_dataset_specific_args_t* call, hid_t transfer_list,
                           void** request) noexcept {
    const auto forward = [&] { return native().dataset_cls.specific(dataset, call, transfer_list, request); };
    if (call->op_type == H5VL_DATASET_REFRESH) {
        // HDF5 puts a newly opened dataset under the same id.
        const hid_t id = call->args.refresh.dset_id;
        return forward() >= 0 && noted(H5VLobject(id)) != nullptr ? 0 : -1;
    }
    if (call->op_type != H5VL_DATASET_SET_EXTENT) return forward();
    const hsize_t* dims = call->args.set_extent.size;
    if (resize_dataset(dataset, dims, forward) < 0) return -1;
    return if_virtual(dataset, [&](VirtualDataset& resized, hid_t) { resized.set_dims(dims); });
}

herr_t on_dataset_close(void* dataset, hid_t transfer_list, void** request) noexcept {
    if (BorrowedDataset::is_being_returned()) return 0;
    forget_dataset(dataset);
    return native().dataset_cls.close(dataset, transfer_list, request);
}

}  // namespace

const H5VL_class_t& connector_class() {
    static const H5VL_class_t instance = [] {
        H5VL_class_t connector = native();
        connector.value = plugin_value;
        connector.name = plugin_name;
        connector.initialize = nullptr;
        connector.terminate = nullptr;
        connector.file_cls.create = on_file_create;
        connector.file_cls.open = on_file_open;
        connector.file_cls.get = on_file_get;
        connector.file_cls.optional = on_file_optional;
        connector.dataset_cls.create = on_dataset_create;
        connector.dataset_cls.open = on_dataset_open;
        connector.dataset_cls.read = on_transfer<Direction::read, void*>;
        connector.dataset_cls.write = on_transfer<Direction::write, const void*>;
        connector.dataset_cls.get = on_dataset_get;
        connector.dataset_cls.specific = on_dataset_specific;
        connector.dataset_cls.close = on_dataset_close;
        connector.object_cls.open = on_object_open;
        return connector;
    }();
    return instance;
}

}  // namespace spanio::vfd
