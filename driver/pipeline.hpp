#pragma once

#include <span>

#include "driver/mapping.hpp"

namespace spanio::driver {

/// A new file that never reaches a disk.
Id file_in_memory();

/// Runs a dataset's filters, whatever they are, on a dataset of one chunk in a file in memory.
class Pipeline {
public:
    /// Empty where a filter changes its parameters when it is set up again. HDF5's collective write must then run it,
    /// and this throws if that is not safe.
    static std::optional<Pipeline> of(const Mapping& mapping);

    /// Appends what the file is to store for `chunk`, and returns a bit for each filter that was left out.
    std::uint32_t encode(Count chunk, std::span<const std::byte> image, std::vector<std::byte>& stored) const;

private:
    explicit Pipeline(const Mapping& mapping);
    bool is_stored_raw(Count chunk) const;

    const Mapping* mapping_;
    Id file_;
    Id dataset_;
};

}  // namespace spanio::driver
