#pragma once

#include "adio/comm.hpp"
#include "adio/view_cover.hpp"

namespace spanio::adio {

/// Settles which rank writes a byte that several name: always the lowest, so the writes of all rounds fall in one
/// order.
class Overlaps {
public:
    /// All extents begin and end at multiples of `grain`, a power of two.
    explicit Overlaps(Bytes grain) : grain_{grain} {}

    Bytes widest_window() const;

    /// Marks this rank's `extents`, which lie in the `window` that all ranks give.
    void mark(Extent window, const Extents& extents);
    /// Collective, after all ranks have marked.
    void exchange(const Comm& comm);
    /// Removes from `extents` what lower ranks marked.
    void yield(Extents& extents) const;

private:
    Bytes grain_;
    Bytes origin_ = 0;
    std::vector<std::uint64_t> mine_;  // a bit for each grain
    std::vector<std::uint64_t> lower_;
};

}  // namespace spanio::adio
