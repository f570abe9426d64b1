#include "adio/survey.hpp"

namespace spanio::adio {
namespace {

constexpr std::size_t max_footprint = 1024;

}  // namespace

Survey Survey::of(const Request& request, Bytes max_gap, Bytes lock_unit, std::vector<Extent>& footprint) {
    Survey survey{.size = request.size(),
                  .runs = request.run_count(),
                  .ranks_with_data = request.empty() ? 0 : 1,
                  .offsets = request.offsets(),
                  .alignment_bits = request.alignment_bits()};
    footprint.clear();
    Bytes closed_gap = 0;  // the footprint has none narrower left
    request.for_each_cluster(max_gap, Request::Gaps::anywhere, [&](Cluster cluster) {
        const Extent extent = cluster.extent;
        survey.sieved += extent.size();
        ++survey.clusters;
        survey.has_gaps = survey.has_gaps || cluster.has_gaps;
        if (lock_unit > 0 && (cluster.has_gaps || extent.begin % lock_unit != 0 || extent.end % lock_unit != 0))
            survey.splits_lock_units = true;

        if (!footprint.empty() && extent.begin - footprint.back().end <= closed_gap)
            footprint.back() = hull(footprint.back(), extent);
        else
            footprint.push_back(extent);
        if (footprint.size() == 2 * max_footprint) closed_gap = coarsen(footprint, max_footprint);
    });
    coarsen(footprint, max_footprint);
    return survey;
}

void Survey::add(const Survey& other) {
    for (const auto sum : {&Survey::size, &Survey::runs, &Survey::ranks_with_data, &Survey::sieved, &Survey::clusters})
        this->*sum = std::min(this->*sum + other.*sum, max_offset);
    if (!offsets.empty() && !other.offsets.empty()) alignment_bits |= other.offsets.begin - offsets.begin;
    offsets = hull(offsets, other.offsets);
    alignment_bits |= other.alignment_bits;
    has_gaps = has_gaps || other.has_gaps;
    splits_lock_units = splits_lock_units || other.splits_lock_units;
}

}  // namespace spanio::adio
