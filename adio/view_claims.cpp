#include "adio/view_claims.hpp"

#include <functional>

namespace spanio::adio {

void Claims::mark(Grid grid, const Request& request) {
    grid_ = grid;
    for (auto* words : {&mine_, &lower_, &combined_}) words->assign(grid.words(), 0);
    patterns_.resize(grid.words());
    Mask{grid, mine_.data()}.add(request);
}

void Claims::exchange(const Comm& comm) {
    const auto words = static_cast<int>(mine_.size());
    check_mpi(MPI_Exscan(mine_.data(), lower_.data(), words, MPI_UINT64_T, MPI_BOR, comm.get()), "MPI_Exscan");
    if (comm.rank() == 0) std::ranges::fill(lower_, 0);
}

Coverage Claims::combined(std::invocable<Word, Word> auto combine) {
    std::ranges::transform(mine_, lower_, combined_.begin(), combine);
    return Mask{grid_, combined_.data()}.compress(patterns_.data());
}

bool Claims::leave_gaps() { return combined(std::bit_or{}).size() < grid_.window.size(); }

void Claims::settle(bool takes_gaps, Extents& extents) {
    extents.clear();
    const auto kept = [=](Word mine, Word lower) { return takes_gaps ? ~lower : mine & ~lower; };
    combined(kept).for_each_run([&](Extent run) {
        if (run.empty()) return;  // past the window
        if (!extents.empty() && extents.back().end == run.begin)
            extents.back().end = run.end;
        else
            extents.push_back(run);
    });
}

}  // namespace spanio::adio
