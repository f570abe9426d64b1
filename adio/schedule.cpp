#include "adio/schedule.hpp"

#include <functional>
#include <numeric>

namespace spanio::adio {

Roles::Roles(const Topology& topology, std::vector<int> aggregator_ranks, int rank)
    : topology_{&topology},
      ranks_{std::move(aggregator_ranks)},
      node_{topology.node_of(rank)},
      visited_(ranks_.size()) {
    std::iota(visited_.begin(), visited_.end(), 0);
    std::ranges::stable_sort(visited_, {}, [&](int aggregator) {
        return (topology.node_of(rank_of(aggregator)) - node_ + topology.nodes()) % topology.nodes();
    });
    // The ranks of a node start at different windows, and each ends at its own, which is then in its cache.
    const auto near_end = std::ranges::partition_point(visited_, [&](int aggregator) { return is_near(aggregator); });
    if (const auto near = near_end - visited_.begin(); near > 0)
        std::rotate(visited_.begin(), visited_.begin() + (topology.seat_of(rank) + 1) % near, near_end);
    std::ranges::copy_if(visited_, std::back_inserter(hosted_),
                         [&](int aggregator) { return host(node_, aggregator) == rank; });
}

int Roles::host(int node, int aggregator) const {
    if (topology_->node_of(rank_of(aggregator)) == node) return rank_of(aggregator);
    // From the back, since aggregators sit at the front.
    const auto team = topology_->members(node);
    return team[team.size() - 1 - aggregator % team.size()];
}

int Roles::lane(Stop stop) const {
    if (is_near(stop.aggregator)) return static_cast<int>(stop.round % lanes_per_role);
    const Count turn = stop.aggregator / std::ssize(topology_->members(node_));
    return lanes_per_role + static_cast<int>((stop.round + turn) % lanes_per_role);
}

void Itinerary::start(const Domains& domains, Footprint footprint) {
    domains_ = domains;
    footprint_ = footprint;
    queue_.clear();
    for (std::size_t index = 0; index < aggregators_.size(); ++index) enqueue(index, 0);
}

std::optional<Stop> Itinerary::next() {
    if (queue_.empty()) return std::nullopt;
    std::ranges::pop_heap(queue_, std::greater{});
    const auto [round, index] = queue_.back();
    queue_.pop_back();
    enqueue(index, round + 1);
    return Stop{aggregators_[index], round};
}

void Itinerary::enqueue(std::size_t index, Count from_round) {
    if (const auto round = domains_.next_round(aggregators_[index], from_round, footprint_)) {
        queue_.emplace_back(*round, index);
        std::ranges::push_heap(queue_, std::greater{});
    }
}

}  // namespace spanio::adio
