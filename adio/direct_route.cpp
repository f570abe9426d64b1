#include "adio/direct_route.hpp"

#include <climits>

namespace spanio::adio {
namespace {

/// The kernel takes longer to step through shorter pieces than we take to copy them.
constexpr Bytes shortest_piece = 4 * kib;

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

std::optional<WriteLocks::Lock> DirectRoute::lock_for(const Call& call, Cluster cluster) const {
    if (call.locks == nullptr) return std::nullopt;
    const Extent range = cluster.extent;
    if (cluster.has_gaps) return call.locks->own(range);
    // A lease slows down others' strided writes, so it reaches neither past the window nor into another array.
    const Bytes begin = round_down(range.begin, tuning_.window);
    Extent area{begin, begin + tuning_.window};
    if (const Extent guarded = call.request.parts_in(range).front().guarded; !guarded.empty())
        area = intersection(area, guarded);
    const bool may_lease = call.gaps == Request::Gaps::guarded && range.size() < tuning_.call_cost;
    return call.locks->share(range, may_lease ? area : Extent{});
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
    const auto move = [&](Direction direction, Extent part) {
        const PhaseTimer timer{call.profile, &Profile::io_seconds};
        storage_.move(direction, part, window_.data() + (part.begin - window.extent.begin));
    };
    const auto lock = lock_for(call, window);
    const bool by_runs = lock && window.has_gaps && call.locks->is_leased(window.extent);
    if (call.direction == Direction::read || (window.has_gaps && !by_runs)) move(Direction::read, window.extent);
    {
        const PhaseTimer timer{call.profile, &Profile::copy_seconds};
        call.request.copy(call.direction, window.extent, window_.data());
    }
    if (call.direction == Direction::read) return;
    if (!by_runs) return move(Direction::write, window.extent);
    for (const Part& part : call.request.parts_in(window.extent)) {
        part.file.walk_offsets(window.extent, [&](const Batch& batch) {
            batch.for_each([&](Run run) { move(Direction::write, {run.offset, run.offset + run.length}); });
        });
    }
}

}  // namespace spanio::adio
