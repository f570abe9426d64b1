#include "adio/write_locks.hpp"

namespace spanio::adio {
namespace {

/// Past the shadow that atomic mode locks.
constexpr Bytes shadow = 2 * (max_offset + kib);

using Kind = WriteLocks::Lock::Kind;

}  // namespace

std::optional<WriteLocks::Lock> WriteLocks::share(Extent range, Extent area) {
    if (!area_.contains(range)) {
        end_lease();
        area_ = area;
        return std::optional<Lock>{std::in_place, *file_, range, Kind::shared};
    }
    if (lease_) return std::nullopt;
    // With the area locked, every rank that writes gaps back in it has either finished or will see the lease.
    const Lock held{*file_, area_, Kind::shared};
    lease_.emplace(*file_, area_.shifted(shadow), Kind::shared);
    return std::nullopt;
}

std::optional<WriteLocks::Lock> WriteLocks::own(Extent range) {
    end_lease();
    return std::optional<Lock>{std::in_place, *file_, range, Kind::exclusive};
}

bool WriteLocks::is_leased(Extent range) const { return file_->is_locked(range.shifted(shadow)); }

void WriteLocks::end_lease() noexcept {
    lease_.reset();
    area_ = {};
}

}  // namespace spanio::adio
