#include "adio/coverage.hpp"

#include <array>

#include "adio/copy.hpp"

namespace spanio::adio {
namespace {

/// Short runs are copied faster cell by cell, since the processor cannot foresee their lengths.
bool has_short_runs(std::uint64_t bits) {
    std::uint64_t long_run = bits;
    for (const int shift : {1, 2, 4, 8, 16}) long_run &= long_run >> shift;
    return long_run == 0;
}

using CopyCells = std::byte* (*)(std::uint64_t bits, std::byte* spread, std::byte* packed);

template <Direction direction, std::size_t size>
std::byte* copy_cells(std::uint64_t bits, std::byte* spread, std::byte* packed) {
    for (; bits != 0; bits &= bits - 1, packed += size) {
        std::byte* cell = spread + std::countr_zero(bits) * size;
        std::memcpy(direction == Direction::write ? cell : packed, direction == Direction::write ? packed : cell, size);
    }
    return packed;
}

constexpr int largest_cell_bits = 5;
template <Direction direction>
constexpr std::array<CopyCells, largest_cell_bits + 1> cell_copiers{
    copy_cells<direction, 1>, copy_cells<direction, 2>,  copy_cells<direction, 4>,
    copy_cells<direction, 8>, copy_cells<direction, 16>, copy_cells<direction, 32>};

CopyCells cell_copier(Direction direction, int cell_bits) {
    if (cell_bits > largest_cell_bits) return nullptr;
    return (direction == Direction::write ? cell_copiers<Direction::write> : cell_copiers<Direction::read>)[cell_bits];
}

}  // namespace

Bytes Coverage::size() const {
    Count cells = 0;
    for (const Pattern& pattern : patterns) cells += Count{pattern.count} * std::popcount(pattern.bits);
    if (cells == 0) return 0;
    const Count first = patterns.front().index * Grid::cells_in_word + std::countr_zero(patterns.front().bits);
    const Count end =
        (patterns.back().index + patterns.back().count) * Grid::cells_in_word - std::countl_zero(patterns.back().bits);
    const Extent reach = Extent{first << grid.cell_bits, end << grid.cell_bits}.shifted(grid.origin());
    return (cells << grid.cell_bits) - (reach.size() - intersection(reach, grid.window).size());
}

Coverage Coverage::near(Extent range) const {
    const auto word_at = [&](Bytes offset) { return grid.cell_at(offset) / Grid::cells_in_word; };
    const auto end_of = [](const Pattern& pattern) { return Count{pattern.index} + pattern.count; };
    return {grid,
            {std::ranges::upper_bound(patterns, word_at(range.begin), {}, end_of),
             std::ranges::upper_bound(patterns, word_at(range.end - 1), {}, &Pattern::index)}};
}

void Coverage::copy(Direction direction, std::byte* image, std::byte* packed) const {
    const Image spread{image, grid.window.begin};
    const CopyCells by_cells = cell_copier(direction, grid.cell_bits);
    const auto by_runs = [&](Pattern pattern) {
        Coverage{grid, {&pattern, 1}}.for_each_run([&](Extent run) {
            const bool spreading = direction == Direction::write;
            copy_bytes(spreading ? spread.at(run.begin) : packed, spreading ? packed : spread.at(run.begin),
                       run.size());
            packed += run.size();
        });
    };
    const Bytes origin = grid.origin();
    const Bytes word_size = Grid::cells_in_word << std::min(grid.cell_bits, largest_cell_bits);
    for (const Pattern pattern : patterns) {
        if (by_cells == nullptr || !has_short_runs(pattern.bits)) {
            by_runs(pattern);
            continue;
        }
        for (std::uint32_t word = pattern.index; word < pattern.index + pattern.count; ++word) {
            const Bytes begin = origin + word * word_size;
            if (grid.window.contains({begin, begin + word_size}))
                packed = by_cells(pattern.bits, spread.at(begin), packed);
            else
                by_runs({word, 1, pattern.bits});
        }
    }
}

Extent Mask::add(const Request& request) {
    Extent changed;
    const auto mark = [&changed, words = words_.data(), origin = grid_.origin(),
                       cell_bits = grid_.cell_bits](const Batch& batch) {
        constexpr std::uint64_t all = ~std::uint64_t{0};
        constexpr std::uint64_t width = Grid::cells_in_word;
        // Many runs fall in one word, which stays in a register until they move on.
        const Count first_word =
            ((batch.runs.front().offset + batch.shift.offset - origin) >> cell_bits) / Grid::cells_in_word;
        auto word = static_cast<std::uint64_t>(first_word);
        std::uint64_t bits = 0;
        batch.for_each([&](Run run) {
            const auto first = static_cast<std::uint64_t>(run.offset - origin) >> cell_bits;
            const auto last = static_cast<std::uint64_t>(run.offset + run.length - 1 - origin) >> cell_bits;
            std::uint64_t from = all << (first % width);
            if (last / width != word || first / width != word) {
                words[word] |= std::exchange(bits, 0);
                for (word = first / width; word < last / width; ++word) words[word] |= std::exchange(from, all);
            }
            bits |= from & (all >> (width - 1 - last % width));
        });
        words[word] |= bits;
        changed = hull(changed, {first_word, static_cast<Count>(word) + 1});
    };
    for (const Part& part : request.parts_in(grid_.window)) part.file.walk_offsets(grid_.window, mark);
    return changed;
}

Coverage Mask::cover(const Request& request, Pattern* room) {
    const Extent changed = add(request);
    const Coverage coverage = compress(room, changed);
    for (const Pattern pattern : coverage.patterns) std::ranges::fill(words_.subspan(pattern.index, pattern.count), 0);
    return coverage;
}

void Mask::add(const Coverage& coverage) {
    for (const Pattern pattern : coverage.patterns)
        for (std::uint64_t& word : words_.subspan(pattern.index, pattern.count)) word |= pattern.bits;
}

Coverage Mask::compress(Pattern* room, Extent words) const {
    Pattern* next = room;
    std::uint64_t previous = 0;
    for (auto index = static_cast<std::uint32_t>(words.begin); index < words.end; previous = words_[index++]) {
        if (words_[index] == 0) continue;
        if (words_[index] == previous)
            ++next[-1].count;
        else
            *next++ = {index, 1, words_[index]};
    }
    return {grid_, {room, next}};
}

}  // namespace spanio::adio
