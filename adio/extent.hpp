#pragma once

#include <algorithm>
#include <cstdint>

#include "adio/error.hpp"

namespace spanio::adio {

using Bytes = std::int64_t;
using Count = std::int64_t;

inline constexpr Bytes cache_line = 64;
inline constexpr Bytes kib = 1024;
inline constexpr Bytes mib = 1024 * kib;

/// No offset or size is larger, so sums of a few of them cannot overflow.
inline constexpr Bytes max_offset = Bytes{1} << 61;

enum class Direction { read, write };

[[noreturn]] inline void throw_too_large() { throw Error{"an offset or size is beyond the limit of 2^61 bytes"}; }

/// Sum, product and narrowing that throw where the result's magnitude is above `max_offset`.
constexpr Bytes checked_sum(Bytes a, Bytes b) {
    Bytes sum = 0;
    if (__builtin_add_overflow(a, b, &sum) || sum > max_offset || sum < -max_offset) throw_too_large();
    return sum;
}
constexpr Bytes checked_product(Bytes a, Bytes b) {
    Bytes product = 0;
    if (__builtin_mul_overflow(a, b, &product)) throw_too_large();
    return checked_sum(product, 0);
}
constexpr Bytes checked_size(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(max_offset)) throw_too_large();
    return static_cast<Bytes>(size);
}

/// For non-negative values.
constexpr Count divide_up(Bytes value, Bytes unit) { return (value + unit - 1) / unit; }
constexpr Bytes round_down(Bytes value, Bytes unit) { return value - value % unit; }
constexpr Bytes round_up(Bytes value, Bytes unit) { return divide_up(value, unit) * unit; }

/// The bytes [begin, end).
struct Extent {
    Bytes begin = 0;
    Bytes end = 0;

    constexpr bool empty() const { return end <= begin; }
    constexpr Bytes size() const { return empty() ? 0 : end - begin; }
    constexpr Extent shifted(Bytes by) const { return {begin + by, end + by}; }
    constexpr bool contains(Extent other) const { return begin <= other.begin && other.end <= end; }
    bool operator==(const Extent&) const = default;
};

constexpr Extent intersection(Extent a, Extent b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

constexpr Extent hull(Extent a, Extent b) {
    if (a.empty()) return b;
    if (b.empty()) return a;
    return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

}  // namespace spanio::adio
