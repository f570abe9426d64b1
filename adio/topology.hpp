#pragma once

#include <span>
#include <vector>

namespace spanio::adio {

/// Which ranks share memory. Nodes are numbered in the order of their lowest ranks.
class Topology {
public:
    /// From the lowest rank on each rank's node.
    explicit Topology(std::span<const int> leaders);

    int ranks() const { return static_cast<int>(node_of_.size()); }
    int nodes() const { return static_cast<int>(members_.size()); }
    int node_of(int rank) const { return node_of_[rank]; }
    /// In rising order.
    std::span<const int> members(int node) const { return members_[node]; }
    /// The place of `rank` among the members of its node.
    int seat_of(int rank) const;

    /// `count` different ranks, spread evenly over the nodes.
    std::vector<int> spread(int count) const;

private:
    std::vector<int> node_of_;
    std::vector<std::vector<int>> members_;
};

}  // namespace spanio::adio
