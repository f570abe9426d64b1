#include "driver/pattern.hpp"

#include <unordered_set>

namespace spanio::driver {
namespace {

constexpr Bytes budget = 32 * adio::mib;
/// These stay whatever their size: the file and memory selections of two transfers that take turns.
constexpr std::size_t always_kept = 4;
constexpr std::size_t most_patterns = 512;
constexpr std::size_t most_tilings = 16;
/// Each comparison may cost a whole walk of the selection.
constexpr int most_comparisons = 8;

/// How many of the latest items to keep. `use` gives the memory of the one that has a given number of later ones.
std::size_t count_to_keep(std::size_t count, std::size_t always, adio::FunctionRef<Bytes(std::size_t)> use) {
    Bytes total = 0;
    for (std::size_t age = 0; age < count; ++age) {
        total = std::min(total + use(age), adio::max_offset);
        if (total > budget && age >= always) return age;
    }
    return count;
}

Bytes memory_use_of(const std::vector<Tile>& tiles) {
    auto bytes = static_cast<Bytes>(tiles.capacity() * sizeof(Tile));
    std::unordered_set<std::uint64_t> counted;
    for (const Tile& tile : tiles)
        if (tiles.size() == 1 || counted.insert(tile.layout.identity()).second)
            bytes = std::min(bytes + tile.layout.memory_use(), adio::max_offset / Bytes{most_tilings});
    return bytes;
}

}  // namespace

Pattern::Pattern(Form form, Shape size)
    : form_{std::move(form)},
      size_{std::move(size)},
      memory_use_{std::visit([](const auto& each) { return each.memory_use(); }, form_)} {}

const std::vector<Tile>& Pattern::tiles(const Tiling& tiling) { return made(tiling, true); }

adio::Layout Pattern::in_order(const Tiling& tiling) {
    // A hyperslab's order is ascending, so one layout serves for both.
    return made(tiling, !std::holds_alternative<RunList>(form_)).front().layout;
}

const std::vector<Tile>& Pattern::made(const Tiling& tiling, bool ascending) {
    const auto known = std::ranges::find_if(
        made_, [&](const Made& made) { return made.ascending == ascending && made.tiling == tiling; });
    if (known != made_.end()) {
        std::rotate(made_.begin(), known, known + 1);
        return made_.front().tiles;
    }

    std::vector<Tile> tiles = ascending
                                  ? std::visit([&](const auto& form) { return form.tiles(tiling); }, form_)
                                  : std::vector<Tile>{{0, std::get<RunList>(form_).in_order(tiling.element_size)}};
    const Bytes use = memory_use_of(tiles);
    made_.insert(made_.begin(), {tiling, ascending, std::move(tiles), use});
    memory_use_ += use;
    const std::size_t kept = count_to_keep(std::min(made_.size(), most_tilings), always_kept,
                                           [&](std::size_t age) { return made_[age].memory_use; });
    for (; made_.size() > kept; made_.pop_back()) memory_use_ -= made_.back().memory_use;
    PatternCache::instance().trim();
    return made_.front().tiles;
}

PatternCache& PatternCache::instance() {
    // Never destroyed: HDF5 closes files, and programs write them, from exit handlers.
    static auto* const cache = new PatternCache;
    return *cache;
}

std::shared_ptr<Pattern> PatternCache::find(std::uint64_t fingerprint,
                                            adio::FunctionRef<bool(const Pattern&)> matches) {
    int comparisons = 0;
    for (auto entry = entries_.end(); entry != entries_.begin() && comparisons < most_comparisons;) {
        if ((--entry)->fingerprint != fingerprint) continue;
        if (matches(*entry->pattern)) {
            std::rotate(entry, entry + 1, entries_.end());
            return entries_.back().pattern;
        }
        ++comparisons;
    }
    return nullptr;
}

std::shared_ptr<Pattern> PatternCache::add(std::uint64_t fingerprint, Pattern::Form form, Shape size) {
    entries_.push_back({fingerprint, std::make_shared<Pattern>(std::move(form), std::move(size))});
    if (entries_.size() > 2 * most_patterns) trim();
    return entries_.back().pattern;
}

void PatternCache::trim() {
    const std::size_t kept = count_to_keep(std::min(entries_.size(), most_patterns), always_kept, [&](std::size_t age) {
        return entries_[entries_.size() - 1 - age].pattern->memory_use();
    });
    entries_.erase(entries_.begin(), entries_.end() - static_cast<std::ptrdiff_t>(kept));
}

}  // namespace spanio::driver
