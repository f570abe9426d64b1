#pragma once

#include <array>

#include "adio/comm.hpp"
#include "adio/footprint.hpp"

namespace spanio::adio {

class Team;

/// Which node has data where. It holds for any transfer whose ranks have the same footprints, moved by one distance.
struct Plan {
    /// Collective. Gaps up to `min_gap` are not worth keeping.
    static Plan discover(const Team& team, Footprint own, Bytes min_gap);
    /// The footprint that a node shows to the others, so small that every rank can hold them all.
    static std::vector<Extent> node_footprint(std::vector<Extent> of_ranks, int nodes, Bytes min_gap);

    std::vector<Extent> own;
    Gathered<Extent> nodes;
    std::vector<Extent> all;
};

/// The latest plans of a file. All ranks make the same calls, so they keep the same plans in the same order.
class PlanCache {
public:
    static constexpr std::size_t capacity = 8;

    /// For each plan, the distances by which it could be moved to serve a transfer: none, one or any.
    struct Vote {
        void add(const Vote& other);
        std::array<Extent, capacity> shifts{};
    };
    Vote vote(Footprint own) const;

    struct Found {
        const Plan* plan;
        Bytes shift;
    };
    /// From the sum of all ranks' votes on a transfer that is not empty.
    std::optional<Found> find(const Vote& all);
    /// Takes the place of the plan that was used least recently.
    Found add(Plan plan) noexcept;

private:
    std::array<Plan, capacity> plans_;  // the latest first
    std::size_t size_ = 0;
};

}  // namespace spanio::adio
