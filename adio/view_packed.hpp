#pragma once

#include "adio/copy.hpp"
#include "adio/storage.hpp"
#include "adio/view_cover.hpp"

namespace spanio::adio {

/// The bytes of some extents, end to end: the only form of memory that MPI-IO is given.
class PackedBytes {
public:
    /// Makes room for `extents`, which it borrows. The bytes have unknown values.
    void hold(std::span<const Extent> extents);
    std::span<std::byte> bytes() const { return {bytes_.get(), static_cast<std::size_t>(size_)}; }

    /// Moves the bytes that `request` has in the extents. A write keeps the others only if told that there are any.
    void copy(Direction direction, const Request& request, bool has_gaps);
    /// Moves each extent with a call of its own.
    void move(Direction direction, Storage& storage);
    /// Reads extents that lie close together with few calls.
    void sieve(Storage& storage);

private:
    /// Visits groups of extents that span at most `width`, or are a single one, with their packed bytes.
    void for_each_group(Bytes width, FunctionRef<void(std::span<const Extent>, std::byte*)> visit);
    Image image_of(Extent range);

    std::span<const Extent> extents_;
    Bytes size_ = 0;
    std::unique_ptr<std::byte[]> bytes_;  // NOLINT(*-avoid-c-arrays): a vector would clear it
    Bytes capacity_ = 0;
    std::vector<std::byte> image_;
};

}  // namespace spanio::adio
