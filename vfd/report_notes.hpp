#pragma once

#include "driver/transfer.hpp"

/// The report's notes on transfers that were forwarded or slow. Each note is one bit.
namespace spanio::vfd {

enum class Slowness {
    no_connector,
    independent_short_runs,
    no_locks,
    forced_direct,
    view_route,
    mpiio_backend,
    no_shared_memory,
    new_plans,
    tiny_transfers,
};

/// Obstacles come first.
inline constexpr int first_slowness = 32;
constexpr std::uint64_t note_of(driver::Obstacle obstacle) { return std::uint64_t{1} << static_cast<int>(obstacle); }
constexpr std::uint64_t note_of(Slowness cause) {
    return std::uint64_t{1} << (first_slowness + static_cast<int>(cause));
}

/// The reason, and after a semicolon what a user can change.
std::string_view explain_note(int bit);

/// Follows one rank's transfers on one file.
class SlownessJudge {
public:
    std::uint64_t notes_on(const adio::File& file, adio::Direction direction, adio::Scope scope,
                           const adio::Profile& profile) noexcept;

private:
    adio::Count new_plans_in_a_row_ = 0;
    adio::Count tiny_transfers_in_a_row_ = 0;
};

}  // namespace spanio::vfd
