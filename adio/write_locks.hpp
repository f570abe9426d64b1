#pragma once

#include <optional>

#include "adio/posix_storage.hpp"

namespace spanio::adio {

/// Keeps a rank that writes gaps back from undoing what another writes there meanwhile. The first holds its range
/// alone, and the second shares its own.
///
/// A lock takes longer than a small write. So a rank that keeps writing in one area takes a *lease* on it and locks no
/// more: nobody writes gaps back in a leased area. A lease is a lock on a shadow of the area, past the end of any
/// file, so that it can be held for long and nobody ever waits for it.
class WriteLocks {
public:
    using Lock = PosixStorage::Lock;

    /// Borrows `file`.
    explicit WriteLocks(const PosixStorage& file) : file_{&file} {}

    /// For writing all of `range`. `area` is worth a lease if the next write falls there too; it may be empty.
    std::optional<Lock> share(Extent range, Extent area);
    /// For writing gaps back in `range`, which is allowed if it is then not leased.
    std::optional<Lock> own(Extent range);
    bool is_leased(Extent range) const;

    void end_lease() noexcept;

private:
    const PosixStorage* file_;
    Extent area_;
    std::optional<Lock> lease_;  // of the area
};

}  // namespace spanio::adio
