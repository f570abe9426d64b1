#pragma once

#include "adio/comm.hpp"
#include "adio/coverage.hpp"
#include "adio/view_cover.hpp"

namespace spanio::adio {

/// Gives each byte of a window to one rank: the lowest that names it, so the writes of all rounds fall in one order.
class Claims {
public:
    /// Claims what `request` has in the window. All ranks give the same `grid`.
    void mark(Grid grid, const Request& request);
    /// Collective, after all ranks have marked.
    void exchange(const Comm& comm);

    /// Neither this rank nor a lower one claims some byte of the window.
    bool leave_gaps();
    /// Replaces `extents` with what this rank claims and no lower one does, and with the gaps too if it `takes_gaps`.
    void settle(bool takes_gaps, Extents& extents);

private:
    using Word = std::uint64_t;

    Coverage combined(std::invocable<Word, Word> auto combine);

    Grid grid_;
    std::vector<Word> mine_;
    std::vector<Word> lower_;
    std::vector<Word> combined_;
    std::vector<Pattern> patterns_;
};

}  // namespace spanio::adio
