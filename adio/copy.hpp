#pragma once

#include <cstddef>
#include <cstring>

#include "adio/layout.hpp"

namespace spanio::adio {

/// Copies `size` to `2 * size` bytes as two moves that may overlap.
template <std::size_t size>
[[gnu::always_inline]] inline void copy_ends(std::byte* to, const std::byte* from, Bytes length) {
    std::memcpy(to, from, size);
    std::memcpy(to + length - size, from + length - size, size);
}

/// memcpy for at least one byte, inline for short runs, where the call would cost more than the copy.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const std::byte* from, Bytes length) {
    if (length > 128)
        std::memcpy(to, from, length);
    else if (length > 64)
        copy_ends<64>(to, from, length);
    else if (length > 32)
        copy_ends<32>(to, from, length);
    else if (length > 16)
        copy_ends<16>(to, from, length);
    else if (length >= 8)
        copy_ends<8>(to, from, length);
    else if (length >= 4)
        copy_ends<4>(to, from, length);
    else if (length >= 2)
        copy_ends<2>(to, from, length);
    else
        *to = *from;
}

/// Memory addressed from an origin of its own: the byte `origin` lies at `data`.
struct Image {
    std::byte* data = nullptr;
    Bytes origin = 0;

    std::byte* at(Bytes address) const { return data + (address - origin); }
};

/// Copies each run from its position in `stream` to its offset in `spread` for a write, and back for a read.
void copy_runs(Direction direction, const Batch& batch, Image spread, Image stream);

}  // namespace spanio::adio
