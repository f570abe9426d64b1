#pragma once

#include "adio/coverage.hpp"
#include "adio/footprint.hpp"
#include "adio/request.hpp"

namespace spanio::adio {

/// Figures of one collective call that all ranks know, so that all decide alike.
struct Survey {
    /// One rank's figures, were it to move gaps up to `max_gap` along with its bytes. Also gives its `footprint`.
    static Survey of(const Request& request, Bytes max_gap, Bytes lock_unit, std::vector<Extent>& footprint);
    /// Takes in the figures of other ranks.
    void add(const Survey& other);

    /// The largest cells of which all ranks' runs cover whole ones.
    Grid grid(Extent window) const {
        return {window, std::countr_zero(static_cast<std::uint64_t>(alignment_bits)), offsets.begin};
    }

    Bytes size = 0;
    Count runs = 0;
    Count ranks_with_data = 0;
    /// The bytes that the ranks would move if each sieved by itself, and in how many stretches.
    Bytes sieved = 0;
    Count clusters = 0;
    Extent offsets{};
    Bytes alignment_bits = 0;
    /// Some rank's stretches hold gaps.
    bool has_gaps = false;
    /// Some rank begins or ends a stretch of bytes inside a lock unit.
    bool splits_lock_units = false;
};

}  // namespace spanio::adio
