#pragma once

#include "adio/lane.hpp"
#include "adio/plan.hpp"
#include "adio/profile.hpp"
#include "adio/schedule.hpp"
#include "adio/survey.hpp"
#include "adio/team.hpp"
#include "adio/window_io.hpp"

namespace spanio::adio {

/// One rank's work in one two-phase transfer: as a visitor of slots, as an aggregator and as a courier.
///
/// The constructor makes every allocation, so that the ranks can agree on its success before any waits for another.
/// A rank that fails later keeps to the protocol, but touches no more data.
class Rounds {
public:
    struct Job {
        Direction direction;
        const Request& request;
        const Plan& plan;
        /// From the plan's offsets to the file's.
        Bytes shift;
        Domains domains;
        const Survey& survey;
        WindowIo& io;
        Profile* profile;
    };

    Rounds(const Team& team, const Roles& roles);
    Rounds(const Rounds&) = delete;
    Rounds& operator=(const Rounds&) = delete;

    /// Can be called once. Returns this rank's failure, for the ranks to agree on.
    Failure run(const Job& job);

private:
    /// A visitor gives a slot its coverage, and a write's bytes; it takes a read's bytes.
    enum class Visit { give, take };

    Lane visit(Visit purpose, Itinerary stops);
    Lane aggregate(int lane, Itinerary stops);
    Lane carry(int lane, Itinerary stops);

    /// Hands a write's bytes to another rank's slot as a parcel, unless there is no room.
    bool try_post(Slot slot, const Coverage& coverage);
    void start(Itinerary& stops, Footprint footprint) const;
    std::optional<Stop> next_in_lane(Itinerary& stops, int lane) const;
    Grid grid_at(Stop stop) const;
    bool node_touches(int node, Grid grid) const;
    Slot::Ticket ticket(Stop stop, Visit purpose) const;
    Message::Address address(int rank, Stop stop) const;
    bool writing() const { return job_->direction == Direction::write; }
    /// Runs a step that puts bytes in `slot` or takes them out, unless this rank or the slot has failed.
    void work(Slot slot, double Profile::*phase, FunctionRef<void()> step);

    const Team& team_;
    const Roles& roles_;
    const Job* job_ = nullptr;
    Failure failure_;
    /// For each of an aggregator's lanes, the round of its next file call. They take turns, so the calls ascend.
    std::array<Count, lanes_per_role> next_io_{};
    std::vector<Lane> lanes_;
};

}  // namespace spanio::adio
