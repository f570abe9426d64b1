#include "adio/direct_route.hpp"

#include <climits>

namespace spanio::adio {
namespace {

/// The kernel takes longer to step through shorter pieces than we take to copy them.
constexpr Bytes shortest_piece = 4 * kib;

using Lock = PosixStorage::Lock;

std::optional<Lock> lock_for(const DirectRoute::Call& call, Cluster cluster) {
    if (call.locks == nullptr) return std::nullopt;
    return std::optional<Lock>{std::in_place, *call.locks, cluster.extent,
                               cluster.has_gaps ? Lock::Kind::exclusive : Lock::Kind::shared};
}

}  // namespace

void DirectRoute::transfer(const Call& call) {
    const Request& request = call.request;
    const bool in_place = request.packed() && request.disjoint() &&
                          (request.run_count() == 1 || request.size() / shortest_piece >= request.run_count());
    const bool writing = call.direction == Direction::write;
    const Bytes max_gap = writing && call.locks == nullptr ? 0 : tuning_.sieve_gap(call.direction);

    request.for_each_cluster(max_gap, call.gaps, [&](Cluster cluster) {
        const Extent range = cluster.extent;
        if (writing) storage_.reserve(range);
        if (in_place && !cluster.has_gaps) return move_in_place(call, range);
        // Aligned windows let the kernel use its largest pages.
        for (Bytes begin = range.begin, end = 0; begin < range.end; begin = end) {
            end = range.end - begin <= tuning_.window ? range.end : round_down(begin, tuning_.window) + tuning_.window;
            move_staged(call, {{begin, end}, cluster.has_gaps});
        }
    });
}

void DirectRoute::move_in_place(const Call& call, Extent range) {
    const PhaseTimer timer{call.profile, &Profile::io_seconds};
    const auto lock = lock_for(call, {range});
    Bytes offset = range.begin;
    const auto flush_up_to = [&](Bytes end) {
        storage_.move_pieces(call.direction, std::exchange(offset, end), pieces_);
        pieces_.clear();
    };
    pieces_.clear();
    for (const Part& part : call.request.parts_in(range)) {
        part.file.walk_offsets(range, [&](const Batch& batch) {
            batch.for_each([&](Run run) {
                if (pieces_.size() == IOV_MAX) flush_up_to(run.offset);
                pieces_.push_back({part.buffer->at(run.position), static_cast<std::size_t>(run.length)});
            });
        });
    }
    flush_up_to(range.end);
}

void DirectRoute::move_staged(const Call& call, Cluster window) {
    if (!window_) window_ = Memory{tuning_.window};
    const auto move = [&](Direction direction) {
        const PhaseTimer timer{call.profile, &Profile::io_seconds};
        storage_.move(direction, window.extent, window_.data());
    };
    const auto lock = lock_for(call, window);
    if (call.direction == Direction::read || window.has_gaps) move(Direction::read);
    {
        const PhaseTimer timer{call.profile, &Profile::copy_seconds};
        call.request.copy(call.direction, window.extent, window_.data());
    }
    if (call.direction == Direction::write) move(Direction::write);
}

}  // namespace spanio::adio
