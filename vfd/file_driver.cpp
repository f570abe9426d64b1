#include "vfd/file_driver.hpp"

#include "driver/pipeline.hpp"
#include "driver/selection.hpp"
#include "vfd/context.hpp"
#include "vfd/driver_io.hpp"
#include "vfd/guard.hpp"

namespace spanio::vfd {
namespace {

using adio::Direction;

template <Direction direction>
using Data = std::conditional_t<direction == Direction::write, const void*, void*>;

/// Files that are still open when MPI ends are closed just before. HDF5 sees to that only if it started after MPI.
void close_with_mpi() {
    static bool arranged = false;
    if (std::exchange(arranged, true)) return;
    const auto on_finalize = [](MPI_Comm, int, void*, void*) {
        if (File::any_is_open()) H5close();
        return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
    MPI_Comm_free_keyval(&key);
}

H5FD_t* on_open(const char* name, unsigned flags, hid_t access_list, haddr_t /*maxaddr*/) noexcept {
    H5FD_t* handle = nullptr;
    guarded([&] {
        if (!context::is_available()) throw adio::Error{"this HDF5 library hides functions that spanio needs"};
        handle = &std::make_unique<File>(name, flags, access_list).release()->handle().common;
        close_with_mpi();
    });
    return handle;
}

herr_t on_close(H5FD_t* handle) noexcept {
    return guarded([&] {
        std::unique_ptr<File> { &File::of(handle) } -> close();
    });
}

herr_t on_query(const H5FD_t* /*handle*/, unsigned long* flags) noexcept {
    *flags = H5FD_FEAT_HAS_MPI | H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA |
             H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
    return 0;
}

haddr_t on_get_eoa(const H5FD_t* handle, H5FD_mem_t /*type*/) noexcept { return File::of(handle).end_of_allocation; }
haddr_t on_get_eof(const H5FD_t* handle, H5FD_mem_t /*type*/) noexcept { return File::of(handle).end_of_file(); }

herr_t on_set_eoa(H5FD_t* handle, H5FD_mem_t /*type*/, haddr_t address) noexcept {
    File::of(handle).end_of_allocation = address;
    return 0;
}

herr_t on_get_handle(H5FD_t* handle, hid_t /*access_list*/, void** mpi_file) noexcept {
    *mpi_file = static_cast<void*>(&File::of(handle).handle().mpi_file);
    return 0;
}

template <Direction direction>
herr_t on_scalar(H5FD_t* handle, H5FD_mem_t type, hid_t /*transfer_list*/, haddr_t address, size_t size,
                 Data<direction> data) noexcept {
    return guarded([&] { transfer_scalar(File::of(handle), direction, type, address, size, data); });
}

// NOLINTBEGIN(readability-non-const-parameter): HDF5's signatures
template <Direction direction>
herr_t on_vectors(H5FD_t* handle, hid_t /*transfer_list*/, uint32_t count, H5FD_mem_t* types, haddr_t* addresses,
                  size_t* sizes, Data<direction>* buffers) noexcept {
    return guarded([&] { transfer_vectors(File::of(handle), direction, {count, types, addresses, sizes, buffers}); });
}

template <Direction direction>
herr_t on_selections(H5FD_t* handle, H5FD_mem_t /*type*/, hid_t /*transfer_list*/, size_t count, hid_t* memory_spaces,
                     hid_t* file_spaces, haddr_t* addresses, size_t* element_sizes, Data<direction>* buffers) noexcept {
    return guarded([&] {
        transfer_selections(File::of(handle), direction,
                            {count, memory_spaces, file_spaces, addresses, element_sizes, buffers});
    });
}
// NOLINTEND(readability-non-const-parameter)

herr_t on_flush(H5FD_t* handle, hid_t /*transfer_list*/, bool closing) noexcept {
    return closing ? 0 : guarded([&] { File::of(handle).flush(); });
}

herr_t on_truncate(H5FD_t* handle, hid_t /*transfer_list*/, bool /*closing*/) noexcept {
    return guarded([&] { File::of(handle).truncate(); });
}

herr_t on_delete(const char* name, hid_t access_list) noexcept {
    return guarded([&] {
        const MpiAccess access{access_list};
        doing("deleting", name, access.comm.rank(), [&] { adio::File::remove(access.comm, name, access.hints.get()); });
    });
}

herr_t on_control(H5FD_t* handle, uint64_t code, uint64_t flags, const void* /*input*/, void** output) noexcept {
    return guarded([&] {
        const adio::File& io = File::of(handle).io();
        const auto answer = [&]<class Value>(Value value) { *static_cast<Value*>(*output) = value; };
        switch (code) {
            case H5FD_CTL_GET_MPI_COMMUNICATOR_OPCODE: return answer(io.comm().get());
            case H5FD_CTL_GET_MPI_INFO_OPCODE: return answer(io.info());
            case H5FD_CTL_GET_MPI_RANK_OPCODE: return answer(io.comm().rank());
            case H5FD_CTL_GET_MPI_SIZE_OPCODE: return answer(io.comm().size());
            case H5FD_CTL_GET_MPI_FILE_SYNC_OPCODE: return answer(io.needs_sync());
            default:
                if ((flags & H5FD_CTL_FAIL_IF_UNKNOWN_FLAG) != 0) throw adio::Error{"unknown control operation"};
        }
    });
}

hid_t registered_id = H5I_INVALID_HID;

herr_t on_terminate() noexcept {
    driver::forget_selections();
    return 0;
}

}  // namespace

const H5FD_class_t& driver_class() {
    // With `cmp`, HDF5 would open a file twice to create it; with `lock`, each rank would mark the file as in use.
    static const H5FD_class_t instance = [] {
        H5FD_class_t driver{};
        driver.version = H5FD_CLASS_VERSION;
        driver.value = plugin_value;
        driver.name = plugin_name;
        driver.maxaddr = HADDR_MAX;
        driver.fc_degree = H5F_CLOSE_SEMI;
        driver.terminate = on_terminate;
        driver.open = on_open;
        driver.close = on_close;
        driver.query = on_query;
        driver.get_eoa = on_get_eoa;
        driver.set_eoa = on_set_eoa;
        driver.get_eof = on_get_eof;
        driver.get_handle = on_get_handle;
        driver.read = on_scalar<Direction::read>;
        driver.write = on_scalar<Direction::write>;
        driver.read_vector = on_vectors<Direction::read>;
        driver.write_vector = on_vectors<Direction::write>;
        driver.read_selection = on_selections<Direction::read>;
        driver.write_selection = on_selections<Direction::write>;
        driver.flush = on_flush;
        driver.truncate = on_truncate;
        driver.del = on_delete;
        driver.ctl = on_control;
        std::ranges::copy(std::initializer_list<H5FD_mem_t> H5FD_FLMAP_DICHOTOMY, std::begin(driver.fl_map));
        return driver;
    }();
    return instance;
}

hid_t driver_id() {
    if (registered_id == H5I_INVALID_HID) {
#if H5_VERSION_GE(2, 0, 0)
        // While it shuts down, HDF5 silently skips the parts of itself that it has not used yet. A file that is still
        // open would lose its metadata, as spanio's transfers do not pass through those parts. Closing this one does.
        driver::file_in_memory();
#endif
        // The library can be closed and started again.
        driver::checked(H5atclose([](void*) { registered_id = H5I_INVALID_HID; }, nullptr), "H5atclose");
        registered_id = driver::checked(H5FDregister(&driver_class()), "H5FDregister");
    }
    return registered_id;
}

}  // namespace spanio::vfd
