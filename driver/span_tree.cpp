#include "driver/span_tree.hpp"

#include "driver/hash.hpp"

namespace spanio::driver {
namespace {

using Level = SpanTree::Level;
using Node = SpanTree::Node;

std::span<const std::size_t> children_of(const Level& level, const Node& node) {
    if (level.children.empty()) return {};
    return std::span{level.children}.subspan(node.first_span, node.end_span - node.first_span);
}

std::uint64_t hash_of(const Level& level, const Node& node) {
    Hash hash;
    for (const Span& span : level.spans_of(node)) hash.add(span.start, span.length);
    for (const std::size_t child : children_of(level, node)) hash.add(child);
    return hash.value();
}

bool same_content(const Level& level, const Node& a, const Node& b) {
    return std::ranges::equal(level.spans_of(a), level.spans_of(b)) &&
           std::ranges::equal(children_of(level, a), children_of(level, b));
}

}  // namespace

Shape SpanTree::move_to_origin() {
    Shape size;
    for (Level& level : levels_) {
        adio::Extent bounds;
        for (const Node& node : level.nodes)
            bounds = hull(bounds, {level.spans[node.first_span].start, level.spans[node.end_span - 1].end()});
        for (Span& span : level.spans) span.start -= bounds.begin;
        size.push_back(bounds.size());
    }
    return size;
}

Bytes SpanTree::memory_use() const {
    std::size_t bytes = 0;
    for (const Level& level : levels_)
        bytes += sizeof level + level.nodes.capacity() * sizeof(Node) + level.spans.capacity() * sizeof(Span) +
                 level.children.capacity() * sizeof(std::size_t);
    return static_cast<Bytes>(bytes);
}

SpanTree::Builder::Builder(std::size_t rank, Count expected_blocks) : nodes_by_hash_(rank) {
    // Shared nodes can make the tree far smaller than its list of blocks.
    constexpr Count most_reserved = Count{1} << 22;
    tree_.levels_.resize(rank);
    tree_.levels_.back().spans.reserve(std::min(expected_blocks, most_reserved));
}

void SpanTree::Builder::start_row(std::span<const Span> row) {
    const auto same_axes = static_cast<std::size_t>(std::ranges::mismatch(row_, row).in1 - row_.begin());
    if (same_axes == row.size()) return;
    close_below(same_axes);
    row_.assign(row.begin(), row.end());
}

std::size_t SpanTree::Builder::close_node(std::size_t axis) {
    Level& level = tree_.levels_[axis];
    Node node{.first_span = open_from(level), .end_span = level.spans.size()};
    if (axis > 0) {
        const std::uint64_t hash = hash_of(level, node);
        for (auto [known, end] = nodes_by_hash_[axis].equal_range(hash); known != end; ++known) {
            if (!same_content(level, level.nodes[known->second], node)) continue;
            level.spans.resize(node.first_span);
            if (!level.children.empty()) level.children.resize(node.first_span);
            return known->second;
        }
        nodes_by_hash_[axis].emplace(hash, level.nodes.size());
    }
    for (std::size_t k = node.first_span; k < node.end_span; ++k) {
        Node* child = level.children.empty() ? nullptr : &tree_.levels_[axis + 1].nodes[level.children[k]];
        node.elements += level.spans[k].length * (child == nullptr ? 1 : child->elements);
        if (child != nullptr) child->uses += level.spans[k].length;
    }
    level.nodes.push_back(node);
    return level.nodes.size() - 1;
}

void SpanTree::Builder::close_below(std::size_t axis) {
    for (std::size_t above = row_.size(); above-- > axis;) {
        const std::size_t child = close_node(above + 1);
        Level& level = tree_.levels_[above];
        if (level.spans.size() > open_from(level) && level.spans.back().end() == row_[above].start &&
            level.children.back() == child) {
            level.spans.back().length += row_[above].length;
        } else {
            level.spans.push_back(row_[above]);
            level.children.push_back(child);
        }
    }
}

SpanTree SpanTree::Builder::finish() && {
    close_below(0);
    close_node(0);
    release_spare(tree_.levels_.back().spans);
    return std::move(tree_);
}

}  // namespace spanio::driver
