#include "driver/virtual_pick.hpp"

namespace spanio::driver {
namespace {

using adio::Batch;
using adio::Bytes;
using adio::Count;
using adio::Extent;
using adio::Layout;
using adio::LayoutBuilder;
using adio::Run;
using adio::Step;

Extent extent_of(const Run& run) { return {run.offset, run.offset + run.length}; }
Extent extent_of(const Layout& layout) { return layout.offsets(); }

/// The items that have bytes in `range`.
template <class Item>
std::span<const Item> touched(const std::vector<Item>& items, Extent range) {
    const auto first =
        std::ranges::partition_point(items, [&](const Item& item) { return extent_of(item).end <= range.begin; });
    return {first, std::partition_point(first, items.end(),
                                        [&](const Item& item) { return extent_of(item).begin < range.end; })};
}

Count copies_ending_by(const Layout::Repeat& repeat, Bytes offset) {
    const Bytes first_end = repeat.item.offsets().end;
    return offset < first_end ? 0 : (offset - first_end) / repeat.stride.offset + 1;
}

/// So many ranges at equal distances hold the same bytes of a layout, at positions `step` apart.
struct Recurrence {
    Count count = 1;
    Bytes step = 0;
};

/// From `range` on, as far as the layout's structure shows it. Other layouts may have bytes from `limit` on.
Recurrence recurrence(const Layout& layout, Extent range, Bytes distance, Bytes limit = adio::max_offset) {
    range = range.shifted(-layout.shift().offset);
    limit -= layout.shift().offset;
    const auto up_to = [&](Bytes end, Bytes step) {
        return Recurrence{std::max<Count>(std::min(end, limit) - range.end, 0) / distance + 1, step};
    };
    if (const auto* repeat = std::get_if<Layout::Repeat>(&layout.shape())) {
        const Extent item = repeat->item.offsets();
        const auto [stride, step] = repeat->stride;
        if (distance % stride == 0 && range.begin >= item.end - stride)
            return up_to(item.begin + repeat->count * stride, distance / stride * step);
        const Count copy = copies_ending_by(*repeat, range.begin);
        if (copy >= repeat->count) return {};
        return recurrence(repeat->item, range.shifted(-copy * stride), distance,
                          std::min(limit - copy * stride, item.begin + stride));
    }
    if (const auto* items = std::get_if<Layout::List>(&layout.shape())) {
        const std::span found = touched(*items, range);
        if (found.size() != 1) return {};
        if (found.data() != &items->back()) limit = std::min(limit, std::next(found.data())->offsets().begin);
        return recurrence(found.front(), range, distance, limit);
    }
    const std::span runs = touched(std::get<Layout::Runs>(layout.shape()), range);
    return runs.size() == 1 && runs.front().offset <= range.begin ? up_to(extent_of(runs.front()).end, distance)
                                                                  : Recurrence{};
}

/// Cuts ranges out of ascending layouts. Equal cuts in a row share one tree, which is what lets `Folder` see them.
class Cutter {
public:
    Layout cut(const Layout& layout, Extent range) {
        if (intersection(layout.offsets(), range).empty()) return {};
        if (range.contains(layout.offsets())) return layout;
        const Key key{layout.identity(), range.shifted(-layout.shift().offset)};
        return std::visit([&](const auto& shape) { return cut(shape, key); }, layout.shape()).shifted(layout.shift());
    }

private:
    struct Key {
        std::uint64_t identity = 0;
        Extent range;
        Count copies = 0;

        bool operator==(const Key&) const = default;
    };

    Layout cut(const Layout::Runs& all, const Key& key) {
        const auto kept_of = [&](const Run& run) {
            const Extent kept = intersection(extent_of(run), key.range);
            return Run{kept.begin, run.position + kept.begin - run.offset, kept.size()};
        };
        const std::span runs = touched(all, key.range);
        if (runs.empty()) return {};
        if (runs.size() == 1) {
            const Run run = kept_of(runs.front());
            const auto add_run = [&](LayoutBuilder& builder) { builder.add(Run{.length = run.length}); };
            return remembered({.range = {0, run.length}}, add_run).shifted({run.offset, run.position});
        }
        return remembered(key, [&](LayoutBuilder& builder) {
            for (const Run& run : runs) builder.add(kept_of(run));
        });
    }

    Layout cut(const Layout::List& all, const Key& key) {
        const std::span items = touched(all, key.range);
        if (items.size() == 1) return cut(items.front(), key.range);
        return remembered(key, [&](LayoutBuilder& builder) {
            for (const Layout& item : items) builder.add(cut(item, key.range));
        });
    }

    Layout cut(const Layout::Repeat& repeat, Key key) {
        const Extent item = repeat.item.offsets();
        const Bytes stride = repeat.stride.offset;
        const Count skipped = copies_ending_by(repeat, key.range.begin);
        key.range = key.range.shifted(-skipped * stride);
        if (key.range.end <= item.begin) return {};
        if (key.range.end <= item.begin + stride) return cut(repeat.item, key.range).shifted(repeat.stride * skipped);

        key.copies = std::min(adio::divide_up(key.range.end - item.begin, stride), repeat.count - skipped);
        const auto add_copies = [&](LayoutBuilder& builder) {
            const auto copy = [&](Count k) { return repeat.item.shifted(repeat.stride * k); };
            const Count first = key.range.contains(item) ? 0 : 1;
            const Count end =
                std::max(key.copies - (key.range.contains(copy(key.copies - 1).offsets()) ? 0 : 1), first);
            if (first > 0) builder.add(cut(copy(0), key.range));
            builder.add(copy(first).repeated(end - first, repeat.stride));
            if (end < key.copies) builder.add(cut(copy(end), key.range));
        };
        return remembered(key, add_copies).shifted(repeat.stride * skipped);
    }

    const Layout& remembered(const Key& key, adio::FunctionRef<void(LayoutBuilder&)> build) {
        if (key == latest_key_) return latest_;
        LayoutBuilder builder;
        build(builder);
        latest_ = builder.finish();
        latest_key_ = key;
        return latest_;
    }

    Key latest_key_;
    Layout latest_;
};

/// Collects ascending pieces, and makes a repeat of equal ones at equal distances.
class Folder {
public:
    void add(Layout piece) {
        if (piece.empty()) return;
        if (piece.identity() == first_.identity()) {
            const Step distance = piece.shift() + first_.shift() * -1;
            if (count_ == 1) stride_ = distance;
            if (distance == stride_ * count_) return void(++count_);
        }
        builder_.add(first_.repeated(count_, stride_));
        first_ = std::move(piece);
        count_ = 1;
    }

    Layout finish() {
        builder_.add(first_.repeated(count_, stride_));
        return builder_.finish().sorted();  // joining a repeated point to its neighbour can break the order
    }

private:
    LayoutBuilder builder_;
    Layout first_;
    Count count_ = 0;
    Step stride_;
};

/// One of the two coordinates of a layout.
struct Coordinate {
    Bytes Run::*of_run;
    Bytes Step::*of_step;
    Extent (Layout::*reach)() const;
    void (Layout::*walk)(Extent, Layout::Visitor) const;
};
constexpr Coordinate offsets{&Run::offset, &Step::offset, &Layout::offsets, &Layout::walk_offsets};
constexpr Coordinate positions{&Run::position, &Step::position, &Layout::positions, &Layout::walk_positions};

Layout follow(const Layout& wanted, const Layout& hyperslab, const Coordinate& from, const Coordinate& to) {
    if (wanted.empty()) return {};
    Cutter cutter;
    Folder folder;
    const auto range_of = [&](Run run) { return Extent{run.*from.of_run, run.*from.of_run + run.length}; };
    const auto piece_of = [&](Run run) {
        return cutter.cut(wanted, range_of(run)).shifted({run.*to.of_run - run.*from.of_run, 0});
    };
    const auto follow_batch = [&](const Batch& batch) {
        if (batch.runs.size() > 1 || batch.count == 1)
            return batch.for_each([&](Run run) { folder.add(piece_of(run)); });
        for (Count done = 0; done < batch.count;) {
            const Step at = batch.shift + batch.stride * done;
            const Run row{batch.runs[0].offset + at.offset, batch.runs[0].position + at.position, batch.runs[0].length};
            const Recurrence same = recurrence(wanted, range_of(row), batch.stride.*from.of_step);
            const Count rows = std::min(same.count, batch.count - done);
            folder.add(piece_of(row).repeated(rows, Step{batch.stride.*to.of_step, same.step}));
            done += rows;
        }
    };
    const auto follow_range = [&](Extent range) { (hyperslab.*from.walk)(range, follow_batch); };
    const Extent reach = (hyperslab.*from.reach)();
    if (hyperslab.run_count() <= wanted.run_count()) {
        follow_range(wanted.offsets());
        return folder.finish();
    }
    Bytes done = reach.begin;
    wanted.walk_offsets(reach, [&](const Batch& batch) {
        batch.for_each([&](Run run) {
            if (run.offset >= done) follow_range({run.offset, done = run.offset + run.length});
        });
    });
    return folder.finish();
}

}  // namespace

Layout into_hyperslab(const Layout& wanted, const Layout& hyperslab) {
    return follow(wanted, hyperslab, offsets, positions);
}

Layout out_of_hyperslab(const Layout& wanted, const Layout& hyperslab) {
    return follow(wanted, hyperslab, positions, offsets);
}

}  // namespace spanio::driver
