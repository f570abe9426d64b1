#pragma once

#include <filesystem>

#include "adio/file.hpp"
#include "driver/dataset.hpp"
#include "driver/virtual_dataset.hpp"

namespace spanio::driver {

/// What the file driver does for the reader of a virtual dataset. Nothing here involves another rank.
class SourceFiles {
public:
    virtual ~SourceFiles() = default;

    /// Opens a file for reading, on this rank alone.
    virtual Id open(const std::filesystem::path& path) = 0;
    /// Does the same for a file that HDF5 opens.
    virtual hid_t access_list() = 0;
    /// Runs `step`, which may read the metadata of the file that holds `object` although other ranks share that file.
    virtual void alone(hid_t object, adio::FunctionRef<void()> step) = 0;

    /// Null for a file on another driver.
    virtual adio::File* engine_of(hid_t dataset) = 0;
    /// Absolute, as of when the file was opened.
    virtual std::filesystem::path path_of(hid_t dataset) = 0;
};

/// A dataset that a link names, open on this rank.
struct Source {
    /// Looks where HDF5 would, and gives nothing if the file or the dataset is not there.
    static std::optional<Source> open(SourceFiles& files, hid_t virtual_id, const VirtualDataset& dataset,
                                      const Link& link, hsize_t block);

    Id file;
    Id id;
    Dataset dataset;
    Shape dims;
};

/// Runs `step`, and adds the names of the source to what it throws.
void naming_source(const Link& link, hsize_t block, adio::FunctionRef<void()> step);

}  // namespace spanio::driver
