#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "driver/hdf5.hpp"

namespace spanio::driver {

/// HDF5's deflate filter, alone or after its shuffle filter.
struct Deflate {
    /// Nothing for any other pipeline, and in a build without libdeflate.
    static std::optional<Deflate> of(hid_t creation_list);

    int level = 0;
    /// The element size that is shuffled by; 1 for no shuffle.
    std::size_t shuffle = 1;
};

/// Runs that pipeline with libdeflate, which writes the same format as zlib in less time.
class DeflateCodec {
public:
    explicit DeflateCodec(Deflate pipeline);
    ~DeflateCodec();
    DeflateCodec(const DeflateCodec&) = delete;
    DeflateCodec& operator=(const DeflateCodec&) = delete;

    /// Room that `encode` needs for a chunk.
    static std::size_t bound(std::size_t chunk_size);
    /// Returns the bytes of `stored` that it used.
    std::size_t encode(std::span<const std::byte> chunk, std::span<std::byte> stored);
    void decode(std::span<const std::byte> stored, std::span<std::byte> chunk);

private:
    struct State;
    Deflate pipeline_;
    std::unique_ptr<State> state_;
};

}  // namespace spanio::driver
