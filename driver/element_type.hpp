#pragma once

#include <optional>

#include "adio/layout.hpp"
#include "driver/hdf5.hpp"

namespace spanio::driver {

Bytes size_of(hid_t type);

/// An element is just its bytes, and points at nothing else in memory or in the file.
bool is_self_contained(hid_t type);

/// The bytes of a `file_type` element that a write from `memory_type` sets, where it leaves members of a compound as
/// they are. Positions equal offsets.
std::optional<adio::Layout> written_members(hid_t memory_type, hid_t file_type);

/// Narrows a layout of whole elements to the `members` of each.
adio::Layout narrowed(const adio::Layout& elements, Bytes element_size, const adio::Layout& members);

}  // namespace spanio::driver
