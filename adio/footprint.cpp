#include "adio/footprint.hpp"

namespace spanio::adio {
namespace {

/// Joins each extent to the one before it where `closes` accepts the gap between them.
void close_gaps(std::vector<Extent>& extents, std::predicate<Bytes> auto closes) {
    std::size_t kept = 0;
    for (const Extent next : extents) {
        if (kept > 0 && closes(next.begin - extents[kept - 1].end))
            extents[kept - 1] = hull(extents[kept - 1], next);
        else
            extents[kept++] = next;
    }
    extents.resize(kept);
}

}  // namespace

Bytes coarsen(std::vector<Extent>& extents, std::size_t limit) {
    if (extents.size() <= limit) return 0;
    std::vector<Bytes> gaps(extents.size() - 1);
    for (std::size_t k = 0; k < gaps.size(); ++k) gaps[k] = extents[k + 1].begin - extents[k].end;
    const auto widest_closed = gaps.begin() + static_cast<Count>(gaps.size() - limit);
    std::ranges::nth_element(gaps, widest_closed);
    close_gaps(extents, [&](Bytes gap) { return gap <= *widest_closed; });
    return *widest_closed;
}

std::vector<Extent> unite(std::vector<Extent> extents, Bytes min_gap) {
    std::ranges::sort(extents, {}, &Extent::begin);
    close_gaps(extents, [=](Bytes gap) { return gap <= min_gap; });
    return extents;
}

}  // namespace spanio::adio
