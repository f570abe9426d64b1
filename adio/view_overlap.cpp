#include "adio/view_overlap.hpp"

#include <bit>

namespace spanio::adio {
namespace {

constexpr Count word_bits = 64;
constexpr Count max_bits = 8 * 2 * mib;
constexpr std::uint64_t ones = ~std::uint64_t{0};

}  // namespace

Bytes Overlaps::widest_window() const { return max_bits * grain_; }

void Overlaps::mark(Extent window, const Extents& extents) {
    origin_ = window.begin;
    mine_.assign(divide_up(window.size(), grain_ * word_bits), 0);
    lower_.resize(mine_.size());
    const int shift = std::countr_zero(static_cast<std::uint64_t>(grain_));
    for (const Extent extent : extents) {
        const std::uint64_t first = (extent.begin - origin_) >> shift;
        const std::uint64_t last = (extent.end - origin_ - 1) >> shift;
        std::uint64_t bits = ones << first % word_bits;
        for (std::uint64_t word = first / word_bits; word < last / word_bits; ++word)
            mine_[word] |= std::exchange(bits, ones);
        mine_[last / word_bits] |= bits & ones >> (word_bits - 1 - last % word_bits);
    }
}

void Overlaps::exchange(const Comm& comm) {
    const auto words = static_cast<int>(mine_.size());
    check_mpi(MPI_Exscan(mine_.data(), lower_.data(), words, MPI_UINT64_T, MPI_BOR, comm.get()), "MPI_Exscan");
    if (comm.rank() == 0) std::ranges::fill(lower_, 0);
}

void Overlaps::yield(Extents& extents) const {
    if (std::ranges::equal(mine_, lower_, [](auto mine, auto lower) { return (mine & lower) == 0; })) return;
    extents.clear();
    for (Count word = 0; word < std::ssize(mine_); ++word) {
        for (std::uint64_t kept = mine_[word] & ~lower_[word]; kept != 0; kept &= kept - 1) {
            const Bytes begin = origin_ + (word * word_bits + std::countr_zero(kept)) * grain_;
            if (extents.empty() || extents.back().end != begin) extents.push_back({begin, begin});
            extents.back().end += grain_;
        }
    }
}

}  // namespace spanio::adio
