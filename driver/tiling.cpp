#include "driver/tiling.hpp"

namespace spanio::driver {

using adio::checked_product;
using adio::checked_size;

PlacedTiling place_tiling(const Shape& dims, const Shape& chunk, Bytes element_size, const Shape& origin,
                          const Shape& size) {
    if (chunk.size() != dims.size()) throw Error{"the dataspace and the chunks differ in their number of axes"};
    if (element_size <= 0 || std::ranges::count(chunk, 0) > 0) throw Error{"a chunk or an element has no size"};

    PlacedTiling placed{.tiling = {.axes = std::vector<Tiling::Axis>(dims.size()), .element_size = element_size}};
    const std::size_t leading = dims.size() - size.size();
    Bytes pitch = element_size;
    Count chunk_pitch = 1;
    for (std::size_t axis = dims.size(); axis-- > 0;) {
        const Count extent = checked_size(chunk[axis]);
        const Count chunks = adio::divide_up(checked_size(dims[axis]), extent);
        const Bytes next_pitch = checked_product(pitch, extent);
        const Count next_chunk_pitch = checked_product(chunk_pitch, chunks);
        const Count length = axis < leading ? 1 : static_cast<Count>(size[axis - leading]);
        const Count phase = static_cast<Count>(origin[axis]) % extent;

        placed.first_chunk += static_cast<Count>(origin[axis]) / extent * chunk_pitch;
        if (phase + length <= extent) {
            placed.tiling.axes[axis] = {.extent = length, .pitch = pitch};
            placed.offset += phase * pitch;
        } else {
            placed.tiling.axes[axis] = {extent, phase, pitch, chunk_pitch};
            placed.tiling.chunks *= adio::divide_up(phase + length, extent);
        }
        pitch = next_pitch;
        chunk_pitch = next_chunk_pitch;
    }
    return placed;
}

adio::Layout repeat(const adio::Layout& item, Count count, adio::Step stride) {
    if (count <= 1 || std::holds_alternative<adio::Layout::Runs>(item.shape())) return item.repeated(count, stride);
    adio::LayoutBuilder flat;
    flat.add(item);
    return flat.finish().repeated(count, stride);
}

}  // namespace spanio::driver
