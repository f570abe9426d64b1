#pragma once

#include <chrono>

#include "adio/options.hpp"

namespace spanio::adio {

/// What one rank saw of a transfer. A call adds to the profile that it is given, and reads no clock without one.
struct Profile {
    void add(Route taken, Bytes more_bytes, Count more_runs) {
        route = taken;
        bytes += more_bytes;
        runs += more_runs;
    }

    std::optional<Route> route;
    Bytes bytes = 0;
    Count runs = 0;
    bool plan_reused = false;
    /// The two-phase route took ranks that may be on one node for nodes of their own.
    bool lacked_shared_memory = false;

    double plan_seconds = 0;
    double copy_seconds = 0;
    double io_seconds = 0;
    /// Messages, and waiting for other ranks.
    double exchange_seconds = 0;
};

/// Adds its own lifetime to one phase of a profile.
class PhaseTimer {
public:
    PhaseTimer(Profile* profile, double Profile::*phase) : seconds_{profile != nullptr ? &(profile->*phase) : nullptr} {
        if (seconds_ != nullptr) start_ = Clock::now();
    }
    ~PhaseTimer() {
        if (seconds_ != nullptr) *seconds_ += std::chrono::duration<double>{Clock::now() - start_}.count();
    }
    PhaseTimer(const PhaseTimer&) = delete;
    PhaseTimer& operator=(const PhaseTimer&) = delete;

private:
    using Clock = std::chrono::steady_clock;

    double* seconds_;
    Clock::time_point start_;
};

}  // namespace spanio::adio
