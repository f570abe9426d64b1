// The loops that every transfer runs, on one rank's half of a 16 MiB array of doubles. No file is involved.

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <functional>
#include <random>

#include "adio/buffer.hpp"
#include "adio/coverage.hpp"
#include "adio/survey.hpp"
#include "driver/bulk_select.hpp"

namespace {

using namespace spanio::driver;
namespace adio = spanio::adio;
using benchmark::State;

constexpr Bytes element_size = 8;

std::mt19937_64 seeded() { return std::mt19937_64{1}; }  // NOLINT(bugprone-random-generator-seed): runs must compare

struct BoxList {
    Shape dims;
    Shape starts{};
    Shape sizes{};

    Boxes boxes() const { return {dims, starts.size() / dims.size(), starts.data(), sizes.data()}; }
};

/// Cuts the array into boxes of `largest`, but of random length along the last axis, and takes every other at random.
BoxList deal(const Shape& dims, const Shape& largest) {
    std::mt19937_64 random = seeded();
    BoxList list{dims};
    Shape size = largest;
    for (Shape at(dims.size()); at.front() < dims.front();) {
        size.back() = std::min<hsize_t>(1 + random() % largest.back(), dims.back() - at.back());
        if (random() % 2 == 0) {
            list.starts.insert(list.starts.end(), at.begin(), at.end());
            list.sizes.insert(list.sizes.end(), size.begin(), size.end());
        }
        for (std::size_t axis = dims.size() - 1; (at[axis] += size[axis]) >= dims[axis] && axis > 0;) at[axis--] = 0;
    }
    return list;
}

Id united(const BoxList& list) {
    Id space = simple_space(list.dims);
    select_union(space.get(), list.boxes());
    return space;
}

Id shuffled_points(hsize_t length) {
    Shape points = deal({length}, {1}).starts;
    std::ranges::shuffle(points, seeded());
    Id space = simple_space({length});
    H5Sselect_elements(space.get(), H5S_SELECT_SET, points.size(), points.data());
    return space;
}

Id lattice(const Shape& dims, const Shape& stride, const Shape& count, const Shape& block) {
    Id space = simple_space(dims);
    H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, Shape(dims.size()).data(), stride.data(), count.data(),
                        block.data());
    return space;
}

struct Case {
    std::string name;
    std::function<Id()> select;
    Shape chunk;
};

std::vector<Case> cases() {
    return {
        {"runs", [] { return united(deal({1 << 21}, {16})); }, {1 << 15}},
        {"mask",
         [] {
             return united(deal({1448, 1448}, {1, 24}));
         },
         {181, 181}},
        {"columns",
         [] {
             return united(deal({72, 29127}, {72, 4}));
         },
         {8, 7282}},
        {"patches",
         [] {
             return united(deal({128, 128, 128}, {8, 8, 16}));
         },
         {32, 32, 32}},
        {"points", [] { return shuffled_points(1 << 21); }, {1 << 15}},
        {"few_points", [] { return shuffled_points(1 << 17); }, {1 << 11}},
        {"cyclic", [] { return lattice({1 << 21}, {8}, {1 << 18}, {4}); }, {1 << 15}},
        {"halo",
         [] {
             return lattice({128, 128, 128}, {1, 1, 1}, {128, 128, 64}, {1, 1, 1});
         },
         {32, 32, 32}},
        {"whole", [] { return simple_space({1 << 20}); }, {1 << 15}},
        {"tiny_box",
         [] {
             return lattice({100, 100}, {1, 1}, {2, 3}, {1, 1});
         },
         {10, 10}},
        {"tiny_union",
         [] {
             return united(deal({4, 12}, {2, 4}));
         },
         {4, 6}},
        {"tiny_points", [] { return shuffled_points(16); }, {8}},
    };
}

enum class Cache { cold, warm };

template <Cache cache, bool chunked>
void map_selection(State& state, const Case& given) {
    const Id space = given.select();
    const auto map = [&] {
        const Selection selection{space.get()};
        if (chunked)
            benchmark::DoNotOptimize(selection.tiles(given.chunk, element_size));
        else
            benchmark::DoNotOptimize(selection.in_file(element_size));
    };
    map();
    for ([[maybe_unused]] auto _ : state) {
        if (cache == Cache::cold) {
            // A first call also pays for fresh pages.
            state.PauseTiming();
            forget_selections();
            malloc_trim(0);
            state.ResumeTiming();
        }
        map();
    }
}

template <Direction direction>
void copy(State& state, const Case& given) {
    const adio::Layout file = Selection{given.select().get()}.in_file(element_size);
    std::vector<std::byte> stream(file.size());
    std::vector<std::byte> window(adio::mib);
    adio::Buffer buffer{stream.data()};
    for ([[maybe_unused]] auto _ : state)
        for (Bytes at = 0; at < file.offsets().end; at += adio::mib)
            buffer.copy(direction, file, {at, at + adio::mib}, window.data());
    state.SetBytesProcessed(state.iterations() * file.size());
}

/// One rank's share of planning a collective write: its survey, and the coverage of each window.
void plan(State& state, const Case& given) {
    adio::Buffer buffer{nullptr};
    const adio::Request request{Selection{given.select().get()}.in_file(element_size), buffer};
    adio::Grid grid{{0, adio::mib}, std::countr_zero(std::uint64_t{element_size})};
    std::vector<std::uint64_t> words(grid.words());
    std::vector<adio::Pattern> patterns(grid.words());
    std::vector<adio::Extent> footprint;
    for ([[maybe_unused]] auto _ : state) {
        footprint.clear();
        const adio::Survey survey = adio::Survey::of(request, 4 * adio::kib, 4 * adio::kib, footprint);
        for (Bytes at = 0; at < survey.offsets.end; at += adio::mib) {
            grid.window = {at, at + adio::mib};
            adio::Mask mask{grid, words.data()};
            benchmark::DoNotOptimize(mask.cover(request, patterns.data()));
        }
    }
}

/// About a million boxes, in no order.
void select_boxes(State& state, const Shape& dims, const Shape& largest) {
    BoxList list = deal(dims, largest);
    std::mt19937_64 random = seeded();
    const std::size_t rank = dims.size();
    for (std::size_t box = list.boxes().count(); box > 1; --box) {
        const std::size_t other = random() % box;
        for (Shape* rows : {&list.starts, &list.sizes})
            std::swap_ranges(rows->data() + (box - 1) * rank, rows->data() + box * rank, rows->data() + other * rank);
    }
    for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(united(list));
    state.counters["boxes"] = static_cast<double>(list.boxes().count());
}

}  // namespace

int main(int argc, char** argv) {
    const std::vector<std::pair<std::string, void (*)(State&, const Case&)>> loops{
        {"layout/cold/", map_selection<Cache::cold, false>},
        {"layout/cached/", map_selection<Cache::warm, false>},
        {"tiles/cold/", map_selection<Cache::cold, true>},
        {"tiles/cached/", map_selection<Cache::warm, true>},
        {"copy/write/", copy<Direction::write>},
        {"copy/read/", copy<Direction::read>},
        {"plan/", plan},
    };
    for (const auto& [name, loop] : loops)
        for (const Case& given : cases())
            benchmark::RegisterBenchmark(name + given.name, loop, given)->Unit(benchmark::kMicrosecond);
    for (const auto& [dims, largest] : std::vector<std::pair<Shape, Shape>>{
             {{17'000'000}, {16}}, {{8000, 4250}, {2, 16}}, {{800, 800, 425}, {4, 4, 16}}})
        benchmark::RegisterBenchmark("select_boxes/" + std::to_string(dims.size()) + "d", select_boxes, dims, largest)
            ->Unit(benchmark::kMillisecond);

    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
}
