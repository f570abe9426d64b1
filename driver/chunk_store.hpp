#pragma once

#include "adio/memory.hpp"
#include "adio/storage.hpp"
#include "driver/pipeline.hpp"

namespace spanio::driver {

/// The filtered chunks that one rank owns for a while, decoded and end to end. As the storage of an exchange, it
/// decodes a chunk once, and only if its old content matters.
class ChunkStore final : public adio::Storage {
public:
    /// Has room for `capacity` chunks.
    ChunkStore(const Call& call, const Mapping& mapping, Count capacity);

    /// Takes on `chunks`, which it borrows, at the offsets from `origin` on.
    void own(std::span<const Count> chunks, Bytes origin);
    /// Calls must ascend.
    void move(Direction direction, adio::Extent extent, std::byte* data) override;

    /// The first of the chunks, in place.
    std::byte* decoded() {
        complete();
        return image(0).data();
    }

    /// Both follow the exchange of a write. This one is local: it completes the chunks and encodes them.
    void finish();
    /// Collective. Stores the chunks of all ranks, who own `each` of `all` in turn, unless `failure` holds on any.
    void store(std::span<const Count> all, Count each, const adio::Failure& failure);

private:
    struct Encoded {
        Bytes position;  // in the owner's buffer
        Bytes size;
        std::uint32_t skipped_filters;
        std::uint32_t skipped_before;
    };

    /// Makes all of the chunk that is being worked on valid, keeping the bytes that were written to it.
    void complete();
    void advance_to(Count index);
    void decode(Count chunk, std::span<std::byte> into);
    std::span<std::byte> image(Count index) const;
    std::span<std::byte> stored(Count index) const;
    Encoded encode(Count index);
    void store_encoded(std::span<const Count> all, Count each);
    /// Moves one whole chunk through HDF5's own filters. A write is collective, and may have no chunk.
    void through_hdf5(Direction direction, std::optional<Count> chunk, std::byte* data) const;

    const Call& call_;
    const Mapping& mapping_;
    Bytes chunk_size_;
    std::optional<DeflateCodec> codec_;
    std::optional<Pipeline> pipeline_;  // without either, HDF5 encodes and writes
    Bytes stored_room_ = 0;
    adio::Memory images_;
    adio::Memory deflated_;
    std::vector<std::byte> piped_;
    std::vector<std::byte> old_;
    std::vector<std::byte> old_stored_;

    std::span<const Count> chunks_;
    Bytes origin_ = 0;
    Count current_ = 0;
    Bytes valid_ = 0;  // the current chunk's first bytes
    std::vector<Encoded> encoded_;
    adio::Layout::Runs runs_;
};

}  // namespace spanio::driver
