#pragma once

#include "adio/memory.hpp"
#include "adio/message.hpp"
#include "adio/slot.hpp"
#include "adio/topology.hpp"

namespace spanio::adio {

/// The ranks of one node, with the memory that the two-phase route works in. Where they cannot share memory, each is
/// a node of its own.
class Team {
public:
    /// Collective; borrows `all`.
    Team(const Comm& all, Bytes window, bool share_memory);

    const Comm& all() const { return all_; }
    const Comm& node() const { return node_; }
    /// The first rank of each node; null elsewhere, and where there is one node.
    const Comm& leaders() const { return leaders_; }
    const Topology& topology() const { return *topology_; }
    /// Memory was not to be shared, or could not be.
    bool is_broken_up() const { return is_broken_up_; }

    /// `host` is a rank of `all` on this node.
    Slot slot(int host, int lane) const;

    /// This rank's own: one message for each lane, and a parcel for passing use.
    Message message(int lane) const;
    Parcel spare_parcel() const { return Parcel{message(-1).start()}; }
    /// The cells of `grid` that `request` has, valid until the next call.
    Coverage cover(const Request& request, Grid grid) const;

private:
    void join(Comm node);

    const Comm& all_;
    Bytes window_;
    Comm node_;
    Comm leaders_;
    int lanes_ = 0;
    bool is_broken_up_ = false;
    std::optional<Topology> topology_;
    Memory shared_;
    Memory private_;
};

}  // namespace spanio::adio
