#include "adio/team.hpp"

#include "adio/schedule.hpp"

namespace spanio::adio {
namespace {

/// A mask, its patterns and the spare parcel come before the lanes' messages.
constexpr int messages_before_lanes = 3;

Comm split_by_node(const Comm& all) {
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(all.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), "MPI_Comm_split_type");
    return {node, all};
}

Comm split_off(const Comm& all, bool joins) {
    MPI_Comm part = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split(all.get(), joins ? 0 : MPI_UNDEFINED, 0, &part), "MPI_Comm_split");
    return {part, all};
}

Comm alone(const Comm& all) {
    MPI_Comm self = MPI_COMM_NULL;
    check_mpi(MPI_Comm_dup(MPI_COMM_SELF, &self), "MPI_Comm_dup");
    return {self, all};
}

}  // namespace

Team::Team(const Comm& all, Bytes window, bool share_memory) : all_{all}, window_{window} {
    if (share_memory) join(split_by_node(all));
    if (node_.size() > 1) shared_ = Memory::shared(node_, Slot::size_for(window) * lanes_ * node_.size());
    is_broken_up_ = !shared_ && node_.size() != 1;
    if (is_broken_up_) join(alone(all));
    if (node_.size() < all.size()) leaders_ = split_off(all, node_.rank() == 0);

    int leader = all.rank();
    node_.broadcast(leader);
    const Gathered<int> leaders = all.gather_all(std::span<const int>{&leader, 1});
    all.all_or_none([&] {
        topology_.emplace(leaders.items);
        if (!shared_) shared_ = Memory{Slot::size_for(window) * lanes_};
        private_ = Memory{Parcel::room_for(window) * (messages_before_lanes + (lanes_ > lanes_per_role ? lanes_ : 0))};
    });
}

void Team::join(Comm node) {
    node_ = std::move(node);
    lanes_ = node_.size() < all_.size() ? 2 * lanes_per_role : lanes_per_role;
}

Slot Team::slot(int host, int lane) const {
    return {shared_.data() + (Count{topology_->seat_of(host)} * lanes_ + lane) * Slot::size_for(window_), window_};
}

Coverage Team::cover(const Request& request, Grid grid) const {
    Mask mask{grid, reinterpret_cast<std::uint64_t*>(private_.data())};
    return mask.cover(request, reinterpret_cast<Pattern*>(private_.data() + Parcel::room_for(window_)));
}

Message Team::message(int lane) const {
    return {private_.data() + (messages_before_lanes + lane) * Parcel::room_for(window_), window_};
}

}  // namespace spanio::adio
