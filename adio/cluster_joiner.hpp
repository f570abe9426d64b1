#pragma once

#include <utility>

#include "adio/layout.hpp"

namespace spanio::adio {

/// Joins clusters that follow each other closely, and passes each on once it can grow no more.
class ClusterJoiner {
public:
    explicit ClusterJoiner(FunctionRef<void(Cluster)> visit) : visit_{visit} {}

    void add(Cluster next, Bytes max_gap) {
        const Bytes gap = next.extent.begin - open_.extent.end;
        if (open_.extent.empty() || gap > max_gap || next.extent.begin < open_.extent.begin) {
            finish();
            open_ = next;
        } else {
            open_.extent.end = std::max(open_.extent.end, next.extent.end);
            open_.has_gaps = open_.has_gaps || next.has_gaps || gap > 0;
        }
    }

    void finish() {
        if (!open_.extent.empty()) visit_(std::exchange(open_, {}));
    }

private:
    FunctionRef<void(Cluster)> visit_;
    Cluster open_;
};

}  // namespace spanio::adio
