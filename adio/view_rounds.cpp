#include "adio/view_rounds.hpp"

#include <array>
#include <bit>

#include "adio/view_overlap.hpp"

namespace spanio::adio {
namespace {

/// A gap of less than a page costs less than another call, and no block is allocated for it alone.
constexpr Bytes cheap_gap = 4 * kib - 1;
/// Extents of this mean length are worth a call each.
constexpr Bytes long_extent = 256 * kib;
/// Ranks read across their gaps while that fetches each byte at most this many times.
constexpr Count read_overlap = 4;

/// What the ranks learn of each other before the first round.
struct Outlook {
    Bytes file_size = 0;
    /// Each rank's bytes all lie after those of the ranks before it.
    bool apart = false;
};

/// What all ranks have pending in a window.
struct Load {
    Extent window;
    Count extents = 0;
    Bytes size = 0;
};

Outlook look_ahead(const ViewJob& job, const ViewRoute::Target& target, ViewHandle& handle) {
    const Comm& comm = target.comm;
    const Extent mine = job.request.offsets();
    Bytes reach = 0;
    check_mpi(MPI_Exscan(&mine.end, &reach, 1, MPI_INT64_T, MPI_MAX, comm.get()), "MPI_Exscan");
    const bool interleaved = comm.rank() > 0 && !mine.empty() && mine.begin < reach;

    Failure failure;
    Bytes size = 0;
    if (comm.rank() == 0 || !target.gaps_are_safe) failure.attempt([&] { size = handle.file_size(); });
    std::array<std::int64_t, 3> most{size, interleaved ? 1 : 0, failure ? 1 : 0};
    comm.reduce(most, MPI_MAX);
    if (most[2] != 0) comm.raise(failure);
    return {most[0], most[1] == 0};
}

class Rounds {
public:
    Rounds(const ViewJob& job, const ViewRoute::Target& target, ViewHandle& handle)
        : job_{job},
          target_{target},
          comm_{target.comm},
          handle_{handle},
          outlook_{look_ahead(job, target, handle)},
          cover_{job.request, bridges_gaps() ? cheap_gap : 0} {}

    void run() {
        if (writing()) failure_.attempt([&] { extend_file(); });
        bool reused = true;
        for (std::size_t round = 0; const auto effort = plan_round(); ++round) {
            failure_.attempt([&] {
                const PhaseTimer timer{job_.profile, &Profile::plan_seconds};
                reused = handle_.prepare(round, extents_) && reused;
                packed_ = handle_.packed().reserve(size_of(extents_));
            });
            move(*effort);
        }
        if (job_.profile != nullptr) job_.profile->plan_reused = reused;
    }

private:
    bool writing() const { return job_.direction == Direction::write; }
    Hint aggregation() const { return writing() ? handle_.wishes().cb_write : handle_.wishes().cb_read; }

    bool bridges_gaps() const {
        const bool aggregates = aggregation() == Hint::enable && comm_.size() > 1;
        if (writing())
            return outlook_.apart && target_.gaps_are_safe && !aggregates && handle_.wishes().ds_write != Hint::disable;
        if (handle_.wishes().ds_read == Hint::disable) return false;
        if (!handle_.capacity().shares_reads || aggregation() == Hint::disable) return true;
        return !aggregates && job_.survey.sieved / read_overlap <= job_.survey.offsets.size();
    }

    bool may_aggregate() const {
        if (aggregation() == Hint::disable || comm_.size() == 1) return false;
        return (writing() || handle_.capacity().shares_reads) && (aggregation() == Hint::enable || !outlook_.apart);
    }

    /// MPI-IO fills a gap past the end of the file with whatever its buffer holds.
    void extend_file() {
        const Bytes end = job_.survey.offsets.end;
        const char zero = 0;
        if (comm_.rank() == 0 && end > outlook_.file_size && target_.gaps_are_safe)
            check_mpi(MPI_File_write_at(target_.file, end - 1, &zero, 1, MPI_BYTE, MPI_STATUS_IGNORE),
                      "MPI_File_write_at");
        outlook_.file_size = std::max(outlook_.file_size, end);
    }

    /// Chooses `extents_`, and how all ranks move them. Nothing once all are done.
    std::optional<Effort> plan_round() {
        failure_.attempt([&] {
            const PhaseTimer timer{job_.profile, &Profile::plan_seconds};
            cover_.refill();
        });
        const PhaseTimer timer{job_.profile, &Profile::exchange_seconds};
        std::array<std::int64_t, 3> least{cover_.first_pending(), cover_.first_unseen(), failure_ ? 0 : 1};
        comm_.reduce(least, MPI_MIN);
        if (least[2] == 0) comm_.raise(failure_);
        if (least[0] == max_offset) return std::nullopt;

        has_gaps_ = cover_.has_gaps();
        const bool keeps_order = writing() && job_.atomic && !outlook_.apart;
        if (keeps_order || may_aggregate()) {
            const Load load = agree_on_window({least[0], least[1]});
            const bool together = may_aggregate() && is_worth_aggregating(load);
            if (together || keeps_order) {
                cover_.drop(load.window.end);
                if (writing()) settle_overlaps(load.window);
                return together && may_rewrite(load.window) ? Effort::together : Effort::alone;
            }
        }
        failure_.attempt([&] { cover_.peek(max_offset, extents_); });
        cover_.drop(max_offset);
        return Effort::alone;
    }

    /// Takes into `extents_` as much of `known` as the aggregators have room for.
    Load agree_on_window(Extent known) {
        const ViewHandle::Capacity& capacity = handle_.capacity();
        Bytes end = std::min(known.end, known.begin + std::max(round_down(width_, grain_), grain_));
        if (capacity.stripe > 0 && capacity.stripe % grain_ == 0 && round_down(end, capacity.stripe) > known.begin)
            end = round_down(end, capacity.stripe);
        failure_.attempt([&] { cover_.peek(end, extents_); });
        std::array<std::int64_t, 2> sums{std::ssize(extents_), size_of(extents_)};
        comm_.reduce(sums, MPI_SUM);
        if (sums[0] > capacity.extents && end - known.begin > grain_) {
            width_ = (end - known.begin) / divide_up(sums[0], capacity.extents);
            return agree_on_window(known);
        }
        if (sums[0] < capacity.extents / 4) width_ = std::min(2 * width_, widest_);
        return {{known.begin, comm_.reduce(hull_of(extents_).end, MPI_MAX)}, sums[0], sums[1]};
    }

    bool is_worth_aggregating(const Load& load) const {
        const Bytes spared = load.extents * cheap_gap;
        if (load.window.size() > load.size + spared) return false;
        if (aggregation() == Hint::enable) return true;
        return writing() ? load.extents > 1 && load.size / load.extents < long_extent
                         : spared > read_overlap * load.window.size();
    }

    /// MPI orders overlapping writes only within one call and in atomic mode, and OMPIO loses bytes of them.
    void settle_overlaps(Extent window) {
        failure_.attempt([&] { overlaps_.mark(window, extents_); });
        comm_.agree(failure_);
        overlaps_.exchange(comm_);
        failure_.attempt([&] { overlaps_.yield(extents_); });
    }

    /// Aggregators write back the gaps of their windows.
    bool may_rewrite(Extent window) const {
        return !writing() || target_.gaps_are_safe || comm_.reduce(size_of(extents_), MPI_SUM) == window.size();
    }

    void move(Effort effort) {
        if (writing() && !has_gaps_) failure_.attempt([&] { copy(); });
        {
            const PhaseTimer timer{job_.profile, &Profile::exchange_seconds};
            failure_.attempt_anyway([&] { handle_.set_view(); });
            if (effort == Effort::together) comm_.agree(failure_);
        }
        failure_.attempt([&] {
            if (!writing() || has_gaps_) {
                call(Direction::read, effort);
                copy();
            }
            if (writing()) call(Direction::write, effort);
        });
    }

    void copy() {
        const PhaseTimer timer{job_.profile, &Profile::copy_seconds};
        handle_.packed().copy(job_.direction, job_.request, extents_, has_gaps_);
    }

    /// Asks for nothing past the end of the file, where MPI-IO makes up bytes and counts.
    void call(Direction direction, Effort effort) {
        const PhaseTimer timer{job_.profile, &Profile::io_seconds};
        Bytes present = 0;
        Bytes missing = 0;
        for (const Extent extent : extents_) {
            const Bytes end = std::clamp(outlook_.file_size, extent.begin, extent.end);
            present += end - extent.begin;
            missing += extent.end - end;
        }
        handle_.move(direction, effort, packed_, present);
        std::fill_n(packed_ + present, missing, std::byte{0});
    }

    const ViewJob& job_;
    const ViewRoute::Target& target_;
    const Comm& comm_;
    ViewHandle& handle_;
    Outlook outlook_;
    Cover cover_;
    Bytes grain_ = Bytes{1} << std::countr_zero(static_cast<std::uint64_t>(job_.survey.alignment_bits | 4 * kib));
    Overlaps overlaps_{grain_};
    Bytes widest_ = std::min(handle_.capacity().window, overlaps_.widest_window());
    Bytes width_ = widest_;
    Failure failure_;

    // The current round.
    Extents extents_;
    bool has_gaps_ = false;
    std::byte* packed_ = nullptr;
};

}  // namespace

void transfer_in_rounds(const ViewJob& job, const ViewRoute::Target& target, ViewHandle& handle) {
    Rounds{job, target, handle}.run();
}

}  // namespace spanio::adio
