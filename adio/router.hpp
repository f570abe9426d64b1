#pragma once

#include "adio/direct_route.hpp"
#include "adio/open_file.hpp"
#include "adio/two_phase_route.hpp"
#include "adio/view_route.hpp"

namespace spanio::adio {

/// Sends each of a file's transfers down a route. For a collective call, one reduction of fixed size finds a failed
/// rank, gives the figures that choose the route, and confirms a plan.
class Router {
public:
    /// Borrows `file`.
    explicit Router(OpenFile& file);

    void transfer(Direction direction, const Request& request, Profile* profile);
    void transfer_all(Direction direction, const Request& request, Profile* profile);
    void exchange(Direction direction, const Request& request, Storage& shares, Bytes share_size, Profile* profile);

    bool atomic() const;
    ViewRoute& view() { return view_; }

private:
    struct Ballot;
    Ballot poll(Direction direction, const Request& request, Profile* profile);

    WriteLocks* locks() { return locks_ ? &*locks_ : nullptr; }

    OpenFile& file_;
    std::optional<WriteLocks> locks_;  // where writes have to lock
    DirectRoute direct_;
    TwoPhaseRoute two_phase_;
    ViewRoute view_;
    /// Setting up the two-phase route takes about as long as moving this many bytes. A file waits until the route
    /// would have saved that much, so a short job never pays.
    double set_up_cost_ = 8 * mib;
    std::vector<Extent> footprint_;
    Datatype ballot_type_;
    Operation add_ballots_;
};

}  // namespace spanio::adio
