#pragma once

#include "driver/chunk_index.hpp"
#include "driver/dataset.hpp"

namespace spanio::driver {

/// The chunks that HDF5 reads, changes and writes again when a dataset gets a new extent: those that the new edge cuts,
/// and those that were stored without filters because the old edge cut them. It leaves them in its chunk cache.
class EdgeChunks {
public:
    EdgeChunks(hid_t id, const Dataset& dataset, const hsize_t* new_dims);

    bool empty() const { return axes_.empty(); }
    /// Has HDF5 write those that it changed, and drop them all from its cache.
    void evict() const;

private:
    const Shape& chunk_;
    /// Of the part that the dataset has both before and after.
    ChunkIndex index_;
    /// Along which the last chunks are such ones.
    std::vector<std::size_t> axes_;
};

}  // namespace spanio::driver
