#pragma once

#include "vfd/file.hpp"

namespace spanio::vfd {

/// HDF5's own connector. Spanio's wraps nothing, so its objects are this one's.
const H5VL_class_t& native();

/// Null where the file is on another driver.
File* file_of(void* native_file) noexcept;
File* file_of_dataset(void* dataset) noexcept;

/// An id for a dataset that a connector callback was handed, so that HDF5's public calls can be used on it. Closing
/// the id leaves the dataset open.
class BorrowedDataset {
public:
    explicit BorrowedDataset(void* dataset);
    ~BorrowedDataset();
    BorrowedDataset(const BorrowedDataset&) = delete;
    BorrowedDataset& operator=(const BorrowedDataset&) = delete;

    hid_t id() const { return id_; }

    /// The running callback comes from closing a borrowed id.
    static bool is_being_returned() noexcept;

private:
    hid_t id_;
};

}  // namespace spanio::vfd
