#pragma once

#include <atomic>
#include <optional>

#include "adio/parcel.hpp"

namespace spanio::adio {

/// Where the ranks of a node meet for one window: an image of it, a mask and an inbox, in memory that they share.
///
/// The host opens the slot for a ticket, each rank visits once, and the host closes it when all have left. Cores
/// that write short runs into one image pass each cache line back and forth, which between two dies takes several
/// times as long as the copy. So visitors leave parcels in the inbox while it has room, for the host to unpack.
class Slot {
public:
    using Ticket = std::uint64_t;

    static Bytes size_for(Bytes window) { return round_up(inbox_offset(window) + Parcel::room_for(window), page); }
    /// `memory` starts out zeroed.
    Slot(std::byte* memory, Bytes window)
        : state_{reinterpret_cast<State*>(memory)},
          image_{memory + image_offset(window)},
          inbox_{memory + inbox_offset(window)},
          inbox_size_{Parcel::room_for(window)} {}

    std::byte* image() const { return image_; }
    Mask mask(Grid grid) const { return {grid, reinterpret_cast<std::uint64_t*>(state_ + 1)}; }

    void open(Ticket ticket) const {
        state_->left.store(0, std::memory_order_relaxed);
        state_->posted.store(0, std::memory_order_relaxed);
        state_->ticket.store(ticket + 1, std::memory_order_release);
    }
    bool is_open_for(Ticket ticket) const { return state_->ticket.load(std::memory_order_acquire) == ticket + 1; }
    void leave() const { state_->left.fetch_add(1, std::memory_order_release); }
    /// Closes the slot if all `visitors` have left.
    bool try_close(int visitors) const {
        if (state_->left.load(std::memory_order_acquire) < visitors) return false;
        state_->ticket.store(0, std::memory_order_relaxed);
        return true;
    }

    /// A parcel for the bytes of `coverage`, if the inbox has room.
    std::optional<Parcel> try_post(const Coverage& coverage) const {
        const Bytes size = Parcel::size_for(coverage);
        Bytes posted = state_->posted.load(std::memory_order_relaxed);
        while (posted + size <= inbox_size_) {
            if (!state_->posted.compare_exchange_weak(posted, posted + size, std::memory_order_relaxed)) continue;
            const Parcel parcel{inbox_ + posted};
            parcel.describe(coverage);
            return parcel;
        }
        return std::nullopt;
    }
    /// Once the slot is closed, takes the parcels into the image and the mask.
    void unpack(Grid grid) const {
        for (Bytes done = 0; done < state_->posted.load(std::memory_order_relaxed);) {
            const Parcel parcel{inbox_ + done};
            const Coverage coverage = parcel.coverage(grid);
            coverage.copy(Direction::write, image_, parcel.bytes());
            mask(grid).add(coverage);
            done += Parcel::size_for(coverage);
        }
    }

    /// Adds to the mask unless another rank is doing so.
    bool try_add(const Coverage& coverage) const {
        if (state_->adding.exchange(true, std::memory_order_acquire)) return false;
        mask(coverage.grid).add(coverage);
        state_->adding.store(false, std::memory_order_release);
        return true;
    }

    /// A rank failed to put its bytes in the image, which must therefore go nowhere.
    bool spoiled() const { return state_->spoiled.load(std::memory_order_relaxed); }
    void set_spoiled(bool spoiled) const { state_->spoiled.store(spoiled, std::memory_order_relaxed); }

private:
    /// File systems split calls at the pages of memory, so an image starts where its window does in one.
    static constexpr Bytes page = 4 * kib;

    struct alignas(cache_line) State {
        std::atomic<Ticket> ticket;
        std::atomic<Bytes> posted;
        std::atomic<int> left;
        std::atomic<bool> adding;
        std::atomic<bool> spoiled;
    };
    static_assert(std::atomic<Ticket>::is_always_lock_free, "processes share these atomics");

    static Bytes image_offset(Bytes window) {
        return round_up(Bytes{sizeof(State)} + Grid::words_for(window) * Bytes{sizeof(std::uint64_t)}, page);
    }
    static Bytes inbox_offset(Bytes window) { return image_offset(window) + round_up(window, cache_line); }

    State* state_;
    std::byte* image_;
    std::byte* inbox_;
    Bytes inbox_size_;
};

}  // namespace spanio::adio
