#include "adio/layout.hpp"
#include "adio/layout_node.hpp"

namespace spanio::adio {

/// Visits what lies in a range of one coordinate, `key`, along which the layout must not step back.
template <Bytes Run::*key>
class Walk {
public:
    Walk(Extent range, Layout::Visitor visit) : range_{range}, visit_{visit} {}

    void operator()(const Layout& layout, Step at) const {
        if (intersection(extent_of(layout, at), range_).empty()) return;
        std::visit([&](const auto& shape) { (*this)(shape, at + layout.shift_); }, layout.node_->shape);
    }

private:
    static constexpr bool by_offset = key == &Run::offset;
    static Bytes along(Step step) { return by_offset ? step.offset : step.position; }
    static Extent extent_of(const Layout& layout, Step at) {
        const Summary& summary = layout.node_->summary;
        return (by_offset ? summary.offsets : summary.positions).shifted(along(at + layout.shift_));
    }

    void operator()(const Layout::Runs& runs, Step at) const {
        const Extent range = range_.shifted(-along(at));
        const auto ends_by = [](Bytes limit) { return [=](const Run& run) { return run.*key + run.length <= limit; }; };
        const auto visit_cut = [&](const Run& run) {
            const Extent kept = intersection({run.*key, run.*key + run.length}, range);
            const Bytes skipped = kept.begin - run.*key;
            const Run cut{run.offset + skipped, run.position + skipped, kept.size()};
            visit_({.runs = {&cut, 1}, .shift = at});
        };
        auto run = std::ranges::partition_point(runs, ends_by(range.begin));
        for (; run != runs.end() && (*run).*key < range.begin; ++run) visit_cut(*run);
        const auto whole_end = std::partition_point(run, runs.end(), ends_by(range.end));
        if (run != whole_end) visit_({.runs = {run, whole_end}, .shift = at});
        for (run = whole_end; run != runs.end() && (*run).*key < range.end; ++run) visit_cut(*run);
    }

    void operator()(const Layout::Repeat& repeat, Step at) const {
        const Extent first = extent_of(repeat.item, at);
        const Bytes stride = along(repeat.stride);
        const auto copies_ending_by = [&](Bytes limit) {
            return limit < first.end ? 0 : std::min((limit - first.end) / stride + 1, repeat.count);
        };
        Count copy = copies_ending_by(range_.begin);
        if (first.begin + copy * stride < range_.begin) (*this)(repeat.item, at + repeat.stride * copy++);
        if (copy == repeat.count || first.begin + copy * stride >= range_.end) return;

        const Count whole_end = copies_ending_by(range_.end);
        const auto* runs = std::get_if<Layout::Runs>(&repeat.item.node_->shape);
        if (runs != nullptr && copy < whole_end) {
            visit_({*runs, at + repeat.item.shift_ + repeat.stride * copy, whole_end - copy, repeat.stride});
            copy = whole_end;
        }
        for (; copy <= whole_end && copy < repeat.count; ++copy) (*this)(repeat.item, at + repeat.stride * copy);
    }

    void operator()(const Layout::List& items, Step at) const {
        auto item = std::ranges::partition_point(
            items, [&](const Layout& candidate) { return extent_of(candidate, at).end <= range_.begin; });
        for (; item != items.end() && extent_of(*item, at).begin < range_.end; ++item) (*this)(*item, at);
    }

    Extent range_;
    Layout::Visitor visit_;
};

namespace {

/// Calls `visit` with each child of a repeat or a list, and the shift that places it.
void for_each_child(const Layout& layout, Step at, FunctionRef<void(const Layout&, Step)> visit) {
    at = at + layout.shift();
    if (const auto* repeat = std::get_if<Layout::Repeat>(&layout.shape())) {
        for (Count copy = 0; copy < repeat->count; ++copy) visit(repeat->item, at + repeat->stride * copy);
    } else {
        for (const Layout& item : std::get<Layout::List>(layout.shape())) visit(item, at);
    }
}

void walk_all(const Layout& layout, Step at, Layout::Visitor visit) {
    if (const auto* runs = std::get_if<Layout::Runs>(&layout.shape()))
        visit({.runs = *runs, .shift = at + layout.shift()});
    else
        for_each_child(layout, at, [&](const Layout& child, Step place) { walk_all(child, place, visit); });
}

void walk_clusters_at(const Layout& layout, Step at, Bytes max_gap, FunctionRef<void(Cluster)> visit) {
    if (const Summary summary = Summary::of(layout); summary.widest_gap <= max_gap) {
        visit({summary.offsets.shifted(at.offset), summary.widest_gap > 0});
    } else if (const auto* runs = std::get_if<Layout::Runs>(&layout.shape())) {
        Batch{*runs, at + layout.shift()}.for_each([&](Run run) { visit({{run.offset, run.offset + run.length}}); });
    } else {
        for_each_child(layout, at,
                       [&](const Layout& child, Step place) { walk_clusters_at(child, place, max_gap, visit); });
    }
}

}  // namespace

void Layout::walk(Visitor visit) const {
    if (!empty()) walk_all(*this, {}, visit);
}

void Layout::walk_offsets(Extent range, Visitor visit) const {
    if (!empty()) Walk<&Run::offset>{range, visit}(*this, {});
}

void Layout::walk_positions(Extent range, Visitor visit) const {
    if (!empty()) Walk<&Run::position>{range, visit}(*this, {});
}

void Layout::walk_clusters(Bytes max_gap, FunctionRef<void(Cluster)> visit) const {
    if (!empty()) walk_clusters_at(*this, {}, max_gap, visit);
}

}  // namespace spanio::adio
