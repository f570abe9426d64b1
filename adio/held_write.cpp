#include "adio/held_write.hpp"

namespace spanio::adio {

HeldWrite::HeldWrite(const Comm& comm, std::span<const Run> runs, const Buffer& memory) {
    std::vector<Extent> mine;
    comm.all_or_none([&] {
        for (const Run& run : runs) {
            if (run.length == 0) continue;
            mine.push_back({run.offset, run.offset + run.length});
            bytes_.insert(bytes_.end(), memory.at(run.position), memory.at(run.position) + run.length);
        }
    });
    places_ = comm.gather_all(std::span<const Extent>{mine});
    comm.all_or_none([&] {
        dropped_.resize(places_.items.size());
        for (std::size_t k = 0; k < dropped_.size(); ++k) by_end_.emplace(places_.items[k].end, k);
    });
}

void HeldWrite::meet(Direction direction, Extent extent) {
    for (auto next = by_end_.upper_bound(extent.begin); next != by_end_.end(); ++next) {
        const std::size_t k = next->second;
        if (intersection(places_.items[k], extent).empty()) return;
        if (direction == Direction::write) dropped_[k] = 1;
        if (dropped_[k] == 0) throw Error{"an earlier write of these bytes failed; a flush tries it again"};
    }
}

void HeldWrite::meet(Direction direction, const Request& request) {
    request.for_each_cluster(0, Request::Gaps::anywhere, [&](Cluster cluster) { meet(direction, cluster.extent); });
}

void HeldWrite::finish(const Comm& comm, Storage& storage) {
    comm.reduce(dropped_, MPI_MAX);
    comm.all_or_none([&] {
        std::byte* data = bytes_.data();
        for (int k = places_.starts[comm.rank()]; k < places_.starts[comm.rank() + 1]; ++k) {
            if (dropped_[k] == 0) storage.move(Direction::write, places_.items[k], data);
            data += places_.items[k].size();
        }
    });
}

}  // namespace spanio::adio
