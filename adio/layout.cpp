#include "adio/layout.hpp"

#include <atomic>

#include "adio/layout_node.hpp"

namespace spanio::adio {
namespace {

/// Up to this many runs are cheaper to copy into their parent than to visit as a subtree.
constexpr Count flattened_runs = 16;

Extent checked_shift(Extent extent, Bytes by) { return {checked_sum(extent.begin, by), checked_sum(extent.end, by)}; }

/// The hull of `count` copies of `extent`.
Extent swept(Extent extent, Count count, Bytes stride) {
    return hull(extent, checked_shift(extent, checked_product(count - 1, stride)));
}

}  // namespace

Summary Summary::of(const Layout& layout) {
    Summary summary = layout.node_->summary;
    summary.offsets = checked_shift(summary.offsets, layout.shift_.offset);
    summary.positions = checked_shift(summary.positions, layout.shift_.position);
    return summary;
}

Summary Summary::of(const Layout::Runs& runs) {
    const Run& first = runs.front();
    Summary all{.offsets = {first.offset, first.offset}, .positions = {first.position, first.position}};
    Extent previous = all.offsets;
    for (const Run& run : runs) {
        const Extent extent{run.offset, checked_sum(run.offset, run.length)};
        if (extent.begin < previous.end) {
            all.repeats_offsets = true;
            all.ascending = all.ascending && extent == previous;
        }
        all.widest_gap = std::max(all.widest_gap, extent.begin - previous.end);
        all.offsets = {std::min(all.offsets.begin, extent.begin), std::max(all.offsets.end, extent.end)};
        all.positions = {std::min(all.positions.begin, run.position),
                         std::max(all.positions.end, run.position + run.length)};
        all.size = checked_sum(all.size, run.length);
        all.alignment_bits |= (run.offset - first.offset) | run.length;
        previous = extent;
    }
    all.runs = std::ssize(runs);
    all.memory_use = static_cast<Bytes>(runs.capacity() * sizeof(Run));
    return all;
}

Summary Summary::of(const Layout::Repeat& repeat) {
    Summary all = of(repeat.item);
    const Bytes gap = repeat.stride.offset - all.offsets.size();
    all.offsets = swept(all.offsets, repeat.count, repeat.stride.offset);
    all.positions = swept(all.positions, repeat.count, repeat.stride.position);
    all.size = checked_product(all.size, repeat.count);
    all.runs *= repeat.count;
    all.widest_gap = std::max(all.widest_gap, gap);
    all.alignment_bits |= repeat.stride.offset;
    all.ascending = all.ascending && gap >= 0;
    return all;
}

Summary Summary::of(const Layout::List& items) {
    Summary all = of(items.front());
    for (const Layout& item : std::span{items}.subspan(1)) {
        const Summary next = of(item);
        const Bytes gap = next.offsets.begin - all.offsets.end;
        all.alignment_bits |= next.alignment_bits | (next.offsets.begin - all.offsets.begin);
        all.offsets = hull(all.offsets, next.offsets);
        all.positions = hull(all.positions, next.positions);
        all.size = checked_sum(all.size, next.size);
        all.runs += next.runs;
        all.widest_gap = std::max({all.widest_gap, next.widest_gap, gap});
        all.memory_use = std::min(all.memory_use + next.memory_use + Bytes{sizeof item}, max_offset);
        all.ascending = all.ascending && next.ascending && gap >= 0;
        all.repeats_offsets = all.repeats_offsets || next.repeats_offsets;
    }
    return all;
}

void Layout::adopt(Shape shape) {
    static std::atomic<std::uint64_t> made{0};
    Summary summary = std::visit([](const auto& root) { return Summary::of(root); }, shape);
    summary.memory_use += Bytes{sizeof(Node)};
    node_ = std::make_shared<const Node>(Node{std::move(shape), summary, ++made});
}

Layout::Layout(Runs runs) {
    std::erase_if(runs, [](const Run& run) { return run.length <= 0; });
    if (!runs.empty()) adopt(std::move(runs));
}

Layout::Layout(List items) {
    std::erase_if(items, [](const Layout& item) { return item.empty(); });
    if (items.size() == 1)
        *this = std::move(items.front());
    else if (!items.empty())
        adopt(std::move(items));
}

Layout Layout::contiguous(Bytes length) { return Layout{Runs{{.length = length}}}; }

Layout Layout::of_extents(std::span<const Extent> extents) {
    LayoutBuilder builder;
    Bytes position = 0;
    for (const Extent& extent : extents) {
        builder.add({extent.begin, position, extent.size()});
        position = checked_sum(position, extent.size());
    }
    return builder.finish();
}

Layout Layout::shifted(Step by) const {
    if (empty()) return {};
    Layout moved = *this;
    moved.shift_ = {checked_sum(shift_.offset, by.offset), checked_sum(shift_.position, by.position)};
    checked_shift(node_->summary.offsets, moved.shift_.offset);
    return moved;
}

Layout Layout::repeated(Count count, Step stride) const {
    if (empty() || count <= 0) return {};
    if (count == 1) return *this;
    if (run_count() == 1 && stride == Step{size(), size()})
        return Layout{Runs{{offsets().begin, positions().begin, checked_product(size(), count)}}};
    Layout result;
    const auto* inner = std::get_if<Repeat>(&shape());
    if (inner != nullptr && inner->stride * inner->count == stride)
        result.adopt(Repeat{inner->item.shifted(shift_), checked_product(inner->count, count), inner->stride});
    else
        result.adopt(Repeat{*this, count, stride});
    return result;
}

Layout Layout::sorted() const {
    if (ascending()) return *this;
    Runs runs;
    runs.reserve(run_count());
    walk([&](const Batch& batch) { batch.for_each([&](Run run) { runs.push_back(run); }); });
    return sorting(std::move(runs));
}

Bytes Layout::size() const { return empty() ? 0 : node_->summary.size; }
Count Layout::run_count() const { return empty() ? 0 : node_->summary.runs; }
Extent Layout::offsets() const { return empty() ? Extent{} : node_->summary.offsets.shifted(shift_.offset); }
Extent Layout::positions() const { return empty() ? Extent{} : node_->summary.positions.shifted(shift_.position); }
bool Layout::ascending() const { return empty() || node_->summary.ascending; }
bool Layout::repeats_offsets() const { return !empty() && node_->summary.repeats_offsets; }
Bytes Layout::alignment_bits() const { return empty() ? 0 : node_->summary.alignment_bits; }
Bytes Layout::memory_use() const { return empty() ? 0 : node_->summary.memory_use; }
const Layout::Shape& Layout::shape() const { return node_->shape; }
std::uint64_t Layout::identity() const { return empty() ? 0 : node_->identity; }

bool Layout::operator==(const Layout& other) const {
    if (shift_ != other.shift_ || size() != other.size()) return false;
    return node_ == other.node_ || shape() == other.shape();
}

void LayoutBuilder::add(Layout layout) {
    if (layout.run_count() <= flattened_runs) {
        layout.walk([&](const Batch& batch) { batch.for_each([&](Run run) { add(run); }); });
    } else {
        close_runs();
        items_.push_back(std::move(layout));
    }
}

void LayoutBuilder::close_runs() {
    if (!runs_.empty()) items_.emplace_back(std::exchange(runs_, {}));
}

Layout LayoutBuilder::finish() {
    if (items_.empty()) return Layout{std::exchange(runs_, {})};
    close_runs();
    return Layout{std::exchange(items_, {})};
}

}  // namespace spanio::adio
