#include "driver/selection.hpp"

#include "driver/selection_reader.hpp"
#include "driver/stand_in.hpp"

namespace spanio::driver {

Shape dims_of(hid_t space) {
    std::array<hsize_t, H5S_MAX_RANK> dims;
    const int rank = checked(H5Sget_simple_extent_dims(space, dims.data(), nullptr), "H5Sget_simple_extent_dims");
    return {dims.begin(), dims.begin() + rank};
}

Id simple_space(const Shape& dims) {
    return {H5Screate_simple(static_cast<int>(dims.size()), dims.data(), nullptr), "H5Screate_simple"};
}

bool Box::meets(const Box& other) const {
    for (std::size_t axis = 0; axis < std::min(first.size(), other.first.size()); ++axis)
        if (end[axis] <= other.first[axis] || other.end[axis] <= first[axis]) return false;
    return true;
}

Selection::Selection(Shape dims, Count count, std::shared_ptr<Pattern> pattern, Shape origin)
    : dims_{std::move(dims)}, count_{count}, pattern_{std::move(pattern)}, origin_{std::move(origin)} {}

Selection::Selection(hid_t space) {
    if (const Selection* ready = StandIn::selection_of(space)) {
        *this = *ready;
        return;
    }
    dims_ = dims_of(space);
    const hssize_t count = H5Sget_select_npoints(space);
    if (count < 0) throw Error{"the selection is unlimited, or has too many elements"};
    count_ = adio::checked_size(count);
    if (count_ == 0) return;
    for (const hsize_t length : dims_) adio::checked_size(length);
    PlacedPattern placed = read_pattern(space, dims_, count_);
    pattern_ = std::move(placed.pattern);
    origin_ = std::move(placed.origin);
}

Box Selection::bounds() const {
    Shape end = pattern_->size();
    end.insert(end.begin(), origin_.size() - end.size(), 1);
    std::ranges::transform(end, origin_, end.begin(), std::plus{});
    return {origin_, std::move(end)};
}

PlacedTiling Selection::place(const Shape& chunk, Bytes element_size) const {
    adio::checked_product(count_, element_size);
    return place_tiling(dims_, chunk, element_size, origin_, pattern_->size());
}

adio::Layout Selection::in_memory(Bytes element_size) const {
    if (count_ == 0) return {};
    const PlacedTiling placed = place(dims_, element_size);
    return pattern_->in_order(placed.tiling).shifted({placed.offset, 0});
}

adio::Layout Selection::in_file(Bytes element_size) const {
    if (count_ == 0) return {};
    const PlacedTiling placed = place(dims_, element_size);
    return pattern_->tiles(placed.tiling).front().layout.shifted({placed.offset, 0});
}

std::vector<Tile> Selection::tiles(const Shape& chunk, Bytes element_size) const {
    if (count_ == 0) return {};
    const PlacedTiling placed = place(chunk, element_size);
    const std::vector<Tile>& unplaced = pattern_->tiles(placed.tiling);
    std::vector<Tile> tiles;
    tiles.reserve(unplaced.size());
    for (const Tile& tile : unplaced)
        tiles.push_back({placed.first_chunk + tile.chunk, tile.layout.shifted({placed.offset, 0})});
    return tiles;
}

void forget_selections() noexcept { PatternCache::instance().clear(); }

}  // namespace spanio::driver
