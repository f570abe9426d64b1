#pragma once

#include <span>
#include <vector>

#include "adio/buffer.hpp"
#include "adio/layout.hpp"

namespace spanio::adio {

/// Bytes of a file, and the memory that they pair with by stream position.
struct Part {
    Layout file;
    Buffer* buffer = nullptr;
    /// Bytes around the layout that are only ever written through adio requests, such as one array's storage. An
    /// independent write may rewrite gaps there under a lock, and nowhere else.
    Extent guarded{};
};

/// All that one rank moves in one call, in file order. It borrows the buffers.
class Request {
public:
    Request() = default;
    /// Parts and their layouts may come in any order.
    explicit Request(std::vector<Part> parts);
    Request(Layout file, Buffer& buffer);

    std::span<const Part> parts() const { return parts_; }
    bool empty() const { return parts_.empty(); }
    Bytes size() const { return size_; }
    Count run_count() const { return run_count_; }
    Extent offsets() const;
    Bytes alignment_bits() const { return alignment_bits_; }
    /// No byte of the file is named twice.
    bool disjoint() const { return disjoint_; }
    /// Every buffer is packed.
    bool packed() const { return packed_; }

    /// The parts that may have bytes in `range`.
    std::span<const Part> parts_in(Extent range) const;

    /// Moves the bytes that lie in `range` between the buffers and `image`, which stands for that range.
    void copy(Direction direction, Extent range, std::byte* image) const;

    /// Copies the bytes that lie in `range` to `packed`, in file order. The request must be packed and disjoint.
    void gather(Extent range, std::byte* packed) const;

    enum class Gaps { anywhere, guarded };
    /// Covers the request with the fewest clusters that hold no gap above `max_gap`.
    void for_each_cluster(Bytes max_gap, Gaps gaps, FunctionRef<void(Cluster)> visit) const;

private:
    std::vector<Part> parts_;
    std::vector<Bytes> reach_;  // for each part, the highest end up to and including it
    Bytes size_ = 0;
    Count run_count_ = 0;
    Bytes alignment_bits_ = 0;
    bool disjoint_ = true;
    bool packed_ = true;
};

}  // namespace spanio::adio
