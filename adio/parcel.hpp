#pragma once

#include "adio/coverage.hpp"

namespace spanio::adio {

/// A window's coverage followed by the covered bytes, packed, in memory that it borrows.
class Parcel {
public:
    /// Whole cache lines, so that neighbours share none.
    static Bytes size_for(Count patterns, Bytes bytes) { return round_up(header_size(patterns) + bytes, cache_line); }
    static Bytes size_for(const Coverage& coverage) { return size_for(std::ssize(coverage.patterns), coverage.size()); }
    /// Enough for any coverage of a window.
    static Bytes room_for(Bytes window) { return size_for(Grid::words_for(window), window); }

    explicit Parcel(std::byte* memory) : memory_{memory} {}

    Coverage describe(const Mask& mask) const {
        const Coverage coverage = mask.compress(patterns());
        pattern_count() = std::ssize(coverage.patterns);
        return coverage;
    }
    void describe(const Coverage& coverage) const {
        pattern_count() = std::ranges::copy(coverage.patterns, patterns()).out - patterns();
    }
    Coverage coverage(Grid grid) const { return {grid, {patterns(), static_cast<std::size_t>(pattern_count())}}; }

    std::byte* start() const { return memory_; }
    std::byte* bytes() const { return memory_ + header_size(pattern_count()); }

private:
    static Bytes header_size(Count patterns) { return (patterns + 1) * Bytes{sizeof(Pattern)}; }
    Count& pattern_count() const { return *reinterpret_cast<Count*>(memory_); }
    Pattern* patterns() const { return reinterpret_cast<Pattern*>(memory_ + header_size(0)); }

    std::byte* memory_;
};

}  // namespace spanio::adio
