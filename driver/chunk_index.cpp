#include "driver/chunk_index.hpp"

#include <array>

namespace spanio::driver {
namespace {

/// Its own address is the token.
thread_local adio::Extent intercepted;

using Coordinates = std::array<hsize_t, H5S_MAX_RANK>;

/// The failure on HDF5's error stack is the dataset code's own "no such chunk", and came from no layer below it.
bool chunk_was_missing() {
    bool missing = true;
    const auto check_layer = [](unsigned, const H5E_error2_t* error, void* result) {
        if (error->maj_num != H5E_DATASET && error->maj_num != H5E_VOL) *static_cast<bool*>(result) = false;
        return herr_t{H5_ITER_CONT};
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, check_layer, &missing);
    return missing;
}

adio::Extent take_intercepted() {
    if (intercepted.empty()) throw Error{"HDF5 did not tell where a chunk is stored"};
    return std::exchange(intercepted, {});
}

}  // namespace

herr_t read_stored_chunk(hid_t dataset, const hsize_t* first, std::uint32_t* skipped_filters, void* buffer) {
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = SIZE_MAX;
    return H5Dread_chunk2(dataset, H5P_DEFAULT, first, skipped_filters, buffer, &room);
#else
    return H5Dread_chunk(dataset, H5P_DEFAULT, first, skipped_filters, buffer);
#endif
}

ChunkIndex::ChunkIndex(hid_t dataset, Shape dims, const Shape& chunk)
    : dataset_{dataset}, dims_{std::move(dims)}, chunk_{&chunk} {}

bool ChunkIndex::intercepts(const void* buffer, adio::Extent extent) noexcept {
    if (buffer != &intercepted) return false;
    intercepted = extent;
    return true;
}

void ChunkIndex::coordinates(Count chunk, hsize_t* first) const {
    auto rest = static_cast<hsize_t>(chunk);
    for (std::size_t axis = dims_.size(); axis-- > 0;) {
        const hsize_t length = (*chunk_)[axis];
        const hsize_t across = (dims_[axis] + length - 1) / length;
        first[axis] = rest % across * length;
        rest /= across;
    }
}

Count ChunkIndex::number(const hsize_t* first) const {
    Count chunk = 0;
    for (std::size_t axis = 0; axis < dims_.size(); ++axis) {
        const Count length = adio::checked_size((*chunk_)[axis]);
        chunk = adio::checked_product(chunk, adio::divide_up(adio::checked_size(dims_[axis]), length)) +
                adio::checked_size(first[axis]) / length;
    }
    return chunk;
}

std::optional<ChunkPlace> ChunkIndex::find(Count chunk) const {
    Coordinates first{};
    coordinates(chunk, first.data());
    std::uint32_t skipped_filters = 0;
    if (read_stored_chunk(dataset_, first.data(), &skipped_filters, &intercepted) >= 0)
        return ChunkPlace{take_intercepted(), skipped_filters};
    if (!chunk_was_missing()) throw_hdf5_error("looking up a chunk");
    H5Eclear2(H5E_DEFAULT);
    return std::nullopt;
}

void ChunkIndex::evict(Count chunk) const { find(chunk); }

adio::Extent ChunkIndex::allocate(Count chunk, Bytes size, std::uint32_t skipped_filters) const {
    Coordinates first{};
    coordinates(chunk, first.data());
    checked(H5Dwrite_chunk(dataset_, H5P_DEFAULT, skipped_filters, first.data(), size, &intercepted),
            "allocating a chunk");
    return take_intercepted();
}

}  // namespace spanio::driver
