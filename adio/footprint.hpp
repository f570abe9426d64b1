#pragma once

#include <span>
#include <vector>

#include "adio/extent.hpp"

namespace spanio::adio {

/// A few disjoint extents, in order, outside which a rank or a node touches nothing.
using Footprint = std::span<const Extent>;

/// The extents of `footprint` that end after `offset`.
inline Footprint after(Footprint footprint, Bytes offset) {
    return {std::ranges::upper_bound(footprint, offset, {}, &Extent::end), footprint.end()};
}

inline bool touches(Footprint footprint, Extent range) {
    const Footprint rest = after(footprint, range.begin);
    return !rest.empty() && rest.front().begin < range.end;
}

/// Closes the narrowest gaps between disjoint, ordered `extents` until at most `limit` are left. Returns the widest
/// gap that it closed.
Bytes coarsen(std::vector<Extent>& extents, std::size_t limit);

/// The footprint of any extents, with no gap of `min_gap` or less.
std::vector<Extent> unite(std::vector<Extent> extents, Bytes min_gap);

}  // namespace spanio::adio
