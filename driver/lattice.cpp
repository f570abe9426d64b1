#include "driver/lattice.hpp"

#include <map>

namespace spanio::driver {
namespace {

using adio::Layout;
using adio::Step;

/// What one chunk holds of an axis: `indices` from `start`, of which the first block has `head`.
struct Cut {
    Count start = 0;
    Count head = 0;
    Count indices = 0;

    auto operator<=>(const Cut&) const = default;
};

/// A copy of `item` at each index of `cut`. Neighbours are `next` apart.
Layout spread(const Layout& item, const Lattice::Axis& axis, Cut cut, Step next) {
    const auto place = [&](Count index, Count before) { return Step{index * next.offset, before * next.position}; };
    if (cut.head == cut.indices) return repeat(item, cut.head, next).shifted(place(cut.start, 0));

    const Count head = cut.head % axis.block;
    const Count whole = (cut.indices - head) / axis.block;
    const Count tail = (cut.indices - head) % axis.block;
    const Count first_whole = head == 0 ? cut.start : cut.start + head + axis.stride - axis.block;
    adio::LayoutBuilder builder;
    builder.add(repeat(item, head, next).shifted(place(cut.start, 0)));
    if (whole > 0) {
        const Layout blocks = repeat(repeat(item, axis.block, next), whole, place(axis.stride, axis.block));
        builder.add(blocks.shifted(place(first_whole, head)));
    }
    if (tail > 0)
        builder.add(repeat(item, tail, next).shifted(place(first_whole + whole * axis.stride, cut.indices - tail)));
    return builder.finish();
}

/// Adds a slower axis to the tiles of the faster ones, which hold `inner_size` bytes in all.
std::vector<Tile> widen(const std::vector<Tile>& inner, Bytes inner_size, const Lattice::Axis& axis,
                        const Tiling::Axis& chunks) {
    struct Earlier {
        std::size_t first_tile;
        Count before;
    };
    std::map<Cut, Earlier> seen;  // equal cuts share their layouts
    std::vector<Tile> tiles;
    const Count total = axis.count * axis.block;
    for (Count before = 0; before < total;) {
        const Count index = chunks.phase + before / axis.block * axis.stride + before % axis.block;
        const Count chunk = index / chunks.extent;
        const Count border = (chunk + 1) * chunks.extent - chunks.phase;
        const Count before_border = border / axis.stride * axis.block + std::min(border % axis.stride, axis.block);
        const Count indices = std::min(before_border, total) - before;
        const Cut cut{index % chunks.extent, std::min(indices, axis.block - before % axis.block), indices};

        const auto [entry, is_new] = seen.try_emplace(cut, Earlier{tiles.size(), before});
        const Earlier earlier = entry->second;
        for (std::size_t k = 0; k < inner.size(); ++k) {
            Layout layout =
                is_new
                    ? spread(inner[k].layout, axis, cut, {chunks.pitch, inner_size}).shifted({0, before * inner_size})
                    : tiles[earlier.first_tile + k].layout.shifted({0, (before - earlier.before) * inner_size});
            tiles.push_back({chunk * chunks.chunk_pitch + inner[k].chunk, std::move(layout)});
        }
        before += indices;
    }
    return tiles;
}

}  // namespace

std::vector<Tile> Lattice::tiles(const Tiling& tiling) const {
    Bytes size = tiling.element_size;
    std::vector<Tile> tiles{{0, Layout::contiguous(size)}};
    for (std::size_t axis = axes.size(); axis-- > 0;) {
        tiles = widen(tiles, size, axes[axis], tiling.axes[axis]);
        size *= axes[axis].count * axes[axis].block;
    }
    return tiles;
}

}  // namespace spanio::driver
