#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <span>

#include "adio/extent.hpp"

namespace spanio::adio {

/// No system call or message is larger.
inline constexpr Bytes max_call_size = 1024 * mib;

/// A back end: where one rank's contiguous bytes go, or come from. A call moves all of its bytes or throws.
class Storage {
public:
    Storage() = default;
    virtual ~Storage() = default;
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    /// A read gives zeros past the end.
    virtual void move(Direction direction, Extent extent, std::byte* data) = 0;

    /// Moves consecutive bytes, from `offset` on, and may use up `pieces` in doing so.
    virtual void move_pieces(Direction direction, Bytes offset, std::span<iovec> pieces) {
        for (const iovec& piece : pieces) {
            const Extent extent{offset, offset + static_cast<Bytes>(piece.iov_len)};
            move(direction, extent, static_cast<std::byte*>(piece.iov_base));
            offset = extent.end;
        }
    }

    /// Nothing but zeros lies past it.
    virtual Bytes size() { return max_offset; }

    /// Announces that `extent` is about to be written.
    virtual void reserve(Extent /*extent*/) noexcept {}
};

}  // namespace spanio::adio
