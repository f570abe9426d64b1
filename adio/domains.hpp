#pragma once

#include <optional>

#include "adio/footprint.hpp"

namespace spanio::adio {

/// Which aggregator handles which bytes, and when. From `origin` on, the file is dealt to the aggregators in turn,
/// `share` bytes at a time, and each works through its shares one window a round.
class Domains {
public:
    Domains() = default;
    Domains(Bytes origin, Bytes share, Bytes window, int aggregators);

    /// Shares of whole lock units, each of which has the same aggregator in every call.
    static Domains cyclic(Extent offsets, Bytes lock_unit, Bytes window, int aggregators);
    /// One share of whole lock units for each aggregator.
    static Domains contiguous(Extent offsets, Bytes lock_unit, Bytes window, int aggregators);

    Domains shifted(Bytes by) const { return {origin_ + by, share_, window_, aggregators_}; }
    Extent window(int aggregator, Count round) const;
    /// The first round, from `round` on, in which the aggregator's window touches `footprint`.
    std::optional<Count> next_round(int aggregator, Count round, Footprint footprint) const;

private:
    /// The first round in which the aggregator's window ends after `offset`.
    Count round_reaching(int aggregator, Bytes offset) const;

    Bytes origin_ = 0;
    Bytes share_ = 1;
    Bytes window_ = 1;
    int aggregators_ = 1;
    Count windows_in_share_ = 1;
    Bytes period_ = 1;
};

}  // namespace spanio::adio
