#include "tests/support/random_layout.hpp"

namespace spanio::test {
namespace {

using adio::Extent;
using adio::Layout;

void append_shifted(std::vector<Bytes>& all, const std::vector<Bytes>& offsets, Bytes shift) {
    for (const Bytes offset : offsets) all.push_back(offset + shift);
}

/// Irregular runs, with stretches of evenly spaced ones among them.
ModelledLayout random_runs(const Pick& pick, Order order, Bytes unit) {
    std::vector<Extent> extents;
    std::vector<Bytes> offsets;
    Bytes at = 0;
    for (Count stretches = pick(0, 5); stretches > 0; --stretches) {
        const Bytes length = unit * pick(1, 5);
        const Bytes gap = unit * pick(0, 6);
        if (order == Order::any) at = unit * pick(0, 30);
        for (Count count = pick(0, 4) == 4 ? pick(14, 20) : 1; count > 0; --count) {
            at += gap;
            extents.push_back({at, at + length});
            while (at < extents.back().end) offsets.push_back(at++);
        }
    }
    return {Layout::of_extents(extents), offsets};
}

ModelledLayout random_repeat(const Pick& pick, Order order, Bytes unit, int depth) {
    const ModelledLayout item = random_layout(pick, order, unit, depth - 1);
    const Count count = pick(1, 5);
    const Bytes stride = order == Order::any ? unit * pick(-20, 40) : item.layout.offsets().size() + unit * pick(0, 3);
    const Bytes start = std::max<Bytes>(0, -stride * count);
    ModelledLayout all{item.layout.repeated(count, stride).shifted({start, 0}), {}};
    for (Count copy = 0; copy < count; ++copy) append_shifted(all.offsets, item.offsets, start + copy * stride);
    return all;
}

ModelledLayout random_list(const Pick& pick, Order order, Bytes unit, int depth) {
    Layout::List items;
    adio::LayoutBuilder builder;
    std::vector<Bytes> offsets;
    ModelledLayout item = random_layout(pick, order, unit, depth - 1);
    for (Count count = pick(1, 3); count > 0; --count) {
        const Bytes after = order == Order::ascending && !offsets.empty() ? offsets.back() + 1 : 0;
        const Bytes shift = after + unit * pick(0, 9);
        items.push_back(item.layout.shifted({shift, std::ssize(offsets)}));
        builder.add(items.back());
        append_shifted(offsets, item.offsets, shift);
        if (pick(0, 1) == 1) item = random_layout(pick, order, unit, depth - 1);
    }
    return {pick(0, 1) == 0 ? Layout{items} : builder.finish(), offsets};
}

}  // namespace

ModelledLayout random_layout(const Pick& pick, Order order, Bytes unit, int depth) {
    const Count kind = depth == 0 ? 0 : pick(0, 4);
    if (kind == 0) return random_runs(pick, order, unit);
    return kind <= 2 ? random_repeat(pick, order, unit, depth) : random_list(pick, order, unit, depth);
}

std::vector<Bytes> offsets_of(const Layout& layout) {
    std::vector<Bytes> offsets;
    layout.walk([&](const adio::Batch& batch) {
        batch.for_each([&](adio::Run run) {
            for (Bytes k = 0; k < run.length; ++k) offsets.push_back(run.offset + k);
        });
    });
    return offsets;
}

}  // namespace spanio::test
