#include "driver/filtered.hpp"

#include "adio/footprint.hpp"
#include "driver/chunk_store.hpp"

namespace spanio::driver {
namespace {

using adio::Extent;

/// A rank holds this much of decoded chunks at a time, or one chunk if that is larger.
constexpr Bytes batch_size = 4 * adio::mib;

/// Collective. The chunks that any rank touches, in order.
std::vector<Count> touched_chunks(const adio::Comm& comm, const Mapping& mapping) {
    std::vector<Extent> ranges;
    comm.all_or_none([&] {
        for (const Tile& tile : mapping.tiles())
            if (!tile.layout.empty()) ranges.push_back({tile.chunk, tile.chunk + 1});
        ranges = adio::unite(std::move(ranges), 0);
    });
    ranges = comm.gather_all(std::span<const Extent>{ranges}).items;
    std::vector<Count> chunks;
    comm.all_or_none([&] {
        for (const Extent range : adio::unite(std::move(ranges), 0))
            for (Count chunk = range.begin; chunk < range.end; ++chunk) chunks.push_back(chunk);
    });
    return chunks;
}

/// This rank's bytes of `chunks`, as if those lay end to end in a file.
adio::Request request_for(const Mapping& mapping, std::span<const Count> chunks) {
    const auto& tiles = mapping.tiles();
    std::vector<adio::Part> parts;
    for (auto tile = std::ranges::lower_bound(tiles, chunks.front(), {}, &Tile::chunk);
         tile != tiles.end() && tile->chunk <= chunks.back(); ++tile) {
        const Count index = std::ranges::lower_bound(chunks, tile->chunk) - chunks.begin();
        const Bytes offset = adio::checked_product(index, mapping.dataset().chunk_size());
        parts.push_back({tile->layout.shifted({offset, 0}), &mapping.buffer()});
    }
    return adio::Request{std::move(parts)};
}

void read_alone(const Call& call, const Mapping& mapping) {
    ChunkStore store{call, mapping, 1};
    for (const Tile& tile : mapping.tiles()) {
        store.own({&tile.chunk, 1}, 0);
        mapping.buffer().copy(Direction::read, tile.layout, {0, mapping.dataset().chunk_size()}, store.decoded());
        if (call.profile != nullptr)
            call.profile->add(adio::Route::direct, tile.layout.size(), tile.layout.run_count());
    }
}

}  // namespace

void evict_touched_chunks(const adio::Comm& comm, const Mapping& mapping) {
    const std::vector<Count> touched = touched_chunks(comm, mapping);
    comm.all_or_none([&] {
        for (const Count chunk : touched) mapping.index().evict(chunk);
    });
}

void transfer_filtered(const Call& call, const Mapping& mapping) {
    if (call.scope == adio::Scope::independent && !call.writing()) return read_alone(call, mapping);
    const adio::Comm& comm = call.file.comm();
    const Bytes chunk_size = mapping.dataset().chunk_size();
    const std::vector<Count> touched = touched_chunks(comm, mapping);
    if (call.writing() && !touched.empty()) call.found_filtered_chunk = true;
    // A read keeps no chunk, so it needs no batches.
    Count capacity = adio::divide_up(std::ssize(touched), comm.size());
    if (call.writing()) capacity = std::min(capacity, std::max<Count>(batch_size / chunk_size, 1));

    std::optional<ChunkStore> store;
    for (std::span rest{touched}; !rest.empty();) {
        const auto batch = rest.first(std::min<std::size_t>(capacity * comm.size(), rest.size()));
        rest = rest.subspan(batch.size());
        const Count each = adio::divide_up(std::ssize(batch), comm.size());
        const auto start_of = [&](int rank) { return batch.begin() + std::min(rank * each, std::ssize(batch)); };

        adio::Request request;
        comm.all_or_none([&] {
            if (!store) store.emplace(call, mapping, capacity);
            store->own({start_of(comm.rank()), start_of(comm.rank() + 1)}, comm.rank() * each * chunk_size);
            request = request_for(mapping, batch);
        });
        call.file.exchange(call.direction, request, *store, adio::checked_product(each, chunk_size), call.profile);
        if (!call.writing()) continue;
        const adio::PhaseTimer timer{call.profile, &adio::Profile::io_seconds};
        adio::Failure failure;
        failure.attempt([&] { store->finish(); });
        store->store(batch, each, failure);
    }
}

}  // namespace spanio::driver
