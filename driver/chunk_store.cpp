#include "driver/chunk_store.hpp"

#include <cstring>

namespace spanio::driver {

using adio::Extent;

ChunkStore::ChunkStore(const Call& call, const Mapping& mapping, Count capacity)
    : call_{call}, mapping_{mapping}, chunk_size_{mapping.dataset().chunk_size()} {
    if (const auto& deflate = mapping.dataset().deflate()) codec_.emplace(*deflate);
    images_ = adio::Memory{chunk_size_ * (call.writing() ? capacity : 1)};
    if (codec_ && call.writing()) {
        stored_room_ = adio::checked_size(DeflateCodec::bound(chunk_size_));
        deflated_ = adio::Memory{stored_room_ * capacity};
    } else if (call.writing()) {
        pipeline_ = Pipeline::of(mapping);
    }
}

void ChunkStore::own(std::span<const Count> chunks, Bytes origin) {
    chunks_ = chunks;
    origin_ = origin;
    current_ = valid_ = 0;
}

std::span<std::byte> ChunkStore::image(Count index) const {
    return {images_.data() + (call_.writing() ? index : 0) * chunk_size_, static_cast<std::size_t>(chunk_size_)};
}

std::span<std::byte> ChunkStore::stored(Count index) const {
    return {deflated_.data() + index * stored_room_, static_cast<std::size_t>(stored_room_)};
}

void ChunkStore::move(Direction direction, Extent extent, std::byte* data) {
    for (extent = extent.shifted(-origin_); !extent.empty();) {
        if (extent.begin >= (current_ + 1) * chunk_size_) advance_to(extent.begin / chunk_size_);
        const Bytes begin = extent.begin - current_ * chunk_size_;
        const Bytes length = std::min(extent.size(), chunk_size_ - begin);
        if (direction == Direction::read || begin > valid_) complete();
        std::byte* held = &image(current_)[begin];
        direction == Direction::write ? std::memcpy(held, data, length) : std::memcpy(data, held, length);
        valid_ = std::max(valid_, begin + length);
        extent.begin += length;
        data += length;
    }
}

void ChunkStore::advance_to(Count index) {
    for (; current_ < index; ++current_, valid_ = 0)
        if (call_.writing()) complete();
}

void ChunkStore::complete() {
    if (valid_ == chunk_size_) return;
    const std::span<std::byte> chunk = image(current_);
    old_.assign(chunk.begin(), chunk.begin() + valid_);
    decode(chunks_[current_], chunk);
    std::ranges::copy(old_, chunk.begin());
    valid_ = chunk_size_;
}

void ChunkStore::decode(Count chunk, std::span<std::byte> into) {
    // The lookup also drops the chunk from HDF5's cache, which does not learn of other ranks' writes.
    const auto place = mapping_.index().find(chunk);
    if (place) call_.found_filtered_chunk = true;
    if (place && codec_ && place->skipped_filters == 0) {
        if (std::ssize(old_stored_) < place->extent.size()) old_stored_.resize(place->extent.size());
        call_.file.transfer(Direction::read, place->extent, old_stored_.data());
        codec_->decode(std::span{old_stored_}.first(place->extent.size()), into);
        return;
    }
    if (!place) return mapping_.dataset().fill(into);
    through_hdf5(Direction::read, chunk, into.data());
}

void ChunkStore::finish() {
    advance_to(std::ssize(chunks_));
    if (!codec_ && !pipeline_) return;
    piped_.clear();
    encoded_.clear();
    runs_.clear();
    runs_.reserve(chunks_.size());
    for (Count index = 0; index < std::ssize(chunks_); ++index) encoded_.push_back(encode(index));
}

ChunkStore::Encoded ChunkStore::encode(Count index) {
    const std::uint32_t before = mapping_.index().find(chunks_[index]).value_or(ChunkPlace{}).skipped_filters;
    if (codec_)
        return {index * stored_room_, adio::checked_size(codec_->encode(image(index), stored(index))), 0, before};
    const Bytes position = std::ssize(piped_);
    const std::uint32_t skipped = pipeline_->encode(chunks_[index], image(index), piped_);
    return {position, std::ssize(piped_) - position, skipped, before};
}

void ChunkStore::store(std::span<const Count> all, Count each, const adio::Failure& failure) {
    const adio::Comm& comm = call_.file.comm();
    comm.agree(failure);
    if (codec_ || pipeline_) return store_encoded(all, each);
    comm.all_or_none([&] {
        for (const Count chunk : all) mapping_.index().evict(chunk);
    });
    for (Count index = 0; index < each; ++index) {
        const auto chunk = index < std::ssize(chunks_) ? std::optional{chunks_[index]} : std::nullopt;
        adio::Failure outcome;
        outcome.attempt([&] { through_hdf5(Direction::write, chunk, image(index).data()); });
        comm.agree(outcome);
        call_.file.finish_held_writes();
    }
}

void ChunkStore::store_encoded(std::span<const Count> all, Count each) {
    const adio::Comm& comm = call_.file.comm();
    const std::vector<Encoded> encoded = comm.gather_all(std::span<const Encoded>{encoded_}).items;
    comm.all_or_none([&] {
        for (Count k = 0; k < std::ssize(all); ++k) {
            const auto [position, size, skipped, skipped_before] = encoded[k];
            if (skipped != skipped_before) mapping_.index().allocate(all[k], size + 1);
            const Extent place = mapping_.index().allocate(all[k], size, skipped);
            if (k / each == comm.rank()) runs_.push_back({place.begin, position, size});
        }
    });
    // The index names the new places now, and the old ones are free.
    adio::Buffer buffer{codec_ ? deflated_.data() : piped_.data()};
    call_.file.write_or_hold(runs_, buffer);
    call_.file.finish_held_writes();
}

void ChunkStore::through_hdf5(Direction direction, std::optional<Count> chunk, std::byte* data) const {
    const Shape& dims = mapping_.index().dims();
    const Shape& shape = mapping_.dataset().chunk();
    const auto rank = static_cast<int>(dims.size());
    const Id file{H5Screate_simple(rank, dims.data(), nullptr), "H5Screate_simple"};
    const Id memory{H5Screate_simple(rank, shape.data(), nullptr), "H5Screate_simple"};
    Shape first(rank);
    Shape size(rank);
    if (chunk) mapping_.index().coordinates(*chunk, first.data());
    for (int axis = 0; axis < rank && chunk; ++axis) size[axis] = std::min(shape[axis], dims[axis] - first[axis]);
    const auto select = [&](const Id& space, const Shape& start) {
        checked(H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, start.data(), nullptr, size.data(), nullptr),
                "H5Sselect_hyperslab");
    };
    select(file, first);
    select(memory, Shape(rank));

    const hid_t type = mapping_.dataset().type();
    if (direction == Direction::read) {
        // Past the dataset's edge, a chunk holds what the dataset is to show there when it grows.
        if (size != shape) mapping_.dataset().fill({data, static_cast<std::size_t>(chunk_size_)});
        checked(H5Dread(mapping_.id(), type, memory.get(), file.get(), H5P_DEFAULT, data), "decoding a chunk");
        return;
    }
    const Id together{H5Pcreate(H5P_DATASET_XFER), "H5Pcreate"};
    checked(H5Pset_dxpl_mpio(together.get(), H5FD_MPIO_COLLECTIVE), "H5Pset_dxpl_mpio");
    checked(H5Dwrite(mapping_.id(), type, memory.get(), file.get(), together.get(), data), "encoding a chunk");
}

}  // namespace spanio::driver
