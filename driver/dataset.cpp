#include "driver/dataset.hpp"

#include <bit>
#include <cstring>

#include "driver/element_type.hpp"
#include "driver/virtual_dataset.hpp"

namespace spanio::driver {
namespace {

adio::Extent storage_at(hid_t dataset, haddr_t address) {
    const Bytes begin = adio::checked_size(address);
    return {begin, adio::checked_sum(begin, adio::checked_size(H5Dget_storage_size(dataset)))};
}

struct FillRule {
    explicit FillRule(hid_t creation_list) {
        checked(H5Pget_fill_time(creation_list, &time), "H5Pget_fill_time");
        checked(H5Pfill_value_defined(creation_list, &status), "H5Pfill_value_defined");
    }

    H5D_fill_time_t time{};
    H5D_fill_value_t status{};
};

}  // namespace

bool is_filled_by_one_rank(hid_t creation_list) {
    if (checked(H5Pget_layout(creation_list), "H5Pget_layout") != H5D_CONTIGUOUS) return false;
    const auto [time, status] = FillRule{creation_list};
    return time == H5D_FILL_TIME_ALLOC || (time == H5D_FILL_TIME_IFSET && status == H5D_FILL_VALUE_USER_DEFINED);
}

Dataset::Dataset(hid_t id)
    : type_{H5Tcopy(id), "H5Tcopy"},  // a copy, as a committed type would count as an open object of the file
      element_size_{size_of(type())},
      self_contained_{driver::is_self_contained(type())} {
    // HDF5 adds the size of the user block, a power of two, even to the undefined address, which is minus one.
    const haddr_t address = H5Dget_offset(id);
    if (address != HADDR_UNDEF && !std::has_single_bit(address + 1)) {
        storage_ = storage_at(id, address);
        return;
    }
    virtual_ = VirtualDataset::find(id);
    creation_list_ =
        virtual_ ? Id::shared(virtual_->creation_list()) : Id{H5Dget_create_plist(id), "H5Dget_create_plist"};
    const FillRule rule{creation_list()};
    lacks_fill_value_ = rule.time != H5D_FILL_TIME_NEVER && rule.status == H5D_FILL_VALUE_UNDEFINED;
    const H5D_layout_t layout = checked(H5Pget_layout(creation_list()), "H5Pget_layout");
    if (layout == H5D_CHUNKED) {
        describe_chunks(id);
    } else if (layout != H5D_CONTIGUOUS) {
        kind_ = layout == H5D_VIRTUAL ? Kind::virtual_dataset : Kind::compact;
        if (layout == H5D_VIRTUAL && !virtual_) virtual_ = VirtualDataset::add(id, creation_list());
    } else if (checked(H5Pget_external_count(creation_list()), "H5Pget_external_count") > 0) {
        kind_ = Kind::external;
    } else if (H5Dget_storage_size(id) > 0) {
        storage_ = storage_at(id, address);
    }
}

Id Dataset::space(hid_t id) const {
    return virtual_ && virtual_->is_unlimited() ? virtual_->space() : Id{H5Dget_space(id), "H5Dget_space"};
}

void Dataset::describe_chunks(hid_t id) {
    chunk_.resize(H5S_MAX_RANK);
    chunk_.resize(checked(H5Pget_chunk(creation_list(), H5S_MAX_RANK, chunk_.data()), "H5Pget_chunk"));
    chunk_size_ = element_size_;
    for (const hsize_t length : chunk_) chunk_size_ = adio::checked_product(chunk_size_, adio::checked_size(length));
    kind_ = checked(H5Pget_nfilters(creation_list()), "H5Pget_nfilters") > 0 ? Kind::filtered : Kind::chunked;
    if (kind_ == Kind::filtered) deflate_ = Deflate::of(creation_list());

    H5O_info2_t object{};
    checked(H5Oget_info3(id, &object, H5O_INFO_BASIC), "H5Oget_info3");
    std::memcpy(&tag_, &object.token, sizeof tag_);
}

bool Dataset::has_unfiltered_edges() const {
    unsigned options = 0;
    if (kind_ == Kind::filtered) checked(H5Pget_chunk_opts(creation_list(), &options), "H5Pget_chunk_opts");
    return (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
}

std::optional<std::vector<std::byte>> Dataset::fill_value() const {
    const auto [time, status] = FillRule{creation_list()};
    if (time == H5D_FILL_TIME_NEVER || status == H5D_FILL_VALUE_UNDEFINED) return std::nullopt;
    std::vector<std::byte> value(element_size_);
    if (status == H5D_FILL_VALUE_USER_DEFINED)
        checked(H5Pget_fill_value(creation_list(), type(), value.data()), "H5Pget_fill_value");
    return value;
}

void Dataset::fill(std::span<std::byte> bytes) const {
    const std::vector<std::byte> value = fill_value().value_or(std::vector<std::byte>(1));
    std::size_t done = std::min(value.size(), bytes.size());
    std::copy_n(value.begin(), done, bytes.begin());
    for (; done < bytes.size(); done *= 2)
        std::copy_n(bytes.begin(), std::min(done, bytes.size() - done), &bytes[done]);
}

}  // namespace spanio::driver
