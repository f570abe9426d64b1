#include "driver/deflate.hpp"

#if SPANIO_HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

namespace spanio::driver {

#if SPANIO_HAVE_LIBDEFLATE

namespace {

/// The one parameter of the filter at `index`, if that is `expected`.
std::optional<unsigned> parameter_of(hid_t creation_list, int index, H5Z_filter_t expected) {
    unsigned parameter = 0;
    std::size_t count = 1;
    const H5Z_filter_t filter = H5Pget_filter2(creation_list, index, nullptr, &count, &parameter, 0, nullptr, nullptr);
    return checked(filter, "H5Pget_filter2") == expected && count == 1 ? std::optional{parameter} : std::nullopt;
}

/// Turns `rows` rows of `columns` bytes into as many columns.
void transpose(const std::byte* from, std::size_t rows, std::size_t columns, std::byte* to) {
    // The short side goes innermost, so that only a few cache lines are in use at a time.
    const auto [along, across] = rows > columns ? std::pair{rows, columns} : std::pair{columns, rows};
    const auto [from_along, from_across] = rows > columns ? std::pair{columns, 1UL} : std::pair{1UL, columns};
    const auto [to_along, to_across] = rows > columns ? std::pair{1UL, rows} : std::pair{rows, 1UL};
    constexpr std::size_t tile = 512;
    for (std::size_t first = 0; first < along; first += tile)
        for (std::size_t j = 0; j < across; ++j)
            for (std::size_t k = first; k < std::min(first + tile, along); ++k)
                to[k * to_along + j * to_across] = from[k * from_along + j * from_across];
}

}  // namespace

std::optional<Deflate> Deflate::of(hid_t creation_list) {
    constexpr unsigned highest_level = 9;
    unsigned options = 0;
    checked(H5Pget_chunk_opts(creation_list, &options), "H5Pget_chunk_opts");
    const int filters = H5Pget_nfilters(creation_list);
    if (options != 0 || filters > 2) return std::nullopt;
    const auto level = parameter_of(creation_list, filters - 1, H5Z_FILTER_DEFLATE);
    const auto shuffle = filters == 2 ? parameter_of(creation_list, 0, H5Z_FILTER_SHUFFLE) : 1U;
    if (!level || *level > highest_level || !shuffle || *shuffle == 0) return std::nullopt;
    return Deflate{static_cast<int>(*level), *shuffle};
}

struct DeflateCodec::State {
    std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> encoder{nullptr,
                                                                                     libdeflate_free_compressor};
    std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decoder{nullptr,
                                                                                         libdeflate_free_decompressor};
    std::vector<std::byte> shuffled;
};

std::size_t DeflateCodec::bound(std::size_t chunk_size) { return libdeflate_zlib_compress_bound(nullptr, chunk_size); }

std::size_t DeflateCodec::encode(std::span<const std::byte> chunk, std::span<std::byte> stored) {
    if (!state_->encoder) state_->encoder.reset(libdeflate_alloc_compressor(pipeline_.level));
    if (!state_->encoder) throw std::bad_alloc{};
    if (pipeline_.shuffle > 1) {
        state_->shuffled.assign(chunk.begin(), chunk.end());  // a partial element at the end stays as it is
        transpose(chunk.data(), chunk.size() / pipeline_.shuffle, pipeline_.shuffle, state_->shuffled.data());
        chunk = state_->shuffled;
    }
    const std::size_t size =
        libdeflate_zlib_compress(state_->encoder.get(), chunk.data(), chunk.size(), stored.data(), stored.size());
    if (size == 0) throw Error{"a compressed chunk does not fit its buffer"};
    return size;
}

void DeflateCodec::decode(std::span<const std::byte> stored, std::span<std::byte> chunk) {
    if (!state_->decoder) state_->decoder.reset(libdeflate_alloc_decompressor());
    if (!state_->decoder) throw std::bad_alloc{};
    if (libdeflate_zlib_decompress(state_->decoder.get(), stored.data(), stored.size(), chunk.data(), chunk.size(),
                                   nullptr) != LIBDEFLATE_SUCCESS)
        throw Error{"a compressed chunk is damaged"};
    if (pipeline_.shuffle > 1) {
        state_->shuffled.assign(chunk.begin(), chunk.end());
        transpose(state_->shuffled.data(), pipeline_.shuffle, chunk.size() / pipeline_.shuffle, chunk.data());
    }
}

#else

// No `Deflate` is ever made, so no codec is either.
std::optional<Deflate> Deflate::of(hid_t /*creation_list*/) { return std::nullopt; }
struct DeflateCodec::State {};
std::size_t DeflateCodec::bound(std::size_t /*chunk_size*/) { return 0; }
std::size_t DeflateCodec::encode(std::span<const std::byte> /*chunk*/, std::span<std::byte> /*stored*/) {
    throw Error{"spanio was built without libdeflate"};
}
void DeflateCodec::decode(std::span<const std::byte> /*stored*/, std::span<std::byte> /*chunk*/) { encode({}, {}); }

#endif

DeflateCodec::DeflateCodec(Deflate pipeline) : pipeline_{pipeline}, state_{std::make_unique<State>()} {}
DeflateCodec::~DeflateCodec() = default;

}  // namespace spanio::driver
