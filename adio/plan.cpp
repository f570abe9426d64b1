#include "adio/plan.hpp"

#include "adio/team.hpp"

namespace spanio::adio {
namespace {

/// Of all nodes together, unless that leaves a node fewer than the least.
constexpr std::size_t max_extents = 65536;
constexpr std::size_t least_extents = 16;

}  // namespace

std::vector<Extent> Plan::node_footprint(std::vector<Extent> of_ranks, int nodes, Bytes min_gap) {
    std::vector<Extent> footprint = unite(std::move(of_ranks), min_gap);
    coarsen(footprint, std::max(max_extents / nodes, least_extents));
    return footprint;
}

Plan Plan::discover(const Team& team, Footprint own, Bytes min_gap) {
    Plan plan;
    Failure failure;
    std::vector<Extent>& extents = plan.nodes.items;
    failure.attempt([&] {
        extents = node_footprint(team.node().gather_all(own).items, team.topology().nodes(), min_gap);
        plan.nodes.starts = {0, static_cast<int>(extents.size())};
    });
    if (team.topology().nodes() > 1) {
        if (team.leaders()) failure.attempt_anyway([&] { plan.nodes = team.leaders().gather_all(Footprint{extents}); });
        failure.attempt_anyway([&] {
            team.node().broadcast(extents);
            team.node().broadcast(plan.nodes.starts);
        });
    }
    failure.attempt([&] {
        plan.own.assign(own.begin(), own.end());
        plan.all = unite(extents, min_gap);
    });
    team.all().agree(failure);
    return plan;
}

void PlanCache::Vote::add(const Vote& other) {
    std::ranges::transform(shifts, other.shifts, shifts.begin(), intersection);
}

PlanCache::Vote PlanCache::vote(Footprint own) const {
    Vote vote;
    std::ranges::transform(std::span{plans_}.first(size_), vote.shifts.begin(), [&](const Plan& plan) {
        if (own.size() != plan.own.size()) return Extent{};
        if (own.empty()) return Extent{-max_offset, max_offset};
        const Bytes shift = own.front().begin - plan.own.front().begin;
        const auto moved = [=](Extent extent) { return extent.shifted(shift); };
        return std::ranges::equal(own, plan.own, {}, {}, moved) ? Extent{shift, shift + 1} : Extent{};
    });
    return vote;
}

std::optional<PlanCache::Found> PlanCache::find(const Vote& all) {
    const auto* shifts = std::ranges::find(all.shifts, 1, &Extent::size);
    if (shifts == all.shifts.end()) return std::nullopt;
    auto* const found = plans_.begin() + (shifts - all.shifts.begin());
    std::rotate(plans_.begin(), found, found + 1);
    return Found{&plans_.front(), shifts->begin};
}

PlanCache::Found PlanCache::add(Plan plan) noexcept {
    std::shift_right(plans_.begin(), plans_.end(), 1);
    plans_.front() = std::move(plan);
    size_ = std::min(size_ + 1, capacity);
    return {&plans_.front(), 0};
}

}  // namespace spanio::adio
