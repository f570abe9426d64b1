#include "adio/two_phase_route.hpp"

#include <numeric>

#include "adio/backoff.hpp"

namespace spanio::adio {
namespace {

/// Allocates the file's blocks in one go, which is faster than window by window, if most of them will be written.
void reserve(Storage& file, PlanCache::Found found, Bytes size) {
    Bytes reach = 0;
    for (const Extent& extent : found.plan->all) reach += extent.size();
    if (reach / 2 > size) return;
    for (const Extent& extent : found.plan->all) file.reserve(extent.shifted(found.shift));
}

}  // namespace

PlanCache::Vote TwoPhaseRoute::vote(Footprint footprint) {
    if (roles_ && !next_rounds_) next_rounds_ = std::make_unique<Rounds>(*team_, *roles_);
    return plans_.vote(footprint);
}

void TwoPhaseRoute::set_up() {
    if (roles_) return;
    team_.emplace(comm_, tuning_.window, tuning_.options.shared_memory);
    try {
        comm_.all_or_none([&] {
            const Topology& topology = team_->topology();
            roles_.emplace(topology, topology.spread(tuning_.aggregators_for(topology.nodes(), comm_.size())),
                           comm_.rank());
            next_rounds_ = std::make_unique<Rounds>(*team_, *roles_);
        });
    } catch (...) {
        next_rounds_.reset();
        roles_.reset();
        throw;
    }
}

PlanCache::Found TwoPhaseRoute::plan_for(const Call& call) {
    const PhaseTimer timer{call.profile, &Profile::plan_seconds};
    set_up();
    const auto found = plans_.find(call.votes);
    if (call.profile != nullptr) {
        call.profile->plan_reused = found.has_value();
        call.profile->lacked_shared_memory = team_->is_broken_up();
    }
    return found ? *found : plans_.add(Plan::discover(*team_, call.footprint, tuning_.call_cost));
}

void TwoPhaseRoute::transfer(const Call& call, Storage& file) {
    const PlanCache::Found plan = plan_for(call);
    const auto deal = tuning_.cyclic ? Domains::cyclic : Domains::contiguous;
    const Domains domains = deal(call.survey.offsets, tuning_.lock_unit, tuning_.window, roles_->aggregators());
    if (call.direction == Direction::write && comm_.rank() == 0) reserve(file, plan, call.survey.sieved);
    run(*std::exchange(next_rounds_, nullptr), call, plan, domains, {file, tuning_.fill_gap()});
}

void TwoPhaseRoute::exchange(const Call& call, Storage& shares, Bytes share_size) {
    const PlanCache::Found plan = plan_for(call);
    std::optional<Roles> roles;
    std::optional<Rounds> rounds;
    comm_.all_or_none([&] {
        std::vector<int> ranks(comm_.size());
        std::iota(ranks.begin(), ranks.end(), 0);
        rounds.emplace(*team_, roles.emplace(team_->topology(), std::move(ranks), comm_.rank()));
    });
    run(*rounds, call, plan, {0, share_size, tuning_.window, comm_.size()}, {shares, 0});
}

void TwoPhaseRoute::run(Rounds& rounds, const Call& call, PlanCache::Found plan, const Domains& domains, WindowIo io) {
    const Failure failure =
        rounds.run({call.direction, call.request, *plan.plan, plan.shift, domains, call.survey, io, call.profile});
    const PhaseTimer timer{call.profile, &Profile::exchange_seconds};
    Backoff{comm_}.agree(failure);
}

}  // namespace spanio::adio
