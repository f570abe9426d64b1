#pragma once

#include <cstddef>
#include <memory>

#include "adio/comm.hpp"

namespace spanio::adio {

/// Zeroed pages that cost nothing until they are touched.
class Memory {
public:
    Memory() = default;
    /// For this process alone.
    explicit Memory(Bytes size);
    /// Collective. The same pages for all ranks of `node`, or nothing on all. They have no name in any file system, so
    /// a full one cannot make an access fail, and they go when the last rank does, however it ends.
    static Memory shared(const Comm& node, Bytes size);

    explicit operator bool() const { return pages_ != nullptr; }
    std::byte* data() const { return pages_.get(); }

private:
    struct Unmap {
        std::size_t size;
        void operator()(std::byte* pages) const noexcept;
    };
    std::unique_ptr<std::byte, Unmap> pages_;
};

}  // namespace spanio::adio
