#include "driver/mapping.hpp"

#include <array>

#include "driver/conversion.hpp"
#include "driver/element_type.hpp"
#include "driver/virtual_pick.hpp"

namespace spanio::driver {

[[noreturn]] void throw_outside_extent() { throw Error{"the file selection reaches beyond the dataset's extent"}; }

Mapping::Mapping(const Call& call, const Access& access, Selections& selections)
    : id_{access.id}, dataset_{access.dataset} {
    if (access.file_space == H5S_BLOCK) throw Error{"H5S_BLOCK is not allowed as the file dataspace"};
    if (access.memory_space == H5S_PLIST) throw Error{"H5S_PLIST is not allowed as the memory dataspace"};
    Id whole;
    if (access.file_space == H5S_ALL || dataset_->has_chunks()) whole = dataset_->space(id_);
    const hid_t file_space = access.file_space == H5S_ALL ? whole.get() : access.file_space;
    const Selection& in_file = selections.of(file_space);
    const Selection& in_memory = access.subset != nullptr ? access.subset->memory
                                 : access.memory_space == H5S_ALL || access.memory_space == H5S_BLOCK
                                     ? in_file
                                     : selections.of(access.memory_space);
    if (access.subset == nullptr && in_memory.count() != in_file.count())
        throw Error{"the memory selection has " + std::to_string(in_memory.count()) +
                    " elements, and the file selection " + std::to_string(in_file.count())};
    if (access.data == nullptr && in_file.count() > 0) throw Error{"the buffer is null"};

    if (dataset_->has_chunks()) index_.emplace(id_, dims_of(whole.get()), dataset_->chunk());
    split(in_file, file_space);
    if (access.subset != nullptr) {
        for (Tile& tile : tiles_) tile.layout = out_of_hyperslab(access.subset->wanted, tile.layout);
        std::erase_if(tiles_, [](const Tile& tile) { return tile.layout.empty(); });
    }

    converts_ = checked(H5Tequal(access.memory_type, dataset_->type()), "the memory type") == 0;
    if (!dataset_->is_self_contained() || (converts_ && !is_self_contained(access.memory_type))) return;
    auto conversion =
        converts_ ? make_conversion(call.direction, access.memory_type, dataset_->type(), call.transfer_list) : nullptr;
    const Bytes memory_size = conversion ? conversion->form().memory_size : dataset_->element_size();
    buffer_ = std::make_unique<adio::Buffer>(
        access.data, access.memory_space == H5S_BLOCK ? adio::Layout{} : in_memory.in_memory(memory_size),
        std::move(conversion));
    if (!converts_ || !call.writing()) return;
    if (const auto members = written_members(access.memory_type, dataset_->type()))
        for (Tile& tile : tiles_) tile.layout = narrowed(tile.layout, dataset_->element_size(), *members);
}

void Mapping::split(const Selection& selection, hid_t file_space) {
    if (selection.count() == 0) return;
    if (!index_) {
        tiles_ = {{0, selection.in_file(dataset_->element_size())}};
        const adio::Extent storage = dataset_->storage();
        if (!storage.empty() && tiles_.front().layout.offsets().end > storage.size()) throw_outside_extent();
        return;
    }
    const Shape& dims = index_->dims();
    if (selection.dims().size() != dims.size()) throw Error{"the file dataspace and the dataset differ in rank"};
    tiles_ = selection.tiles(dataset_->chunk(), dataset_->element_size());
    if (selection.dims() == dims) return;

    // A dataspace from before the dataset was resized, or one that the caller made.
    std::array<hsize_t, H5S_MAX_RANK> first{};
    std::array<hsize_t, H5S_MAX_RANK> last{};
    checked(H5Sget_select_bounds(file_space, first.data(), last.data()), "H5Sget_select_bounds");
    if (!std::equal(dims.begin(), dims.end(), last.begin(), std::greater{})) throw_outside_extent();
    const ChunkIndex as_selected{id_, selection.dims(), dataset_->chunk()};
    for (Tile& tile : tiles_) {
        as_selected.coordinates(tile.chunk, first.data());
        tile.chunk = index_->number(first.data());
    }
}

}  // namespace spanio::driver
