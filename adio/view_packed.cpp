#include "adio/view_packed.hpp"

namespace spanio::adio {
namespace {

/// Stays in cache between the walk of a request and the packing.
constexpr Bytes copy_width = 32 * kib;
constexpr Bytes sieve_width = 256 * kib;

/// Copies extents from `packed` into `image` for a read, and back for a write.
void copy_extents(Direction direction, std::span<const Extent> extents, Image image, std::byte* packed) {
    for (const Extent extent : extents) {
        if (direction == Direction::read)
            copy_bytes(image.at(extent.begin), packed, extent.end - extent.begin);
        else
            copy_bytes(packed, image.at(extent.begin), extent.end - extent.begin);
        packed += extent.end - extent.begin;
    }
}

}  // namespace

void PackedBytes::hold(std::span<const Extent> extents) {
    const Bytes size = size_of(extents);
    if (size > capacity_) {
        bytes_ = std::make_unique_for_overwrite<std::byte[]>(size + size / 8);  // NOLINT(*-avoid-c-arrays)
        capacity_ = size + size / 8;
    }
    extents_ = extents;
    size_ = size;
}

void PackedBytes::copy(Direction direction, const Request& request, bool has_gaps) {
    for_each_group(copy_width, [&](std::span<const Extent> group, std::byte* packed) {
        const Extent range = hull_of(group);
        if (group.size() == 1) return request.copy(direction, range, packed);
        // One walk through an image of the file costs less than a search for each extent.
        const Image image = image_of(range);
        if (direction == Direction::read || has_gaps) copy_extents(Direction::read, group, image, packed);
        request.copy(direction, range, image.data);
        if (direction == Direction::write) copy_extents(Direction::write, group, image, packed);
    });
}

void PackedBytes::move(Direction direction, Storage& storage) {
    for_each_group(
        0, [&](std::span<const Extent> one, std::byte* packed) { storage.move(direction, one.front(), packed); });
}

void PackedBytes::sieve(Storage& storage) {
    for_each_group(sieve_width, [&](std::span<const Extent> group, std::byte* packed) {
        const Extent range = hull_of(group);
        if (group.size() == 1) return storage.move(Direction::read, range, packed);
        const Image image = image_of(range);
        storage.move(Direction::read, range, image.data);
        copy_extents(Direction::write, group, image, packed);
    });
}

void PackedBytes::for_each_group(Bytes width, FunctionRef<void(std::span<const Extent>, std::byte*)> visit) {
    std::byte* packed = bytes_.get();
    for (std::span rest = extents_; !rest.empty();) {
        const auto beyond = std::ranges::upper_bound(rest, rest.front().begin + width, {}, &Extent::end);
        const auto group = rest.first(std::max<std::size_t>(beyond - rest.begin(), 1));
        visit(group, packed);
        packed += size_of(group);
        rest = rest.subspan(group.size());
    }
}

Image PackedBytes::image_of(Extent range) {
    if (std::ssize(image_) < range.size()) image_.resize(range.size());
    return {image_.data(), range.begin};
}

}  // namespace spanio::adio
