#include "driver/holes.hpp"

namespace spanio::driver {
namespace {

using adio::Extent;

/// Whole elements that hold the fill value: `wanted` bytes, or as many as stay in the cache.
std::vector<std::byte> filled_window(const Dataset& dataset, Bytes wanted) {
    constexpr Bytes largest = 256 * adio::kib;
    std::vector<std::byte> window(adio::round_up(std::min(wanted, largest), dataset.element_size()));
    dataset.fill(window);
    return window;
}

void for_each_window(Extent range, Bytes size, adio::FunctionRef<void(Extent)> visit) {
    for (Bytes begin = range.begin; begin < range.end; begin += size) visit({begin, std::min(begin + size, range.end)});
}

}  // namespace

void Holes::read() const {
    const Dataset& dataset = mapping->dataset();
    if (tiles.empty() || !dataset.fill_value()) return;
    Bytes widest = 0;
    for (const Tile* tile : tiles) widest = std::max(widest, tile->layout.offsets().size());
    std::vector<std::byte> window = filled_window(dataset, widest);
    for (const Tile* tile : tiles) {
        tile->layout.walk_clusters(std::ssize(window), [&](adio::Cluster cluster) {
            for_each_window(cluster.extent, std::ssize(window), [&](Extent range) {
                mapping->buffer().copy(Direction::read, tile->layout, range, window.data());
            });
        });
    }
}

void Holes::allocate(adio::File& file) const {
    const adio::Comm& comm = file.comm();
    std::vector<Count> chunks;
    comm.all_or_none([&] { std::ranges::transform(tiles, std::back_inserter(chunks), &Tile::chunk); });
    chunks = comm.gather_all(std::span<const Count>{chunks}).items;
    if (chunks.empty()) return;
    std::ranges::sort(chunks);
    chunks.erase(std::unique(chunks.begin(), chunks.end()), chunks.end());

    const Dataset& dataset = mapping->dataset();
    std::vector<std::byte> window;
    comm.all_or_none([&] { window = filled_window(dataset, dataset.chunk_size()); });
    adio::Failure failure;
    for (std::size_t k = 0; k < chunks.size(); ++k) {
        failure.attempt_anyway([&] {
            const Extent place = mapping->index().allocate(chunks[k], dataset.chunk_size());
            if (static_cast<int>(k % comm.size()) != comm.rank()) return;
            for_each_window(place, std::ssize(window),
                            [&](Extent range) { file.transfer(Direction::write, range, window.data()); });
        });
    }
    comm.agree(failure);
}

}  // namespace spanio::driver
