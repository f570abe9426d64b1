#pragma once

#include <bit>
#include <cstdint>

#include "adio/request.hpp"

namespace spanio::adio {

/// A window cut into cells of 2^`cell_bits` bytes, such that every run of a transfer covers whole cells. The window's
/// own edges may cut a cell, since HDF5 puts a dataset at any address.
struct Grid {
    static constexpr Count cells_in_word = 64;
    static Count words_for(Count cells) { return divide_up(cells, cells_in_word); }

    Bytes origin() const { return window.begin - ((window.begin - cell_edge) & ((Bytes{1} << cell_bits) - 1)); }
    Count cell_at(Bytes offset) const { return (offset - origin()) >> cell_bits; }
    Count words() const { return words_for(cell_at(window.end - 1) + 1); }

    Extent window;
    int cell_bits = 0;
    /// Any offset at which a cell begins.
    Bytes cell_edge = 0;
};

/// `count` equal words of a `Mask`, from the word `index` on.
struct Pattern {
    std::uint32_t index;
    std::uint32_t count;
    std::uint64_t bits;
};

/// The cells of a window that hold data. Its size follows neither a sparse window's cells nor a dense one's runs.
struct Coverage {
    Grid grid;
    std::span<const Pattern> patterns;

    Bytes size() const;
    /// Without the patterns that lie wholly outside `range`.
    Coverage near(Extent range) const;

    /// In order. Runs that follow each other directly may come separately.
    template <std::invocable<Extent> Visit>
    void for_each_run(Visit visit) const {
        // The copies stay in registers while `visit` writes bytes.
        const auto visit_cells = [&visit, cells = grid, origin = grid.origin()](Count first, Count end) {
            visit(intersection(Extent{first << cells.cell_bits, end << cells.cell_bits}.shifted(origin), cells.window));
        };
        for (const Pattern pattern : patterns) {
            const Count first = pattern.index * Grid::cells_in_word;
            const Count end = first + pattern.count * Grid::cells_in_word;
            if (~pattern.bits == 0) {
                visit_cells(first, end);
                continue;
            }
            for (Count word = first; word < end; word += Grid::cells_in_word) {
                for (std::uint64_t bits = pattern.bits; bits != 0; bits &= bits - 1) {
                    const int low = std::countr_zero(bits);
                    bits += std::uint64_t{1} << low;  // the carry lands just past the run
                    visit_cells(word + low, word + std::countr_zero(bits));
                }
            }
        }
    }

    /// Moves the covered bytes from `packed` to their places in the window's `image` for a write, and back for a read.
    void copy(Direction direction, std::byte* image, std::byte* packed) const;
};

/// One bit for each cell of a window, in memory that it borrows.
class Mask {
public:
    Mask(Grid grid, std::uint64_t* words) : grid_{grid}, words_{words, static_cast<std::size_t>(grid.words())} {}

    void clear() { std::ranges::fill(words_, 0); }
    /// Returns the words between the first and the last that it changed.
    Extent add(const Request& request);
    void add(const Coverage& coverage);
    /// `room` takes one pattern for each word at the most.
    Coverage compress(Pattern* room) const { return compress(room, {0, std::ssize(words_)}); }
    /// The coverage of `request`, in time that follows its runs and not the window. The mask is clear before and after.
    Coverage cover(const Request& request, Pattern* room);

private:
    Coverage compress(Pattern* room, Extent words) const;

    Grid grid_;
    std::span<std::uint64_t> words_;
};

}  // namespace spanio::adio
