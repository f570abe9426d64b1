#pragma once

#include "adio/comm.hpp"

namespace spanio::adio {

/// One wait for other ranks. It spins while the wait is short, and then leaves the core to others: the client of a
/// network file system may need it for the very call that is being waited for.
class Backoff {
public:
    explicit Backoff(const Comm& comm) : comm_{&comm} {}

    /// To be called each time that the awaited condition does not hold.
    void pause();
    /// A new wait begins.
    void reset() { pauses_ = 0; }

    /// Collective. `Comm::agree` for ranks that may come far apart.
    void agree(const Failure& failure);

private:
    const Comm* comm_;
    Count pauses_ = 0;
    double since_ = 0;
};

}  // namespace spanio::adio
