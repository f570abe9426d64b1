#pragma once

#include "adio/memory.hpp"
#include "adio/profile.hpp"
#include "adio/request.hpp"
#include "adio/tuning.hpp"
#include "adio/write_locks.hpp"

namespace spanio::adio {

/// Moves one rank's bytes by itself: long runs in place, and short ones through a window that stays in the cache.
class DirectRoute {
public:
    struct Call {
        Direction direction;
        const Request& request;
        /// The gaps that may be moved along with the bytes.
        Request::Gaps gaps;
        /// Given while any rank may write gaps back.
        WriteLocks* locks;
        Profile* profile;
    };

    /// Borrows both.
    DirectRoute(Storage& storage, const Tuning& tuning) : storage_{storage}, tuning_{tuning} {}

    void transfer(const Call& call);

private:
    std::optional<WriteLocks::Lock> lock_for(const Call& call, Cluster cluster) const;
    void move_in_place(const Call& call, Extent range);
    void move_staged(const Call& call, Cluster window);

    Storage& storage_;
    const Tuning& tuning_;
    Memory window_;
    std::vector<iovec> pieces_;
};

}  // namespace spanio::adio
