#pragma once

#include <memory>

#include "adio/rounds.hpp"
#include "adio/tuning.hpp"

namespace spanio::adio {

/// Merges the ranks' bytes into windows, first inside each node and then between nodes, for aggregators to move.
class TwoPhaseRoute {
public:
    /// What the ranks have agreed on, and this rank's own footprint.
    struct Call {
        Direction direction;
        const Request& request;
        const Survey& survey;
        const PlanCache::Vote& votes;
        Footprint footprint;
        Profile* profile;
    };

    /// Borrows both. Costs nothing until the first transfer.
    TwoPhaseRoute(const Comm& comm, const Tuning& tuning) : comm_{comm}, tuning_{tuning} {}

    /// Makes ready for a transfer that may follow, so that one reduction can carry both the vote and a failure.
    PlanCache::Vote vote(Footprint footprint);

    /// Both are collective, and throw on all ranks or on none.
    void transfer(const Call& call, Storage& file);
    void exchange(const Call& call, Storage& shares, Bytes share_size);

private:
    void set_up();
    PlanCache::Found plan_for(const Call& call);
    void run(Rounds& rounds, const Call& call, PlanCache::Found plan, const Domains& domains, WindowIo io);

    const Comm& comm_;
    const Tuning& tuning_;
    std::optional<Team> team_;
    std::optional<Roles> roles_;
    std::unique_ptr<Rounds> next_rounds_;
    PlanCache plans_;
};

}  // namespace spanio::adio
