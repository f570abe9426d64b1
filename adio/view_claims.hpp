#pragma once

#include "adio/comm.hpp"
#include "adio/view_cover.hpp"

namespace spanio::adio {

/// Gives each byte of a window to one rank: the lowest that names it, so the writes of all rounds fall in one order.
class Claims {
public:
    /// All extents begin and end at multiples of `grain`, a power of two.
    explicit Claims(Bytes grain) : grain_{grain} {}

    /// Claims this rank's `extents`, which lie in the `window` that all ranks give.
    void mark(Extent window, const Extents& extents);
    /// Collective, after all ranks have marked.
    void exchange(const Comm& comm);

    /// Neither this rank nor a lower one claims some byte of the window.
    bool leave_gaps() const;
    /// Claims the whole window.
    void mark_all() { set(window_); }
    /// Replaces `extents` with what this rank claims and no lower one does.
    void settle(Extents& extents) const;

private:
    void set(Extent extent);

    Bytes grain_;
    Extent window_;
    std::vector<std::uint64_t> mine_;  // a bit for each grain
    std::vector<std::uint64_t> lower_;
};

}  // namespace spanio::adio
