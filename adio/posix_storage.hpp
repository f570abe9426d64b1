#pragma once

#include <mutex>
#include <string>

#include "adio/file_system.hpp"
#include "adio/storage.hpp"

namespace spanio::adio {

/// A descriptor of a file that exists. On a file system with client caches it goes around them.
class PosixStorage final : public Storage {
public:
    PosixStorage(const std::string& path, bool writable, FileSystem kind);
    ~PosixStorage() override;

    void move(Direction direction, Extent extent, std::byte* data) override;
    void move_pieces(Direction direction, Bytes offset, std::span<iovec> pieces) override;
    Bytes size() override;
    void reserve(Extent extent) noexcept override;

    /// `path` leads to this file.
    bool is_at(const std::string& path) const noexcept;
    void resize(Bytes size);
    /// The file may have been written through another descriptor.
    void mark_dirty() { dirty_ = true; }
    void sync();
    void close();

    /// Holds a byte range against other descriptors, those of this process included.
    class Lock {
    public:
        enum class Kind { shared, exclusive };
        /// Waits for the range.
        Lock(const PosixStorage& storage, Extent range, Kind kind);
        ~Lock();
        Lock(const Lock&) = delete;
        Lock& operator=(const Lock&) = delete;

    private:
        int descriptor_;
        Extent range_;
    };
    /// Another descriptor holds a part of `range`.
    bool is_locked(Extent range) const;

private:
    /// One system call.
    ssize_t call(Direction direction, Bytes offset, std::span<const iovec> pieces);
    bool set_direct(bool direct) noexcept;

    int descriptor_;
    bool local_;
    bool avoids_cache_;
    bool direct_ = false;  // without it, the cache is avoided by dropping and flushing
    bool dirty_ = false;
    std::mutex position_;  // of the descriptor, where the system has no pread
};

}  // namespace spanio::adio
