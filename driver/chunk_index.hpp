#pragma once

#include <optional>

#include "driver/selection.hpp"

namespace spanio::driver {

/// Where a chunk is stored.
struct ChunkPlace {
    adio::Extent extent;
    /// One bit for each filter that was left out.
    std::uint32_t skipped_filters = 0;

    bool operator==(const ChunkPlace&) const = default;
};

/// `H5Dread_chunk`, under its name in each series.
herr_t read_stored_chunk(hid_t dataset, const hsize_t* first, std::uint32_t* skipped_filters, void* buffer);

/// The chunks of a dataset in a file on spanio's driver, numbered in row-major order.
///
/// HDF5's calls that list addresses scan the whole index, and get some wrong. Its calls that read or write one chunk
/// as it is stored do neither. So those are given a token in place of a buffer, and the driver, when the token reaches
/// it, notes the address and moves nothing. No address is kept, so none can go stale.
class ChunkIndex {
public:
    /// Borrows `chunk`.
    ChunkIndex(hid_t dataset, Shape dims, const Shape& chunk);

    /// For the driver's read and write: true if `buffer` is the token, and the call is done.
    static bool intercepts(const void* buffer, adio::Extent extent) noexcept;

    const Shape& dims() const { return dims_; }
    /// Of the chunk's first element.
    void coordinates(Count chunk, hsize_t* first) const;
    Count number(const hsize_t* first) const;

    std::optional<ChunkPlace> find(Count chunk) const;
    /// Drops the chunk from HDF5's cache, which does not learn of other ranks' writes. HDF5 first stores its changes.
    void evict(Count chunk) const;
    /// Gives the chunk room for `size` bytes, whose content is undefined. All ranks make the same calls, in the same
    /// order, since each keeps its own copy of the file's metadata. HDF5 notes `skipped_filters` only if the size is
    /// new.
    adio::Extent allocate(Count chunk, Bytes size, std::uint32_t skipped_filters = 0) const;

private:
    hid_t dataset_;
    Shape dims_;
    const Shape* chunk_;
};

}  // namespace spanio::driver
