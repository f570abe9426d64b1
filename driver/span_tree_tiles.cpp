#include <map>
#include <tuple>

#include "driver/span_tree.hpp"

namespace spanio::driver {
namespace {

using adio::Layout;
using adio::Step;

/// A layout builder that hands on a lone layout untouched, so that equal tiles stay shared.
class TileBuilder {
public:
    void reserve(Count runs) { expected_runs_ = runs; }

    adio::LayoutBuilder& runs() {
        if (!is_mixed_) {
            builder_.reserve(expected_runs_);
            builder_.add(std::exchange(lone_, {}));
            is_mixed_ = true;
        }
        return builder_;
    }

    void add(Layout layout) {
        if (is_mixed_ || !lone_.empty())
            runs().add(std::move(layout));
        else
            lone_ = std::move(layout);
    }

    Layout finish() { return is_mixed_ ? builder_.finish() : lone_; }

private:
    Layout lone_;
    adio::LayoutBuilder builder_;
    Count expected_runs_ = 0;
    bool is_mixed_ = false;
};

/// A node that is used once puts its runs straight into the tiles above it. Any other is split once and then shared.
class Splitter {
public:
    Splitter(const SpanTree& tree, const Tiling& tiling) : levels_{tree.levels()}, tiling_{tiling} {}

    std::vector<Tile> tiles(std::size_t axis, std::size_t node) {
        Tiles tiles{own_runs(axis, node), tiling_.chunks};
        add_node(axis, node, 0, {}, tiles);
        return std::move(tiles).finish();
    }

private:
    using Tiles = TileSet<TileBuilder>;

    bool is_leaf(std::size_t axis) const { return axis + 1 == levels_.size(); }

    Count own_runs(std::size_t axis, std::size_t number) const {
        const SpanTree::Node& node = levels_[axis].nodes[number];
        if (is_leaf(axis)) return static_cast<Count>(node.end_span - node.first_span);
        Count runs = 0;
        for (std::size_t k = node.first_span; k < node.end_span; ++k)
            if (const std::size_t child = levels_[axis].children[k]; levels_[axis + 1].nodes[child].uses == 1)
                runs += own_runs(axis + 1, child);
        return runs;
    }

    /// The tiles of a node at `copies` neighbouring indices of the axis above it.
    const std::vector<Tile>& shared_tiles(std::size_t axis, std::size_t node, Count copies) {
        std::vector<Tile>& shared = shared_[{axis, node, copies}];
        if (!shared.empty()) return shared;
        if (copies == 1) return shared = tiles(axis, node);
        const Step next{tiling_.axes[axis - 1].pitch, levels_[axis].nodes[node].elements * tiling_.element_size};
        shared = shared_tiles(axis, node, 1);
        for (Tile& tile : shared) tile.layout = repeat(tile.layout, copies, next);
        return shared;
    }

    void add_leaf(std::span<const Span> spans, Count first_chunk, Step at, Tiles& tiles) const {
        const Bytes size = tiling_.element_size;
        SpanCutter cutter{tiling_.axes.back()};
        for (const Span& span : spans) {
            cutter.cut(span, [&](Count chunk, Span part) {
                tiles[first_chunk + chunk].runs().add({at.offset + part.start * size, at.position, part.length * size});
                at.position += part.length * size;
            });
        }
    }

    void add_node(std::size_t axis, std::size_t number, Count first_chunk, Step at, Tiles& tiles) {
        const SpanTree::Level& level = levels_[axis];
        const SpanTree::Node& node = level.nodes[number];
        if (is_leaf(axis)) return add_leaf(level.spans_of(node), first_chunk, at, tiles);

        SpanCutter cutter{tiling_.axes[axis]};
        for (std::size_t k = node.first_span; k < node.end_span; ++k) {
            const SpanTree::Node& child = levels_[axis + 1].nodes[level.children[k]];
            cutter.cut(level.spans[k], [&](Count chunk, Span part) {
                const Step place{at.offset + part.start * tiling_.axes[axis].pitch, at.position};
                if (child.uses == 1) {
                    add_node(axis + 1, level.children[k], first_chunk + chunk, place, tiles);
                } else {
                    for (const Tile& tile : shared_tiles(axis + 1, level.children[k], part.length))
                        tiles[first_chunk + chunk + tile.chunk].add(tile.layout.shifted(place));
                }
                at.position += part.length * child.elements * tiling_.element_size;
            });
        }
    }

    const std::vector<SpanTree::Level>& levels_;
    const Tiling& tiling_;
    std::map<std::tuple<std::size_t, std::size_t, Count>, std::vector<Tile>> shared_;
};

}  // namespace

std::vector<Tile> SpanTree::tiles(const Tiling& tiling) const { return Splitter{*this, tiling}.tiles(0, 0); }

}  // namespace spanio::driver
