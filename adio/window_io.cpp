#include "adio/window_io.hpp"

#include "adio/cluster_joiner.hpp"
#include "adio/copy.hpp"

namespace spanio::adio {

Bytes WindowIo::old_size() {
    if (!old_size_) old_size_ = storage_.size();
    return *old_size_;
}

void WindowIo::read(Extent window, Footprint wanted, Bytes shift, std::byte* image) {
    for (const Extent& extent : after(wanted, window.begin - shift)) {
        const Extent part = intersection(extent.shifted(shift), window);
        if (part.empty()) break;
        storage_.move(Direction::read, part, image + (part.begin - window.begin));
    }
}

void WindowIo::write(const Coverage& coverage, std::byte* image, std::byte* spare) {
    const auto write_cluster = [&](Cluster cluster) {
        if (cluster.has_gaps) fill_gaps(coverage, cluster.extent, image, spare);
        storage_.move(Direction::write, cluster.extent, image + (cluster.extent.begin - coverage.grid.window.begin));
    };
    ClusterJoiner joiner{write_cluster};
    coverage.for_each_run([&](Extent run) { joiner.add({run}, max_gap_); });
    joiner.finish();
}

void WindowIo::fill_gaps(const Coverage& coverage, Extent range, std::byte* image, std::byte* spare) {
    const Extent stored = intersection(range, {0, old_size()});
    if (!stored.empty()) storage_.move(Direction::read, stored, spare);
    std::fill(spare + stored.size(), spare + range.size(), std::byte{0});

    coverage.near(range).for_each_run([to = Image{image, coverage.grid.window.begin}, from = Image{spare, range.begin},
                                       range, gap = range.begin](Extent run) mutable {
        if (gap < run.begin && run.begin < range.end) copy_bytes(to.at(gap), from.at(gap), run.begin - gap);
        gap = std::max(gap, run.end);
    });
}

}  // namespace spanio::adio
