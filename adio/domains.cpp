#include "adio/domains.hpp"

namespace spanio::adio {

Domains::Domains(Bytes origin, Bytes share, Bytes window, int aggregators)
    : origin_{origin},
      share_{share},
      window_{window},
      aggregators_{aggregators},
      windows_in_share_{divide_up(share, window)},
      period_{checked_product(share, aggregators)} {}

Domains Domains::cyclic(Extent offsets, Bytes lock_unit, Bytes window, int aggregators) {
    const Bytes share = lock_unit > 0 ? lock_unit : window;
    return {round_down(offsets.begin, checked_product(share, aggregators)), share, window, aggregators};
}

Domains Domains::contiguous(Extent offsets, Bytes lock_unit, Bytes window, int aggregators) {
    const Bytes unit = lock_unit > 0 ? lock_unit : window;
    const Bytes origin = round_down(offsets.begin, unit);
    return {origin, round_up(divide_up(offsets.end - origin, aggregators), unit), window, aggregators};
}

Extent Domains::window(int aggregator, Count round) const {
    const Bytes share_begin = origin_ + round / windows_in_share_ * period_ + aggregator * share_;
    const Bytes begin = share_begin + round % windows_in_share_ * window_;
    return {begin, std::min(begin + window_, share_begin + share_)};
}

Count Domains::round_reaching(int aggregator, Bytes offset) const {
    const Bytes distance = std::max<Bytes>(offset - origin_ - aggregator * share_, 0);
    const Bytes inside = distance % period_;
    return distance / period_ * windows_in_share_ + (inside < share_ ? inside / window_ : windows_in_share_);
}

std::optional<Count> Domains::next_round(int aggregator, Count round, Footprint footprint) const {
    while (true) {
        const Extent range = window(aggregator, round);
        footprint = after(footprint, range.begin);
        if (footprint.empty()) return std::nullopt;
        if (footprint.front().begin < range.end) return round;
        round = round_reaching(aggregator, footprint.front().begin);
    }
}

}  // namespace spanio::adio
