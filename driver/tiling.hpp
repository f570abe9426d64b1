#pragma once

#include <array>
#include <unordered_map>

#include "driver/selection.hpp"

namespace spanio::driver {

/// `length` indices from `start`, along one axis or in row-major order.
struct Span {
    Count start = 0;
    Count length = 0;

    Count end() const { return start + length; }
    bool operator==(const Span&) const = default;
};

/// For a list that was reserved by an upper bound. Pages that were never touched are not worth a copy.
inline void release_spare(std::vector<Span>& spans) {
    if (spans.size() < spans.capacity() / 2) spans.shrink_to_fit();
}

/// How a grid of chunks cuts a box. It says nothing of where the box lies, so equal tilings give equal tiles.
/// A contiguous array is a grid of one chunk.
struct Tiling {
    struct Axis {
        /// The box starts at index `phase` of a chunk of `extent`. An axis that no border crosses has phase 0.
        Count extent = 0;
        Count phase = 0;
        /// From one index to the next inside a chunk.
        Bytes pitch = 0;
        /// From one chunk's number to the next; 0 if no border crosses the box.
        Count chunk_pitch = 0;

        bool operator==(const Axis&) const = default;
    };

    std::vector<Axis> axes;
    Bytes element_size = 0;
    /// How many chunks the box meets.
    Count chunks = 1;

    bool operator==(const Tiling&) const = default;
};

/// A tiling, and what to add to the chunk numbers and the offsets of its tiles.
struct PlacedTiling {
    Tiling tiling;
    Count first_chunk = 0;
    Bytes offset = 0;
};

/// For the box of `size` at `origin` in an array of `dims`. No offset or chunk number inside the box can overflow.
/// `size` may leave out leading axes of one index.
PlacedTiling place_tiling(const Shape& dims, const Shape& chunk, Bytes element_size, const Shape& origin,
                          const Shape& size);

/// `count` copies of `item`. A short item becomes a plain run list first, so that walks meet long batches.
adio::Layout repeat(const adio::Layout& item, Count count, adio::Step stride);

/// Cuts spans of one axis at the borders of chunks. It divides only where the chunk changes.
class SpanCutter {
public:
    explicit SpanCutter(const Tiling::Axis& axis) : axis_{axis} {}

    /// Calls `visit` with this axis' share of the chunk's number, and the part of `span` as that chunk counts it.
    template <std::invocable<Count, Span> Visit>
    [[gnu::always_inline]] void cut(Span span, Visit visit) {
        for (Count at = span.start + axis_.phase, end = at + span.length; at < end;) {
            if (at < chunk_start_ || at >= chunk_start_ + axis_.extent) {
                const Count index = at / axis_.extent;
                chunk_start_ = index * axis_.extent;
                chunk_ = index * axis_.chunk_pitch;
            }
            const Count length = std::min(end, chunk_start_ + axis_.extent) - at;
            visit(chunk_, Span{at - chunk_start_, length});
            at += length;
        }
    }

private:
    Tiling::Axis axis_;
    Count chunk_start_ = 0;
    Count chunk_ = 0;
};

/// Collects a tile for each chunk that is asked for; others cost nothing. A `Builder` has `reserve` and `finish`.
template <class Builder>
class TileSet {
public:
    /// Expects `runs`, spread evenly over `chunks`. Growing a list costs more in page faults than filling it does.
    TileSet(Count runs, Count chunks) : expected_runs_{runs / chunks + (chunks > 1 ? runs / chunks / 4 : 0)} {}

    Builder& operator[](Count chunk) {
        Recent& recent = recent_[static_cast<std::size_t>(chunk) % recent_.size()];
        if (recent.builder == nullptr || recent.chunk != chunk) recent = {chunk, &find(chunk)};
        return *recent.builder;
    }

    std::vector<Tile> finish() && {
        std::vector<Tile> tiles;
        tiles.reserve(builders_.size());
        for (auto& [chunk, builder] : builders_) tiles.push_back({chunk, builder.finish()});
        std::ranges::sort(tiles, {}, &Tile::chunk);
        return tiles;
    }

private:
    struct Recent {
        Count chunk = 0;
        Builder* builder = nullptr;
    };

    Builder& find(Count chunk) {
        const auto [entry, is_new] = builders_.try_emplace(chunk);
        if (is_new) entry->second.reserve(expected_runs_);
        return entry->second;
    }

    Count expected_runs_;
    std::unordered_map<Count, Builder> builders_;
    std::array<Recent, 256> recent_{};
};

}  // namespace spanio::driver
