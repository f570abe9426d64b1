#include "driver/virtual_link.hpp"

namespace spanio::driver {
namespace {

H5S_sel_type type_of(hid_t space) { return checked(H5Sget_select_type(space), "H5Sget_select_type"); }

/// An unlimited axis ends at H5S_UNLIMITED.
Box bounds_of(hid_t space) {
    Box box{dims_of(space), dims_of(space)};
    if (box.first.empty()) return box;
    checked(H5Sget_select_bounds(space, box.first.data(), box.end.data()), "H5Sget_select_bounds");
    for (hsize_t& last : box.end) last += last != H5S_UNLIMITED ? 1 : 0;
    return box;
}

Id with_extent(Id space, Shape dims) {
    if (type_of(space.get()) == H5S_SEL_HYPERSLABS) dims = larger_of(std::move(dims), bounds_of(space.get()).end);
    checked(H5Sset_extent_simple(space.get(), static_cast<int>(dims.size()), dims.data(), nullptr),
            "H5Sset_extent_simple");
    return space;
}

std::string with_block(std::string_view pattern, hsize_t block) {
    std::string name;
    for (std::size_t k = 0; k < pattern.size(); ++k) {
        const bool is_escape = pattern[k] == '%' && k + 1 < pattern.size();
        if (is_escape && pattern[++k] == 'b')
            name += std::to_string(block);
        else
            name += pattern[k];
    }
    return name;
}

}  // namespace

Shape larger_of(Shape dims, const Shape& other) {
    if (dims.size() != other.size()) throw Error{"a selection and its dataset differ in rank"};
    std::ranges::transform(dims, other, dims.begin(), std::ranges::max);
    return dims;
}

std::string text_from(const char* call, adio::FunctionRef<ssize_t(char* text, std::size_t room)> get) {
    std::string text(checked(get(nullptr, 0), call), '\0');
    checked(get(text.data(), text.size() + 1), call);
    return text;
}

std::optional<UnlimitedSlab> UnlimitedSlab::of(hid_t space) {
    if (type_of(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0) return std::nullopt;
    UnlimitedSlab slab;
    slab.start_ = slab.stride_ = slab.count_ = slab.block_ = dims_of(space);
    checked(H5Sget_regular_hyperslab(space, slab.start_.data(), slab.stride_.data(), slab.count_.data(),
                                     slab.block_.data()),
            "H5Sget_regular_hyperslab");
    for (std::size_t& axis = slab.axis_; axis < slab.start_.size(); ++axis) {
        if (slab.block_[axis] == H5S_UNLIMITED)
            slab.block_[axis] = slab.stride_[axis] = 1;
        else if (slab.count_[axis] != H5S_UNLIMITED)
            continue;
        if (slab.block_[axis] == 0 || slab.stride_[axis] < slab.block_[axis])
            throw Error{"the blocks of an unlimited mapping are empty or overlap"};
        return slab;
    }
    return std::nullopt;
}

hsize_t UnlimitedSlab::slices_in(const Shape& dims) const {
    if (dims.size() != start_.size()) throw Error{"an unlimited mapping and its dataset differ in rank"};
    const hsize_t reach = dims[axis_] - std::min(dims[axis_], start_[axis_]);
    return reach / stride_[axis_] * block_[axis_] + std::min(reach % stride_[axis_], block_[axis_]);
}

hsize_t UnlimitedSlab::length_for(hsize_t slices, bool with_gap) const {
    const auto index_of = [&](hsize_t slice) {
        return start_[axis_] + slice / block_[axis_] * stride_[axis_] + slice % block_[axis_];
    };
    if (with_gap) return index_of(slices);
    return slices > 0 ? index_of(slices - 1) + 1 : 0;
}

std::pair<hsize_t, hsize_t> UnlimitedSlab::blocks_in(hsize_t begin, hsize_t end) const {
    const auto slices_before = [&](hsize_t index) { return slices_in(Shape(start_.size(), index)); };
    return {slices_before(begin) / block_[axis_], (slices_before(end) + block_[axis_] - 1) / block_[axis_]};
}

Id UnlimitedSlab::first_slices(hsize_t slices) const {
    Id space = simple_space(Shape(start_.size()));
    checked(H5Sselect_none(space.get()), "H5Sselect_none");
    add_blocks(space.get(), 0, slices / block_[axis_], block_[axis_]);
    add_blocks(space.get(), slices / block_[axis_], 1, slices % block_[axis_]);
    return space;
}

Id UnlimitedSlab::block(hsize_t number) const {
    Id space = first_slices(0);
    add_blocks(space.get(), number, 1, block_[axis_]);
    return space;
}

void UnlimitedSlab::add_blocks(hid_t space, hsize_t first, hsize_t count, hsize_t slices_in_each) const {
    if (count == 0 || slices_in_each == 0) return;
    UnlimitedSlab some = *this;
    some.start_[axis_] += first * stride_[axis_];
    some.count_[axis_] = count;
    some.block_[axis_] = slices_in_each;
    checked(H5Sselect_hyperslab(space, H5S_SELECT_OR, some.start_.data(), stride_.data(), some.count_.data(),
                                some.block_.data()),
            "H5Sselect_hyperslab");
}

Link::Link(hid_t creation_list, std::size_t index, hid_t in_virtual)
    : creation_list_{creation_list}, index_{index}, unlimited_{UnlimitedSlab::of(in_virtual)} {
    // All of a dataset may have been selected in a dataspace of another size.
    if (type_of(in_virtual) != H5S_SEL_ALL) bounds_ = bounds_of(in_virtual);
    if (!unlimited_) return;
    bounds_.end[unlimited_->axis()] = H5S_UNLIMITED;
    unlimited_source_ =
        UnlimitedSlab::of(Id{H5Pget_virtual_srcspace(creation_list, index), "a mapping's source"}.get());
}

std::string Link::file_name(hsize_t block) const {
    const auto get = [&](char* text, size_t room) {
        return H5Pget_virtual_filename(creation_list_, index_, text, room);
    };
    return with_block(text_from("H5Pget_virtual_filename", get), block);
}

std::string Link::dataset_name(hsize_t block) const {
    const auto get = [&](char* text, size_t room) {
        return H5Pget_virtual_dsetname(creation_list_, index_, text, room);
    };
    return with_block(text_from("H5Pget_virtual_dsetname", get), block);
}

Id Link::in_virtual(const Shape& dims, hsize_t block, hsize_t most_slices) const {
    if (is_patterned()) return with_extent(unlimited_->block(block), dims);
    if (unlimited_)
        return with_extent(unlimited_->first_slices(std::min(unlimited_->slices_in(dims), most_slices)), dims);
    return with_extent({H5Pget_virtual_vspace(creation_list_, index_), "H5Pget_virtual_vspace"}, dims);
}

Id Link::in_source(const Shape& dims, hsize_t most_slices) const {
    if (!unlimited_source_)
        return with_extent({H5Pget_virtual_srcspace(creation_list_, index_), "a mapping's source"}, dims);
    return with_extent(unlimited_source_->first_slices(std::min(unlimited_source_->slices_in(dims), most_slices)),
                       dims);
}

}  // namespace spanio::driver
