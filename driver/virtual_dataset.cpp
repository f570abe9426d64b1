#include "driver/virtual_dataset.hpp"

#include <cstring>
#include <map>

#include "driver/virtual_source.hpp"

namespace spanio::driver {
namespace {

using Key = std::pair<unsigned long, haddr_t>;

Key key_of(hid_t id) {
    H5O_info2_t object{};
    checked(H5Oget_info3(id, &object, H5O_INFO_BASIC), "H5Oget_info3");
    Key key{object.fileno, 0};
    std::memcpy(&key.second, &object.token, sizeof key.second);
    return key;
}

std::map<Key, std::weak_ptr<VirtualDataset>>& open_datasets() {
    // Never destroyed: HDF5 closes datasets in an exit handler.
    static auto* const open = new std::map<Key, std::weak_ptr<VirtualDataset>>;
    return *open;
}

}  // namespace

std::shared_ptr<VirtualDataset> VirtualDataset::find(hid_t id) {
    const auto known = open_datasets().find(key_of(id));
    return known != open_datasets().end() ? known->second.lock() : nullptr;
}

std::shared_ptr<VirtualDataset> VirtualDataset::add(hid_t id, hid_t creation_list) {
    const Key key = key_of(id);
    const auto close = [key](const VirtualDataset* last) {
        open_datasets().erase(key);
        delete last;
    };
    std::shared_ptr<VirtualDataset> made{new VirtualDataset{id, creation_list}, close};
    open_datasets().emplace(key, made);
    return made;
}

VirtualDataset::VirtualDataset(hid_t id, hid_t creation_list)
    : creation_list_{Id::shared(creation_list)}, access_list_{H5Dget_access_plist(id), "H5Dget_access_plist"} {
    std::size_t count = 0;
    checked(H5Pget_virtual_count(creation_list, &count), "H5Pget_virtual_count");
    for (std::size_t index = 0; index < count; ++index) {
        const Id space{H5Pget_virtual_vspace(creation_list, index), "H5Pget_virtual_vspace"};
        if (H5Sget_select_type(space.get()) == H5S_SEL_NONE) continue;
        // In a dataset that it has opened, HDF5 gives each mapping the stored extent.
        if (links_.emplace_back(creation_list, index, space.get()).unlimited()) set_extent(space.get());
    }
    blocks_found_.assign(links_.size(), H5S_UNLIMITED);
}

Id VirtualDataset::space() const {
    return {H5Screate_simple(static_cast<int>(dims_.size()), dims_.data(), larger_of(max_dims_, dims_).data()),
            "H5Screate_simple"};
}

void VirtualDataset::set_extent(hid_t space) {
    dims_ = max_dims_ = dims_of(space);
    checked(H5Sget_simple_extent_dims(space, nullptr, max_dims_.data()), "H5Sget_simple_extent_dims");
}

void VirtualDataset::measure(hid_t id, SourceFiles& files) {
    H5D_vds_view_t view{};
    hsize_t gap = 0;
    checked(H5Pget_virtual_view(access_list(), &view), "H5Pget_virtual_view");
    const bool to_first_missing = view == H5D_VDS_FIRST_MISSING;
    if (!to_first_missing) checked(H5Pget_virtual_printf_gap(access_list(), &gap), "H5Pget_virtual_printf_gap");

    std::vector<std::optional<hsize_t>> lengths(dims_.size());
    Shape least(dims_.size());
    for (std::size_t k = 0; k < links_.size(); ++k) {
        Shape reach = links_[k].bounds().end.empty() ? dims_ : links_[k].bounds().end;
        if (const auto& slab = links_[k].unlimited()) {
            const auto slices = slices_available(id, files, k, gap);
            const hsize_t length = slices ? slab->length_for(*slices, to_first_missing) : 0;
            std::optional<hsize_t>& so_far = lengths[slab->axis()];
            so_far =
                to_first_missing ? std::min(so_far.value_or(length), length) : std::max(so_far.value_or(0), length);
            reach[slab->axis()] = 0;
        }
        least = larger_of(std::move(least), reach);
    }
    for (std::size_t axis = 0; axis < dims_.size(); ++axis)
        if (const auto length = lengths[axis]) dims_[axis] = std::max(*length, least[axis]);
}

std::optional<hsize_t> VirtualDataset::slices_available(hid_t id, SourceFiles& files, std::size_t link, hsize_t gap) {
    const Link& unlimited = links_[link];
    const auto open = [&](hsize_t block) { return Source::open(files, id, *this, unlimited, block); };
    if (const auto& slab = unlimited.unlimited_source()) {
        const std::optional<Source> source = open(0);
        return source ? std::optional{slab->slices_in(source->dims)} : std::nullopt;
    }
    // As in HDF5, a source that has been seen once is not looked for again.
    hsize_t found = blocks_found_[link] == H5S_UNLIMITED ? 0 : blocks_found_[link];
    for (hsize_t block = found; block - found <= gap; ++block)
        if (open(block)) found = block + 1;
    blocks_found_[link] = found;
    const auto& slab = unlimited.unlimited();
    return slab && found > 0 ? std::optional{found * slab->slices_in_block()} : std::nullopt;
}

}  // namespace spanio::driver
