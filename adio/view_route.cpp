#include "adio/view_route.hpp"

#include <array>

#include "adio/view_claims.hpp"

namespace spanio::adio {
namespace {

/// A gap of less than a page costs less than another call, and no block is allocated for it alone.
constexpr Bytes cheap_gap = 4 * kib - 1;
/// Extents of this mean length are worth a call each.
constexpr Bytes long_extent = 256 * kib;
/// Of all ranks in one window. Aggregators spend about a hundred bytes on each.
constexpr Count max_window_extents = 2 * Cover::max_extents;
/// So many calls outweigh the agreement on a round.
constexpr Count extents_in_short_round = 256;

/// How the ranks move the extents of a round.
enum class Effort {
    alone,     ///< all at once, each its own
    in_turns,  ///< one after another, so that each may write back its gaps
    together,  ///< through MPI-IO's aggregators
};

/// Collective. Each rank's bytes all lie after those of the ranks before it.
bool lie_apart(const Comm& comm, Extent mine) {
    Bytes reach = 0;
    check_mpi(MPI_Exscan(&mine.end, &reach, 1, MPI_INT64_T, MPI_MAX, comm.get()), "MPI_Exscan");
    return comm.reduce(comm.rank() > 0 && !mine.empty() && mine.begin < reach ? 1 : 0, MPI_MAX) == 0;
}

}  // namespace

/// One rank's work in one transfer. A rank that fails keeps to the protocol until the next agreement.
class ViewRoute::Transfer {
public:
    Transfer(ViewRoute& route, Direction direction, const Request& request, const Survey& survey, bool atomic,
             Profile* profile)
        : route_{route},
          direction_{direction},
          request_{request},
          survey_{survey},
          atomic_{atomic},
          profile_{profile} {}

    void run() {
        for (; const auto effort = plan_round(); ++round_) {
            work(&Profile::plan_seconds, [&] { packed_.hold(extents_); });
            writing() ? write(*effort) : read();
        }
        if (profile_ != nullptr) profile_->plan_reused = views_reused_.value_or(false);
    }

private:
    bool writing() const { return direction_ == Direction::write; }
    bool may_write_gaps() const { return tuning_.gaps_are_safe && tuning_.hints.ds_write != Wish::disable; }

    Effort best_effort() const {
        const Wish wish = tuning_.hints.cb_write;
        if (!writing() || comm_.size() == 1 || (apart_ && wish != Wish::enable)) return Effort::alone;
        // OMPIO has no aggregators for two ranks.
        if (handle_ && wish != Wish::disable && (handle_.is_romio() || comm_.size() > 2)) return Effort::together;
        return may_write_gaps() && survey_.size / survey_.runs < cheap_gap ? Effort::in_turns : Effort::alone;
    }

    bool bridges_gaps() const {
        if (!writing()) return tuning_.hints.ds_read != Wish::disable;
        return may_write_gaps() && (best_ == Effort::in_turns || (best_ == Effort::alone && apart_));
    }

    /// Chooses `extents_`, and how all ranks move them. Nothing once all are done.
    std::optional<Effort> plan_round() {
        work(&Profile::plan_seconds, [&] { cover_.refill(); });
        const PhaseTimer timer{profile_, &Profile::exchange_seconds};
        std::array<std::int64_t, 3> least{cover_.first_pending(), cover_.first_unseen(), failure_ ? 0 : 1};
        comm_.reduce(least, MPI_MIN);
        if (least[2] == 0) comm_.raise(failure_);
        window_ = {least[0], least[1]};
        if (window_.begin == max_offset) return std::nullopt;

        has_gaps_ = cover_.has_gaps();
        const bool keeps_order = writing() && atomic_ && !apart_;
        if (best_ == Effort::in_turns) return take(window_.end, Effort::in_turns);
        if (best_ == Effort::alone && !keeps_order) return take(max_offset, Effort::alone);
        const bool worth_aggregating = narrow_window();
        if (worth_aggregating && best_ == Effort::together) return claim_window(Effort::together);
        if (keeps_order) return claim_window(Effort::alone);
        return take(std::max(window_.end, cover_.end_of(extents_in_short_round)), Effort::alone);
    }

    Effort take(Bytes end, Effort effort) {
        failure_.attempt([&] { cover_.peek(end, extents_); });
        cover_.drop(end);
        return effort;
    }

    /// Cuts `window_` to what aggregators have room for. Returns whether its extents are short and close together.
    bool narrow_window() {
        const Bytes limit = handle_ ? handle_.window_end(window_.begin) : window_.begin + Cover::max_size;
        window_.end = std::min(window_.end, limit);
        while (true) {
            extents_.clear();
            failure_.attempt([&] { cover_.peek(window_.end, extents_); });
            std::array<std::int64_t, 2> sums{std::ssize(extents_), size_of(extents_)};
            comm_.reduce(sums, MPI_SUM);
            window_.end = comm_.reduce(std::max(hull_of(extents_).end, window_.begin), MPI_MAX);
            const auto [extents, size] = sums;
            if (extents <= max_window_extents || window_.size() <= 1) {
                const bool short_ones = extents > 1 && size / extents < long_extent;
                return window_.size() <= size + extents * cheap_gap &&
                       (short_ones || tuning_.hints.cb_write == Wish::enable);
            }
            window_.end = window_.begin + divide_up(window_.size(), divide_up(extents, max_window_extents));
        }
    }

    /// Leaves each byte of the window to one rank, since MPI orders overlapping writes only within one call and OMPIO
    /// loses bytes of them. For aggregators, the last rank also takes the gaps: their own way of filling one hangs if
    /// the read fails, and makes up bytes past the end of the file.
    Effort claim_window(Effort effort) {
        cover_.drop(window_.end);
        failure_.attempt([&] { claims_.mark(survey_.grid(window_), request_); });
        comm_.agree(failure_);
        claims_.exchange(comm_);
        has_gaps_ = effort == Effort::together && comm_.rank() == comm_.size() - 1 && claims_.leave_gaps();
        if (!may_write_gaps() && comm_.reduce(std::exchange(has_gaps_, false) ? 1 : 0, MPI_MAX) == 1)
            effort = Effort::alone;
        failure_.attempt([&] { claims_.settle(has_gaps_, extents_); });
        return effort;
    }

    void read() {
        // Through a view, MPI-IO leaves what lies past the end of the file untouched.
        work(&Profile::copy_seconds, [&] { std::ranges::fill(packed_.bytes(), std::byte{0}); });
        if (!handle_.is_romio() || !move_view(ViewHandle::Call::read_all)) move_extents(Direction::read);
        work(&Profile::copy_seconds, [&] { packed_.copy(direction_, request_, has_gaps_); });
    }

    void write(Effort effort) {
        if (effort == Effort::in_turns) {
            for (int turn = 0; turn < comm_.size(); ++turn) {
                if (turn == comm_.rank()) {
                    pack(effort);
                    move_extents(Direction::write);
                }
                const PhaseTimer timer{profile_, &Profile::exchange_seconds};
                comm_.barrier();
            }
            return;
        }
        pack(effort);
        const bool moved =
            effort == Effort::together ? write_together() : handle_.is_romio() && move_view(ViewHandle::Call::write);
        if (!moved) move_extents(Direction::write);
    }

    void pack(Effort effort) {
        if (has_gaps_ && effort == Effort::together)
            work(&Profile::io_seconds, [&] { packed_.sieve(storage_); });
        else if (has_gaps_)
            move_extents(Direction::read);
        work(&Profile::copy_seconds, [&] { packed_.copy(direction_, request_, has_gaps_); });
    }

    /// Collective. Returns the same on all ranks: whether the file has all bytes.
    bool write_together() {
        bool moved = move_view(ViewHandle::Call::write_all);
        if (!handle_.is_romio()) {
            comm_.barrier();
            work(&Profile::io_seconds, [&] {
                PackedBytes& found = route_.read_back_;
                found.hold(extents_);
                found.sieve(storage_);
                moved = moved && std::ranges::equal(found.bytes(), packed_.bytes());
            });
        }
        const PhaseTimer timer{profile_, &Profile::exchange_seconds};
        return comm_.agree(failure_, moved ? 0 : 1) == 0;
    }

    /// Collective. Returns false if this rank has to move its extents again.
    bool move_view(ViewHandle::Call call) {
        work(&Profile::plan_seconds,
             [&] { views_reused_ = handle_.prepare(round_, extents_, window_.begin) && views_reused_.value_or(true); });
        {
            const PhaseTimer timer{profile_, &Profile::exchange_seconds};
            failure_.attempt_anyway([&] { handle_.set_view(); });
            comm_.agree(failure_);
        }
        bool moved = false;
        work(&Profile::io_seconds, [&] { moved = handle_.move(call, packed_.bytes()); });
        return moved;
    }

    /// The back end resumes a call that was cut short, and names the cause of a failure.
    void move_extents(Direction direction) {
        work(&Profile::io_seconds, [&] { packed_.move(direction, storage_); });
    }

    void work(double Profile::*phase, FunctionRef<void()> step) {
        const PhaseTimer timer{profile_, phase};
        failure_.attempt(step);
    }

    ViewRoute& route_;
    const Direction direction_;
    const Request& request_;
    const Survey& survey_;
    const bool atomic_;
    Profile* const profile_;

    const Comm& comm_ = route_.file_.comm();
    const Tuning& tuning_ = route_.file_.tuning();
    Storage& storage_ = route_.file_.storage();
    ViewHandle& handle_ = route_.handle_;
    PackedBytes& packed_ = route_.packed_;

    const bool apart_ = !writing() || lie_apart(comm_, request_.offsets());
    const Effort best_ = best_effort();
    Cover cover_{request_, bridges_gaps() ? cheap_gap : 0};
    Claims claims_;
    Failure failure_;
    std::optional<bool> views_reused_;

    // The current round.
    std::size_t round_ = 0;
    Extent window_;
    Extents extents_;
    bool has_gaps_ = false;
};

void ViewRoute::transfer_all(Direction direction, const Request& request, const Survey& survey, bool atomic,
                             Profile* profile) {
    if (!handle_) handle_.open(file_);
    Transfer{*this, direction, request, survey, atomic, profile}.run();
}

}  // namespace spanio::adio
