#pragma once

#include <span>

#include "driver/tiling.hpp"

namespace spanio::driver {

/// An irregular hyperslab. A node lists the rising spans of one axis, and each span leads to the node of the next axis
/// that all its indices have in common. Equal nodes are stored once, so equal selections give equal trees.
class SpanTree {
public:
    class Builder;

    struct Node {
        std::size_t first_span = 0;
        std::size_t end_span = 0;
        Count elements = 0;
        /// How many indices of the axis above lead here.
        Count uses = 0;

        bool operator==(const Node&) const = default;
    };

    /// The nodes of one axis. The first axis has only the root.
    struct Level {
        std::vector<Node> nodes;
        std::vector<Span> spans;
        /// For each span, its node in the next level. The last axis has none.
        std::vector<std::size_t> children;

        std::span<const Span> spans_of(const Node& node) const {
            return std::span{spans}.subspan(node.first_span, node.end_span - node.first_span);
        }
        bool operator==(const Level&) const = default;
    };

    const std::vector<Level>& levels() const { return levels_; }
    /// Moves the tree so that the lowest index of each axis is 0, and gives the size of its bounds.
    Shape move_to_origin();

    std::vector<Tile> tiles(const Tiling& tiling) const;
    Bytes memory_use() const;
    bool operator==(const SpanTree&) const = default;

private:
    std::vector<Level> levels_;
};

/// Takes the blocks of a selection in row-major order, as rows: one span on each slower axis, many on the fastest.
class SpanTree::Builder {
public:
    Builder(std::size_t rank, Count expected_blocks);

    /// One span for each axis but the last. It is fine to name the current row again.
    void start_row(std::span<const Span> row);
    void add(Span span) {
        Level& leaves = tree_.levels_.back();
        if (leaves.spans.size() > open_from(leaves) && leaves.spans.back().end() == span.start)
            leaves.spans.back().length += span.length;
        else
            leaves.spans.push_back(span);
    }

    SpanTree finish() &&;

private:
    static std::size_t open_from(const Level& level) { return level.nodes.empty() ? 0 : level.nodes.back().end_span; }
    /// Ends the open node of `axis`, and gives its number or that of an equal one.
    std::size_t close_node(std::size_t axis);
    /// Ends the open nodes below `axis`.
    void close_below(std::size_t axis);

    SpanTree tree_;
    std::vector<Span> row_;
    std::vector<std::unordered_multimap<std::uint64_t, std::size_t>> nodes_by_hash_;
};

}  // namespace spanio::driver
