#include <bit>
#include <numeric>

#include "adio/layout.hpp"

namespace spanio::adio {
namespace {

/// Stable. A radix sort, as a comparison sort of shuffled points takes longer than moving their data.
void sort_by_offset(Layout::Runs& runs) {
    constexpr std::size_t few = 256;
    constexpr int widest_digit = 11;
    if (std::ranges::is_sorted(runs, {}, &Run::offset)) return;
    if (runs.size() < few) return void(std::ranges::stable_sort(runs, {}, &Run::offset));

    const Bytes lowest = std::ranges::min(runs, {}, &Run::offset).offset;
    const auto key = [&](const Run& run) { return static_cast<std::uint64_t>(run.offset - lowest); };
    std::uint64_t used = 0;
    for (const Run& run : runs) used |= key(run);
    const int low = std::countr_zero(used);
    const int high = 64 - std::countl_zero(used);
    const auto digit_bits = static_cast<int>(divide_up(high - low, divide_up(high - low, widest_digit)));

    Layout::Runs spare(runs.size());
    for (int bit = low; bit < high; bit += digit_bits) {
        std::vector<std::size_t> next(std::size_t{1} << digit_bits);
        const auto digit = [&, mask = next.size() - 1](const Run& run) { return (key(run) >> bit) & mask; };
        for (const Run& run : runs) ++next[digit(run)];
        std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
        for (const Run& run : runs) spare[next[digit(run)]++] = run;
        runs.swap(spare);
    }
}

/// Cuts every run wherever another begins or ends, so that any two are disjoint or cover the same offsets.
Layout::Runs cut_at_overlaps(const Layout::Runs& runs) {
    std::vector<Bytes> edges;
    for (const Run& run : runs) edges.insert(edges.end(), {run.offset, run.offset + run.length});
    std::ranges::sort(edges);
    Layout::Runs pieces;
    for (Run run : runs) {
        while (run.length > 0) {
            const Bytes length = *std::ranges::upper_bound(edges, run.offset) - run.offset;
            pieces.push_back({run.offset, run.position, length});
            run = {run.offset + length, run.position + length, run.length - length};
        }
    }
    return pieces;
}

}  // namespace

Layout Layout::sorting(Runs runs) {
    // Runs of one length at multiples of it, such as points, cannot overlap in part. Others might, and the sort loses
    // the order that decides such an overlap.
    const Bytes length = runs.empty() ? 0 : runs.front().length;
    const bool on_grid =
        std::has_single_bit(static_cast<std::uint64_t>(length)) && std::ranges::all_of(runs, [&](const Run& run) {
            return run.length == length && (run.offset & (length - 1)) == 0;
        });
    const Runs given = on_grid ? Runs{} : runs;
    sort_by_offset(runs);
    Layout layout{std::move(runs)};
    if (layout.ascending()) return layout;
    runs = cut_at_overlaps(given);
    sort_by_offset(runs);
    return Layout{std::move(runs)};
}

}  // namespace spanio::adio
