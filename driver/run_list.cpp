#include "driver/run_list.hpp"

namespace spanio::driver {
namespace {

using adio::Layout;

struct SortingBuilder {
    Layout::Runs runs;

    void reserve(Count count) { runs.reserve(count); }
    Layout finish() { return Layout::sorting(std::move(runs)); }
};

/// Splits runs that are cut at the ends of rows, and then at the borders of chunks.
std::vector<Tile> split(std::span<const Span> runs, std::span<const Count> pitches, const Tiling& tiling) {
    const Bytes size = tiling.element_size;
    const std::size_t last = pitches.size() - 1;
    TileSet<SortingBuilder> tiles{std::ssize(runs), tiling.chunks};
    SpanCutter cutter{tiling.axes[last]};
    Bytes position = 0;
    for (Span run : runs) {
        while (run.length > 0) {
            Count first_chunk = 0;
            Bytes offset = 0;
            Span in_row = run;
            for (std::size_t k = 0; k < last; ++k) {
                const Tiling::Axis& axis = tiling.axes[k];
                const Count index = in_row.start / pitches[k] + axis.phase;
                in_row.start %= pitches[k];
                in_row.length = std::min(run.length, pitches[k] - in_row.start);
                first_chunk += index / axis.extent * axis.chunk_pitch;
                offset += index % axis.extent * axis.pitch;
            }
            cutter.cut(in_row, [&](Count chunk, Span part) {
                tiles[first_chunk + chunk].runs.push_back({offset + part.start * size, position, part.length * size});
                position += part.length * size;
            });
            run = {run.start + in_row.length, run.length - in_row.length};
        }
    }
    return std::move(tiles).finish();
}

/// Sorts slice by slice, which stays in the cache and needs no second list of the full size.
Layout sort_in_slices(std::span<const Span> runs, Bytes element_size) {
    constexpr Count runs_in_slice = 2048;
    constexpr Count most_slices = 256;
    Count end = 0;
    for (const Span& run : runs) end = std::max(end, run.end());
    const Count slices = std::min(adio::divide_up(std::ssize(runs), runs_in_slice), most_slices);
    const Count extent = adio::divide_up(end, slices);
    const Tiling tiling{{{.extent = extent, .pitch = element_size, .chunk_pitch = 1}}, element_size, slices};

    Layout::List sorted;
    for (const Tile& slice : split(runs, std::array{Count{1}}, tiling))
        sorted.push_back(slice.layout.shifted({slice.chunk * extent * element_size, 0}));
    return Layout{std::move(sorted)};
}

}  // namespace

Count RunList::elements() const {
    Count sum = 0;
    for (const Span& run : runs) sum = adio::checked_sum(sum, run.length);
    return sum;
}

bool RunList::ascends() const {
    const auto steps_back = [](const Span& a, const Span& b) { return b.start < a.end(); };
    return std::ranges::adjacent_find(runs, steps_back) == runs.end();
}

Layout RunList::in_order(Bytes element_size) const {
    Layout::Runs bytes;
    bytes.reserve(runs.size());
    Bytes position = 0;
    for (const Span& run : runs) {
        bytes.push_back({run.start * element_size, position, run.length * element_size});
        position += run.length * element_size;
    }
    return Layout{std::move(bytes)};
}

std::vector<Tile> RunList::tiles(Tiling tiling) const {
    tiling.axes.erase(tiling.axes.begin(), tiling.axes.end() - std::ssize(pitches));
    const auto same_pitch = [&](Count pitch, const Tiling::Axis& axis) {
        return axis.pitch / tiling.element_size == pitch;
    };
    if (tiling.chunks > 1 || !std::ranges::equal(pitches, tiling.axes, same_pitch)) return split(runs, pitches, tiling);
    return {{0, ascends() ? in_order(tiling.element_size) : sort_in_slices(runs, tiling.element_size)}};
}

std::vector<Count> row_major_pitches(const Shape& dims) {
    std::vector<Count> pitches(dims.size());
    Count elements = 1;
    for (std::size_t axis = dims.size(); axis-- > 0;) {
        pitches[axis] = elements;
        elements = adio::checked_product(elements, adio::checked_size(dims[axis]));
    }
    return pitches;
}

void append_coordinates(Shape& coordinates, Count index, std::span<const Count> pitches) {
    for (const Count pitch : pitches) {
        coordinates.push_back(index / pitch);
        index %= pitch;
    }
}

}  // namespace spanio::driver
