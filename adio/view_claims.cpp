#include "adio/view_claims.hpp"

#include <bit>

namespace spanio::adio {
namespace {

constexpr Count word_bits = 64;
constexpr std::uint64_t ones = ~std::uint64_t{0};

}  // namespace

void Claims::mark(Extent window, const Extents& extents) {
    window_ = window;
    mine_.assign(window.size() / grain_ / word_bits + 1, 0);  // the last bit stays clear, and ends the last extent
    lower_.resize(mine_.size());
    for (const Extent extent : extents) set(extent);
}

void Claims::set(Extent extent) {
    const int shift = std::countr_zero(static_cast<std::uint64_t>(grain_));
    const std::uint64_t first = (extent.begin - window_.begin) >> shift;
    const std::uint64_t last = (extent.end - window_.begin - 1) >> shift;
    std::uint64_t bits = ones << first % word_bits;
    for (std::uint64_t word = first / word_bits; word < last / word_bits; ++word)
        mine_[word] |= std::exchange(bits, ones);
    mine_[last / word_bits] |= bits & ones >> (word_bits - 1 - last % word_bits);
}

void Claims::exchange(const Comm& comm) {
    const auto words = static_cast<int>(mine_.size());
    check_mpi(MPI_Exscan(mine_.data(), lower_.data(), words, MPI_UINT64_T, MPI_BOR, comm.get()), "MPI_Exscan");
    if (comm.rank() == 0) std::ranges::fill(lower_, 0);
}

bool Claims::leave_gaps() const {
    Count claimed = 0;
    for (std::size_t word = 0; word < mine_.size(); ++word) claimed += std::popcount(mine_[word] | lower_[word]);
    return claimed * grain_ < window_.size();
}

void Claims::settle(Extents& extents) const {
    extents.clear();
    bool inside = false;
    for (Count word = 0; word < std::ssize(mine_); ++word) {
        const std::uint64_t kept = mine_[word] & ~lower_[word];
        for (std::uint64_t edges = kept ^ (kept << 1 | (inside ? 1 : 0)); edges != 0; edges &= edges - 1) {
            const Bytes edge = window_.begin + (word * word_bits + std::countr_zero(edges)) * grain_;
            if (inside)
                extents.back().end = edge;
            else
                extents.push_back({edge, edge});
            inside = !inside;
        }
    }
}

}  // namespace spanio::adio
