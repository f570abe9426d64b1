#include "adio/coverage.hpp"

#include "adio/copy.hpp"

namespace spanio::adio {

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
    for_each_run([=, spread = Image{image, grid.window.begin}](Extent run) mutable {
        const Bytes length = run.end - run.begin;
        const bool spreading = direction == Direction::write;
        copy_bytes(spreading ? spread.at(run.begin) : packed, spreading ? packed : spread.at(run.begin), length);
        packed += length;
    });
}

void Mask::add(const Request& request) {
    static constexpr std::uint64_t all = ~std::uint64_t{0};
    static constexpr std::uint64_t width = Grid::cells_in_word;
    const auto mark = [words = words_.data(), origin = grid_.origin(), cell_bits = grid_.cell_bits](Run run) {
        const auto first = static_cast<std::uint64_t>(run.offset - origin) >> cell_bits;
        const auto last = static_cast<std::uint64_t>(run.offset + run.length - 1 - origin) >> cell_bits;
        std::uint64_t bits = all << (first % width);
        for (std::uint64_t word = first / width; word < last / width; ++word) words[word] |= std::exchange(bits, all);
        words[last / width] |= bits & (all >> (width - 1 - last % width));
    };
    for (const Part& part : request.parts_in(grid_.window))
        part.file.walk_offsets(grid_.window, [&](const Batch& batch) { batch.for_each(mark); });
}

void Mask::add(const Coverage& coverage) {
    for (const Pattern pattern : coverage.patterns)
        for (std::uint64_t& word : words_.subspan(pattern.index, pattern.count)) word |= pattern.bits;
}

Coverage Mask::compress(Pattern* room) const {
    Pattern* next = room;
    std::uint64_t previous = 0;
    for (std::uint32_t index = 0; index < words_.size(); previous = words_[index++]) {
        if (words_[index] == 0) continue;
        if (words_[index] == previous)
            ++next[-1].count;
        else
            *next++ = {index, 1, words_[index]};
    }
    return {grid_, {room, next}};
}

}  // namespace spanio::adio
