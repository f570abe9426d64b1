#pragma once

#include <variant>

#include "driver/lattice.hpp"
#include "driver/run_list.hpp"
#include "driver/span_tree.hpp"

namespace spanio::driver {

/// Selected elements, counted from the low corner of their bounds, and the layouts last made of them.
class Pattern {
public:
    using Form = std::variant<Lattice, SpanTree, RunList>;

    Pattern(Form form, Shape size);

    const Form& form() const { return form_; }
    /// Of the bounds.
    const Shape& size() const { return size_; }
    Bytes memory_use() const { return memory_use_; }

    /// The result is valid until the next call.
    const std::vector<Tile>& tiles(const Tiling& tiling);
    /// For the tiling of a contiguous array.
    adio::Layout in_order(const Tiling& tiling);

private:
    struct Made {
        Tiling tiling;
        bool ascending = true;
        std::vector<Tile> tiles;
        Bytes memory_use = 0;
    };

    const std::vector<Tile>& made(const Tiling& tiling, bool ascending);

    Form form_;
    Shape size_;
    std::vector<Made> made_;  // the latest first
    Bytes memory_use_;
};

/// The patterns that this process has used lately. Like HDF5, it serves one thread at a time.
class PatternCache {
public:
    static PatternCache& instance();

    /// Gives null, or a pattern of `fingerprint` that passes `matches`, which must compare the content in full.
    std::shared_ptr<Pattern> find(std::uint64_t fingerprint, adio::FunctionRef<bool(const Pattern&)> matches);
    std::shared_ptr<Pattern> add(std::uint64_t fingerprint, Pattern::Form form, Shape size);
    /// Drops the oldest patterns that are beyond the budget.
    void trim();
    void clear() noexcept { entries_.clear(); }

private:
    struct Entry {
        std::uint64_t fingerprint;
        std::shared_ptr<Pattern> pattern;
    };

    std::vector<Entry> entries_;  // the latest last
};

}  // namespace spanio::driver
