#include "driver/pipeline.hpp"

#include <array>

namespace spanio::driver {
namespace {

using Coordinates = std::array<hsize_t, H5S_MAX_RANK>;

/// The parameters of all filters, end to end.
std::vector<unsigned> parameters_of(hid_t creation_list) {
    constexpr std::size_t most = 256;  // HDF5 refuses to be asked for more
    std::vector<unsigned> all;
    for (int index = checked(H5Pget_nfilters(creation_list), "H5Pget_nfilters"); index-- > 0;) {
        std::array<unsigned, most> values{};
        std::size_t count = most;
        checked(H5Pget_filter2(creation_list, index, nullptr, &count, values.data(), 0, nullptr, nullptr),
                "H5Pget_filter2");
        all.insert(all.end(), values.begin(), values.begin() + std::min(count, most));
    }
    return all;
}

/// HDF5's collective write of filtered chunks numbers them by the dataset's extent, but an index that is an array
/// numbers them by its largest extent.
bool hdf5_would_misplace_chunks(const Mapping& mapping) {
    H5D_chunk_index_t index{};
    checked(H5Dget_chunk_index_type(mapping.id(), &index), "H5Dget_chunk_index_type");
    if (index != H5D_CHUNK_IDX_FARRAY && index != H5D_CHUNK_IDX_EARRAY) return false;
    Coordinates largest{};
    const Id space{H5Dget_space(mapping.id()), "H5Dget_space"};
    checked(H5Sget_simple_extent_dims(space.get(), nullptr, largest.data()), "H5Sget_simple_extent_dims");
    const Shape& dims = mapping.index().dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
        if (largest[axis] != dims[axis] && largest[axis] != H5S_UNLIMITED) return true;
    return false;
}

}  // namespace

Id file_in_memory() {
    const Id access{H5Pcreate(H5P_FILE_ACCESS), "H5Pcreate"};
    checked(H5Pset_vol(access.get(), H5VL_NATIVE, nullptr), "H5Pset_vol");
    checked(H5Pset_fapl_core(access.get(), 64 * adio::kib, false), "H5Pset_fapl_core");
    // HDF5 first tries to open a file of the name, and none can have this one.
    return {H5Fcreate("/dev/null/spanio", H5F_ACC_EXCL, H5P_DEFAULT, access.get()), "H5Fcreate"};
}

std::optional<Pipeline> Pipeline::of(const Mapping& mapping) {
    Pipeline pipeline{mapping};
    const Id in_effect{H5Dget_create_plist(pipeline.dataset_.get()), "H5Dget_create_plist"};
    if (parameters_of(in_effect.get()) == parameters_of(mapping.dataset().creation_list())) return pipeline;
    if (hdf5_would_misplace_chunks(mapping))
        throw Error{"this filter can be written in parallel only while the dataset has its largest extent"};
    return std::nullopt;
}

Pipeline::Pipeline(const Mapping& mapping) : mapping_{&mapping}, file_{file_in_memory()} {
    const Dataset& original = mapping.dataset();
    const Id creation{H5Pcopy(original.creation_list()), "H5Pcopy"};
    checked(H5Pset_alloc_time(creation.get(), H5D_ALLOC_TIME_INCR), "H5Pset_alloc_time");
    const Shape& shape = original.chunk();
    checked(H5Pset_chunk(creation.get(), static_cast<int>(shape.size()), shape.data()), "H5Pset_chunk");
    dataset_ = {H5Dcreate_anon(file_.get(), original.type(), simple_space(shape).get(), creation.get(), H5P_DEFAULT),
                "setting up the filters"};
}

bool Pipeline::is_stored_raw(Count chunk) const {
    if (!mapping_->dataset().has_unfiltered_edges()) return false;
    Coordinates first{};
    mapping_->index().coordinates(chunk, first.data());
    const Shape& shape = mapping_->dataset().chunk();
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (first[axis] + shape[axis] > mapping_->index().dims()[axis]) return true;
    return false;
}

std::uint32_t Pipeline::encode(Count chunk, std::span<const std::byte> image, std::vector<std::byte>& stored) const {
    std::uint32_t skipped_filters = 0;
    if (is_stored_raw(chunk)) {
        stored.insert(stored.end(), image.begin(), image.end());
        return skipped_filters;
    }
    const Coordinates origin{};
    hsize_t size = 0;
    checked(H5Dwrite(dataset_.get(), mapping_->dataset().type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, image.data()),
            "encoding a chunk");
    checked(H5Dget_chunk_storage_size(dataset_.get(), origin.data(), &size), "encoding a chunk");
    stored.resize(stored.size() + size);
    checked(read_stored_chunk(dataset_.get(), origin.data(), &skipped_filters, &stored[stored.size() - size]),
            "encoding a chunk");
    return skipped_filters;
}

}  // namespace spanio::driver
