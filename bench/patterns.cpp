#include "bench/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <stdexcept>
#include <string>

namespace spanio::bench {
namespace {

Index root(Index square) { return std::max<Index>(std::llround(std::sqrt(square)), 1); }

/// The patterns. All ranks draw the same random numbers until they turn to their own tiles.
class Dealer {
public:
    Dealer(Index elements, int rank, int ranks, std::uint64_t seed)
        : elements_{elements}, rank_{rank}, ranks_{ranks}, down_{root(ranks)}, random_{seed} {
        while (ranks % down_ != 0) --down_;
    }

    /// The cells of an unstructured mesh, in short runs.
    Part runs() { return strips(1, 12); }
    /// The atmosphere: all levels over scattered columns.
    Part columns() { return strips(std::min<Index>(64, root(elements_)), 4); }

    /// Particles, in no order.
    Part points() {
        Part part = strips(1, 1);
        std::ranges::shuffle(part.slabs, random_);
        part.is_point_list = true;
        return part;
    }

    /// Adaptive meshes: small boxes of many shapes.
    Part patches() {
        Part part{.rows = root(elements_), .columns = root(elements_) * ranks_};
        for (Index row = 0, height = 0; row < part.rows; row += height) {
            height = std::min(draw(4, 24), part.rows - row);
            deal(part, {row, height}, 24);
        }
        return part;
    }

    /// The ocean: the wet cells of a tile. Nobody writes the dry ones.
    Part mask() {
        Part part = tile();
        const auto [rows, columns] = part.slabs.front();
        const Index end = columns.start + columns.block;
        part.slabs.clear();
        random_.seed(random_() + rank_);
        for (Index row = rows.start; row < rows.start + rows.block; ++row)
            for (Index column = columns.start, wet = 0; column < end; column += wet + draw(1, 6)) {
                wet = std::min(draw(1, 24), end - column);
                part.slabs.push_back({{row}, {column, wet}});
            }
        return part;
    }

    /// Dense linear algebra: a block-cyclic matrix, which is one regular hyperslab.
    Part cyclic() {
        constexpr Index block = 4;
        const Index count = root(elements_ / (block * block));
        return on_grid(count * block, {{rank_ / across() * block, block, count, down_ * block},
                                       {rank_ % across() * block, block, count, across() * block}});
    }

    /// A stencil code: one tile, with ghost cells in memory.
    Part halo() {
        Part part = tile();
        part.halo = 2;
        return part;
    }

    /// Whole rows, so one run.
    Part slab() {
        const Index side = root(elements_);
        return {.rows = side * ranks_, .columns = side, .slabs = {{{rank_ * side, side}, {0, side}}}};
    }

    /// Measuring stations: four elements of a tile.
    Part probes() {
        Part part = tile();
        auto& [rows, columns] = part.slabs.front();
        for (Range* range : {&rows, &columns}) {
            const Index half = std::max<Index>(range->block / 2, 1);
            *range = {range->start + draw(0, half - 1), 1, std::min<Index>(range->block, 2), half};
        }
        return part;
    }

private:
    Index draw(Index least, Index most) { return least + static_cast<Index>(random_() % (most - least + 1)); }
    Index across() const { return ranks_ / down_; }

    /// Deals out `rows` in rounds. In each, all ranks get a piece of one random width, starting with a random rank.
    void deal(Part& part, Range rows, Index widest) {
        for (Index column = 0, width = 0; column < part.columns; column += width * ranks_) {
            width = std::min(draw(1, widest), (part.columns - column) / ranks_);
            part.slabs.push_back({rows, {column + (rank_ + draw(0, ranks_ - 1)) % ranks_ * width, width}});
        }
    }

    Part strips(Index rows, Index widest) {
        Part part{.rows = rows, .columns = elements_ / rows * ranks_};
        deal(part, {0, rows}, widest);
        return part;
    }

    Part on_grid(Index side, Slab slab) const {
        return {.rows = side * down_, .columns = side * across(), .slabs = {slab}};
    }

    Part tile() const {
        const Index side = root(elements_);
        return on_grid(side, {{rank_ / across() * side, side}, {rank_ % across() * side, side}});
    }

    Index elements_, rank_, ranks_;
    Index down_;  // the rows of the squarest grid of ranks
    std::mt19937_64 random_;
};

}  // namespace

Part decompose(std::string_view pattern, Index elements, int rank, int ranks, std::uint64_t seed) {
    static const std::map<std::string_view, Part (Dealer::*)()> patterns{
        {"runs", &Dealer::runs},       {"columns", &Dealer::columns}, {"points", &Dealer::points},
        {"patches", &Dealer::patches}, {"mask", &Dealer::mask},       {"cyclic", &Dealer::cyclic},
        {"halo", &Dealer::halo},       {"slab", &Dealer::slab},       {"probes", &Dealer::probes}};
    if (!patterns.contains(pattern)) throw std::invalid_argument{"unknown pattern " + std::string{pattern}};
    return (Dealer{std::max<Index>(elements, 1), rank, ranks, seed}.*patterns.at(pattern))();
}

std::vector<Box> Part::runs() const {
    std::vector<Box> runs;
    for (const auto& [down, across] : slabs)
        for (Index i = 0; i < down.count * down.block; ++i) {
            const Index row = down.start + i / down.block * down.stride + i % down.block;
            for (Index j = 0; j < across.count; ++j)
                runs.push_back({row, across.start + j * across.stride, 1, across.block});
        }
    if (!is_point_list) std::ranges::sort(runs, {}, [&](const Box& run) { return run.row * columns + run.column; });
    return runs;
}

}  // namespace spanio::bench
