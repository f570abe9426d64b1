#include "driver/resize.hpp"

namespace spanio::driver {

EdgeChunks::EdgeChunks(hid_t id, const Dataset& dataset, const hsize_t* new_dims)
    : chunk_{dataset.chunk()}, index_{id, {}, chunk_} {
    Shape dims = dims_of(Id{H5Dget_space(id), "H5Dget_space"}.get());
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        const bool shrinks = new_dims[axis] < dims[axis];
        const bool grows = new_dims[axis] > dims[axis];
        if (shrinks) dims[axis] = new_dims[axis];
        if (dims[axis] % chunk_[axis] != 0 && (shrinks || (grows && dataset.has_unfiltered_edges())))
            axes_.push_back(axis);
    }
    index_ = {id, std::move(dims), chunk_};
}

void EdgeChunks::evict() const {
    const Shape& dims = index_.dims();
    const auto chunks_across = [&](std::size_t first, std::size_t end) {
        Count count = 1;
        for (std::size_t axis = first; axis < end; ++axis)
            count = adio::checked_product(count, adio::checked_size((dims[axis] + chunk_[axis] - 1) / chunk_[axis]));
        return count;
    };
    const Count all = chunks_across(0, dims.size());
    for (const std::size_t axis : axes_) {
        const Count layer = chunks_across(axis + 1, dims.size());
        const Count period = chunks_across(axis, dims.size());
        for (Count end = period; end > 0 && end <= all; end += period)
            for (Count chunk = end - layer; chunk < end; ++chunk) index_.evict(chunk);
    }
}

}  // namespace spanio::driver
