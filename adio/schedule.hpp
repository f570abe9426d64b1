#pragma once

#include "adio/domains.hpp"
#include "adio/topology.hpp"

namespace spanio::adio {

/// The windows that one rank has open at a time in each of its roles.
inline constexpr int lanes_per_role = 3;

/// One aggregator's window of one round.
struct Stop {
    int aggregator = 0;
    Count round = 0;
};

/// Who does what for a window, seen from one rank. Needs no MPI.
///
/// All ranks of a node meet in each window that the node touches: in the aggregator's memory if it is one of them,
/// and otherwise in that of a *courier*, who exchanges one message with the aggregator. Each rank takes its stops by
/// round, and within a round by the distance to the other node. As all keep to that order, no rank waits
/// for one that waits for it, and at any time each node talks to a different one.
class Roles {
public:
    /// Borrows `topology`.
    Roles(const Topology& topology, std::vector<int> aggregator_ranks, int rank);

    const Topology& topology() const { return *topology_; }
    int node() const { return node_; }
    int aggregators() const { return static_cast<int>(ranks_.size()); }
    int rank_of(int aggregator) const { return ranks_[aggregator]; }
    bool is_near(int aggregator) const { return topology_->node_of(rank_of(aggregator)) == node_; }
    /// The rank of `node` in whose memory it meets for the aggregator's windows.
    int host(int node, int aggregator) const;
    /// Which of its host's lanes takes a stop. Couriers' lanes come after aggregators'.
    int lane(Stop stop) const;

    /// All aggregators, in the order of this node's visits.
    const std::vector<int>& visited() const { return visited_; }
    /// Those of them whose windows this rank hosts.
    const std::vector<int>& hosted() const { return hosted_; }
    /// The nodes that an aggregator here serves, for `step` from 1 to below the number of nodes.
    int peer(int step) const { return (node_ + topology_->nodes() - step) % topology_->nodes(); }

private:
    const Topology* topology_;
    std::vector<int> ranks_;
    int node_;
    std::vector<int> visited_;
    std::vector<int> hosted_;
};

/// The stops at which some aggregators' windows touch a footprint, by round. Only its constructor allocates.
class Itinerary {
public:
    /// Borrows `aggregators`, whose order holds within a round.
    explicit Itinerary(std::span<const int> aggregators) : aggregators_{aggregators} {
        queue_.reserve(aggregators.size());
    }

    void start(const Domains& domains, Footprint footprint);
    std::optional<Stop> next();

private:
    void enqueue(std::size_t index, Count from_round);

    std::span<const int> aggregators_;
    Domains domains_;
    Footprint footprint_;
    std::vector<std::pair<Count, std::size_t>> queue_;  // a heap of each aggregator's next round
};

}  // namespace spanio::adio
