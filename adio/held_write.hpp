#pragma once

#include <map>

#include "adio/comm.hpp"
#include "adio/request.hpp"
#include "adio/storage.hpp"

namespace spanio::adio {

/// A collective write that failed, with a copy of its bytes so that it can be made later.
class HeldWrite {
public:
    /// Collective. No two `runs` of all ranks overlap.
    HeldWrite(const Comm& comm, std::span<const Run> runs, const Buffer& memory);

    /// Precedes every other transfer. A read of a held run is refused. A write there shows that the run's place has
    /// been given to something else, so the run is dropped.
    void meet(Direction direction, Extent extent);
    void meet(Direction direction, const Request& request);

    /// Collective. Can be called again if it fails.
    void finish(const Comm& comm, Storage& storage);

private:
    Gathered<Extent> places_;
    std::map<Bytes, std::size_t> by_end_;
    std::vector<std::int64_t> dropped_;  // for each place
    std::vector<std::byte> bytes_;       // of this rank's places, end to end
};

}  // namespace spanio::adio
