#include "adio/view_cover.hpp"

namespace spanio::adio {
namespace {

/// Offsets are looked at in steps, which hold a bounded number of runs.
constexpr Bytes step = 32 * kib;

/// The first byte of an ascending layout that lies at or after `from`, which must be before its end.
Bytes first_offset(const Layout& layout, Bytes from) {
    if (from <= layout.offsets().begin) return layout.offsets().begin;
    const Bytes shift = layout.shift().offset;
    from -= shift;
    if (const auto* runs = std::get_if<Layout::Runs>(&layout.shape())) {
        const auto run = std::ranges::upper_bound(*runs, from, {}, [](Run each) { return each.offset + each.length; });
        return shift + std::max(from, run->offset);
    }
    if (const auto* repeat = std::get_if<Layout::Repeat>(&layout.shape())) {
        const Bytes past_first = from - repeat->item.offsets().end;
        const Bytes skipped = past_first < 0 ? 0 : round_up(past_first + 1, repeat->stride.offset);
        return shift + skipped + first_offset(repeat->item, from - skipped);
    }
    const auto& items = std::get<Layout::List>(layout.shape());
    const auto item = std::ranges::upper_bound(items, from, {}, [](const Layout& each) { return each.offsets().end; });
    return shift + first_offset(*item, from);
}

Bytes first_offset(const Request& request, Bytes from) {
    Bytes first = max_offset;
    for (const Part& part : request.parts_in({from, max_offset})) {
        if (part.file.offsets().begin >= first) break;
        if (part.file.offsets().end > from) first = std::min(first, first_offset(part.file, from));
    }
    return first;
}

/// Sorts the extents from `first` on, and joins those that touch.
void sort_and_join(Extents& extents, std::size_t first) {
    std::ranges::sort(std::span{extents}.subspan(first), {}, &Extent::begin);
    std::size_t last = first;
    for (const Extent& extent : std::span{extents}.subspan(first + 1)) {
        if (extent.begin <= extents[last].end)
            extents[last].end = std::max(extents[last].end, extent.end);
        else
            extents[++last] = extent;
    }
    extents.resize(last + 1);
}

}  // namespace

Bytes size_of(std::span<const Extent> extents) {
    Bytes size = 0;
    for (const Extent& extent : extents) size += extent.end - extent.begin;
    return size;
}

Extent hull_of(std::span<const Extent> extents) {
    return extents.empty() ? Extent{} : Extent{extents.front().begin, extents.back().end};
}

Cover::Cover(const Request& request, Bytes max_gap)
    : request_{request}, max_gap_{max_gap}, unseen_{first_offset(request, 0)} {}

void Cover::refill() {
    Bytes size = size_of(pending_);
    while (unseen_ < max_offset && size < max_size && std::ssize(pending_) < max_extents) {
        const std::size_t open = pending_.empty() ? 0 : pending_.size() - 1;
        size -= size_of(std::span{pending_}.subspan(open));
        add_window({unseen_, unseen_ + step});
        size += size_of(std::span{pending_}.subspan(open));
        unseen_ = first_offset(request_, unseen_ + step);
    }
}

void Cover::add_window(Extent window) {
    const std::size_t first = pending_.empty() ? 0 : pending_.size() - 1;
    bool ascending = true;
    for (const Part& part : request_.parts_in(window)) {
        const auto add = [&](Run run) {
            const Extent extent{run.offset, run.offset + run.length};
            if (pending_.empty() || extent.begin < pending_.back().begin) {
                ascending = ascending && pending_.empty();
                return pending_.push_back(extent);
            }
            Bytes& end = pending_.back().end;
            if (extent.begin > end) {
                if (extent.begin - end > max_gap_) return pending_.push_back(extent);
                last_gap_end_ = std::max(last_gap_end_, extent.begin);
            }
            end = std::max(end, extent.end);
        };
        part.file.walk_offsets(window, [&](const Batch& batch) { batch.for_each(add); });
    }
    if (!ascending) sort_and_join(pending_, first);
}

Bytes Cover::end_of(Count extents) const {
    return extents < std::ssize(pending_) ? pending_[extents - 1].end : max_offset;
}

void Cover::peek(Bytes end, Extents& extents) const {
    extents.assign(pending_.begin(), std::ranges::lower_bound(pending_, end, {}, &Extent::begin));
    if (!extents.empty()) extents.back().end = std::min(extents.back().end, end);
}

void Cover::drop(Bytes end) {
    pending_.erase(pending_.begin(), std::ranges::upper_bound(pending_, end, {}, &Extent::end));
    if (!pending_.empty()) pending_.front().begin = std::max(pending_.front().begin, end);
}

}  // namespace spanio::adio
