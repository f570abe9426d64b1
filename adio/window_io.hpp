#pragma once

#include <optional>

#include "adio/coverage.hpp"
#include "adio/footprint.hpp"
#include "adio/storage.hpp"

namespace spanio::adio {

/// An aggregator's file calls during one collective transfer, in which nobody else writes to its windows.
class WindowIo {
public:
    /// A write may take in gaps up to `max_gap`.
    WindowIo(Storage& storage, Bytes max_gap) : storage_{storage}, max_gap_{max_gap} {}

    /// Gaps past the file's end need no reading, and the earlier it is asked for, the less has been written there.
    Bytes old_size();

    /// Reads the parts of `window` that `wanted`, moved by `shift`, touches.
    void read(Extent window, Footprint wanted, Bytes shift, std::byte* image);
    /// `spare` has room for the window.
    void write(const Coverage& coverage, std::byte* image, std::byte* spare);

private:
    void fill_gaps(const Coverage& coverage, Extent range, std::byte* image, std::byte* spare);

    Storage& storage_;
    Bytes max_gap_;
    std::optional<Bytes> old_size_;  // bytes past it that this transfer does not cover are zeros
};

}  // namespace spanio::adio
