#include "vfd/native.hpp"

#include "vfd/context.hpp"

namespace spanio::vfd {
namespace {

bool returning = false;

}  // namespace

const H5VL_class_t& native() {
    static const H5VL_class_t& instance = []() -> const H5VL_class_t& {
        const H5VL_class_t* found = nullptr;
        char any_object = 0;
        driver::checked(H5VLintrospect_get_conn_cls(&any_object, H5VL_NATIVE, H5VL_GET_CONN_LVL_TERM, &found),
                        "H5VLintrospect_get_conn_cls");
        return *found;
    }();
    return instance;
}

File* file_of(void* native_file) noexcept {
    unsigned long number = 0;
    H5VL_file_get_args_t query{.op_type = H5VL_FILE_GET_FILENO, .args{.get_fileno{&number}}};
    return native().file_cls.get(native_file, &query, H5P_DEFAULT, nullptr) >= 0 ? File::find(number) : nullptr;
}

File* file_of_dataset(void* dataset) noexcept {
    if (!File::any_is_open()) return nullptr;
    void* file = context::file_of(dataset);
    return file != nullptr ? file_of(file) : nullptr;
}

BorrowedDataset::BorrowedDataset(void* dataset)
    : id_{driver::checked(H5VLwrap_register(dataset, H5I_DATASET), "H5VLwrap_register")} {}

BorrowedDataset::~BorrowedDataset() {
    returning = true;
    H5Idec_ref(id_);
    returning = false;
}

bool BorrowedDataset::is_being_returned() noexcept { return returning; }

}  // namespace spanio::vfd
