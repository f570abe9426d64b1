#pragma once

#include <span>
#include <vector>

#include "adio/request.hpp"

namespace spanio::adio {

/// Ascending and disjoint, as a file view must be.
using Extents = std::vector<Extent>;

Bytes size_of(std::span<const Extent> extents);
Extent hull_of(std::span<const Extent> extents);

/// Hands out the extents that cover a request, a bounded number at a time.
class Cover {
public:
    /// About the most that is ever pending.
    static constexpr Count max_extents = 65536;
    static constexpr Bytes max_size = 4 * mib;

    /// Extents take in the gaps of up to `max_gap` bytes.
    Cover(const Request& request, Bytes max_gap);

    /// Looks ahead until the limits are reached.
    void refill();

    /// Both are `max_offset` where there is no such byte.
    Bytes first_pending() const { return pending_.empty() ? max_offset : pending_.front().begin; }
    Bytes first_unseen() const { return unseen_; }
    /// The pending extents may have bytes that the request does not name.
    bool has_gaps() const { return last_gap_end_ > first_pending(); }

    /// Where so many pending extents end; `max_offset` if there are no more than that.
    Bytes end_of(Count extents) const;
    /// Copies what is pending before `end`.
    void peek(Bytes end, Extents& extents) const;
    void drop(Bytes end);

private:
    void add_window(Extent window);

    const Request& request_;
    Bytes max_gap_;
    Extents pending_;
    Bytes unseen_;
    Bytes last_gap_end_ = 0;
};

}  // namespace spanio::adio
