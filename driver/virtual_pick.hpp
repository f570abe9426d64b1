#pragma once

#include "adio/layout.hpp"

/// Follows wanted bytes through a hyperslab's layout, in either direction.
///
/// `wanted` is ascending, and so is the result, which has the same positions: those of the transfer's stream. What is
/// regular in both layouts stays a repeat, and the time follows the one with fewer runs.
namespace spanio::driver {

/// The bytes of `wanted` that `hyperslab` selects, each moved from its offset to its position in the hyperslab.
adio::Layout into_hyperslab(const adio::Layout& wanted, const adio::Layout& hyperslab);

/// The reverse: each is moved from a position in the hyperslab to its offset. `hyperslab` may be one tile.
adio::Layout out_of_hyperslab(const adio::Layout& wanted, const adio::Layout& hyperslab);

}  // namespace spanio::driver
