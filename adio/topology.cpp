#include "adio/topology.hpp"

#include <algorithm>
#include <cstdint>

namespace spanio::adio {

Topology::Topology(std::span<const int> leaders) : node_of_(leaders.size()) {
    for (int rank = 0; rank < ranks(); ++rank) {
        if (leaders[rank] == rank) members_.emplace_back();
        node_of_[rank] = leaders[rank] == rank ? nodes() - 1 : node_of_[leaders[rank]];
        members_[node_of_[rank]].push_back(rank);
    }
}

int Topology::seat_of(int rank) const {
    const auto team = members(node_of(rank));
    return static_cast<int>(std::ranges::lower_bound(team, rank) - team.begin());
}

std::vector<int> Topology::spread(int count) const {
    std::vector<int> chosen;
    if (count <= nodes()) {
        for (std::int64_t k = 0; k < count; ++k) chosen.push_back(members_[k * nodes() / count].front());
        return chosen;
    }
    for (std::size_t seat = 0; std::ssize(chosen) < count; ++seat)
        for (const auto& team : members_)
            if (seat < team.size() && std::ssize(chosen) < count) chosen.push_back(team[seat]);
    return chosen;
}

}  // namespace spanio::adio
