#pragma once

#include <string_view>

#include "driver/mapping.hpp"

namespace spanio::driver {

/// Why a call is left to HDF5, which still runs it on spanio's file driver.
enum class Obstacle {
    selection_in_list,
    transform,
    pointers,
    compact,
    external,
    no_storage,
    independent_filtered_write,
    little_of_filtered_chunks,
    chosen_chunk_optimisation,
    no_fill_value,
    no_elements,
};

/// The reason, and what a user can change.
std::string_view explain(Obstacle obstacle);

/// Reads or writes the datasets of one call, none of them virtual, or does nothing and returns why. In a collective
/// call all ranks return the same, or all throw.
std::optional<Obstacle> transfer(const Call& call, adio::FunctionRef<std::span<const Access>()> accesses);

}  // namespace spanio::driver
