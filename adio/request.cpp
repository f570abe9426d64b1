#include "adio/request.hpp"

#include "adio/cluster_joiner.hpp"
#include "adio/copy.hpp"

namespace spanio::adio {
namespace {

Bytes begin_of(const Part& part) { return part.file.offsets().begin; }

}  // namespace

Request::Request(std::vector<Part> parts) : parts_{std::move(parts)} {
    std::erase_if(parts_, [](const Part& part) { return part.file.empty(); });
    if (!std::ranges::is_sorted(parts_, {}, begin_of)) std::ranges::stable_sort(parts_, {}, begin_of);
    reach_.reserve(parts_.size());
    Bytes reach = 0;
    for (Part& part : parts_) {
        if (begin_of(part) < 0) throw Error{"a file offset is negative"};
        if (!part.file.ascending()) part.file = part.file.sorted();
        size_ = checked_sum(size_, part.file.size());
        run_count_ += part.file.run_count();
        alignment_bits_ |= part.file.alignment_bits() | (begin_of(part) - begin_of(parts_.front()));
        disjoint_ = disjoint_ && begin_of(part) >= reach && !part.file.repeats_offsets();
        packed_ = packed_ && part.buffer->packed();
        reach = std::max(reach, part.file.offsets().end);
        reach_.push_back(reach);
    }
}

Request::Request(Layout file, Buffer& buffer) : Request{std::vector<Part>{{std::move(file), &buffer}}} {}

Extent Request::offsets() const { return empty() ? Extent{} : Extent{begin_of(parts_.front()), reach_.back()}; }

std::span<const Part> Request::parts_in(Extent range) const {
    const auto rest = parts().subspan(std::ranges::upper_bound(reach_, range.begin) - reach_.begin());
    return {rest.begin(), std::ranges::lower_bound(rest, range.end, {}, begin_of)};
}

void Request::copy(Direction direction, Extent range, std::byte* image) const {
    for (const Part& part : parts_in(range)) part.buffer->copy(direction, part.file, range, image);
}

void Request::gather(Extent range, std::byte* packed) const {
    for (const Part& part : parts_in(range)) {
        const std::byte* stream = part.buffer->at(0);
        part.file.walk_offsets(range, [&](const Batch& batch) {
            // Runs that lie apart in the file mostly follow each other in memory.
            Extent open;
            std::byte* to = packed;
            const auto flush = [&] {
                if (!open.empty()) copy_bytes(to, stream + open.begin, open.size());
                to += open.size();
            };
            batch.for_each([&](Run run) {
                if (run.position != open.end) {
                    flush();
                    open.begin = run.position;
                }
                open.end = run.position + run.length;
            });
            flush();
            packed = to;
        });
    }
}

void Request::for_each_cluster(Bytes max_gap, Gaps gaps, FunctionRef<void(Cluster)> visit) const {
    const bool anywhere = gaps == Gaps::anywhere;
    ClusterJoiner joiner{visit};
    Extent guarded_before;
    std::vector<Cluster> tangled;  // of parts that interleave, to be put in order
    for (std::size_t k = 0; k < parts_.size(); ++k) {
        const Part& part = parts_[k];
        const Bytes inner_gap = anywhere || part.guarded.contains(part.file.offsets()) ? max_gap : 0;
        const bool meets_next = k + 1 < parts_.size() && begin_of(parts_[k + 1]) < reach_[k];
        if (meets_next || !tangled.empty()) {
            part.file.walk_clusters(inner_gap, [&](Cluster cluster) { tangled.push_back(cluster); });
            if (meets_next) continue;
            std::ranges::sort(tangled, {}, [](const Cluster& cluster) { return cluster.extent.begin; });
            for (const Cluster& cluster : std::exchange(tangled, {})) joiner.add(cluster, anywhere ? max_gap : 0);
        } else {
            Bytes gap = anywhere || guarded_before.end == part.guarded.begin ? inner_gap : 0;
            part.file.walk_clusters(inner_gap,
                                    [&](Cluster cluster) { joiner.add(cluster, std::exchange(gap, inner_gap)); });
        }
        guarded_before = part.guarded;
    }
    joiner.finish();
}

}  // namespace spanio::adio
