#include "adio/posix_storage.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <system_error>
#include <utility>

namespace spanio::adio {
namespace {

/// Below this, allocating ahead costs more than it saves.
constexpr Bytes smallest_reservation = 256 * kib;

[[noreturn]] void throw_errno(const std::string& what) {
    throw Error{what + ": " + std::generic_category().message(errno)};
}

auto retried(std::invocable auto call) {
    auto result = call();
    while (result < 0 && errno == EINTR) result = call();
    return result;
}

auto checked(const char* what, std::invocable auto call) {
    const auto result = retried(call);
    if (result < 0) throw_errno(what);
    return result;
}

flock range_lock(short type, Extent range) {
    flock lock{};
    lock.l_type = type;
    lock.l_whence = SEEK_SET;
    lock.l_start = range.begin;
    lock.l_len = range.size();
    return lock;
}

/// What is left of `pieces` after their first `done` bytes.
std::span<iovec> rest_of(std::span<iovec> pieces, std::size_t done) {
    for (; !pieces.empty() && done >= pieces.front().iov_len; pieces = pieces.subspan(1))
        done -= pieces.front().iov_len;
    if (!pieces.empty())
        pieces.front() = {static_cast<std::byte*>(pieces.front().iov_base) + done, pieces.front().iov_len - done};
    return pieces;
}

}  // namespace

PosixStorage::PosixStorage(const std::string& path, bool writable, FileSystem kind)
    : descriptor_{checked("open", [&] { return open(path.c_str(), (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC); })},
      local_{kind == FileSystem::local},
      avoids_cache_{kind == FileSystem::cached && writable} {
    // Not given to `open`: a FUSE server would pass it on to its own disk, which demands aligned calls.
    if (avoids_cache_) set_direct(true);
}

PosixStorage::~PosixStorage() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

bool PosixStorage::set_direct(bool direct) noexcept {
    const bool changed = fcntl(descriptor_, F_SETFL, direct ? O_DIRECT : 0) == 0;
    if (changed) direct_ = direct;
    return changed;
}

ssize_t PosixStorage::call(Direction direction, Bytes offset, std::span<const iovec> pieces) {
    const bool writing = direction == Direction::write;
    void* data = pieces.front().iov_base;
    const std::size_t size = std::min<std::size_t>(pieces.front().iov_len, max_call_size);
#if SPANIO_HAVE_PREAD
    if (const int count = static_cast<int>(std::min<std::size_t>(pieces.size(), IOV_MAX)); count > 1)
        return (writing ? pwritev : preadv)(descriptor_, pieces.data(), count, offset);
    return writing ? pwrite(descriptor_, data, size, offset) : pread(descriptor_, data, size, offset);
#else
    const std::scoped_lock hold{position_};
    if (lseek(descriptor_, offset, SEEK_SET) < 0) return -1;
    return writing ? write(descriptor_, data, size) : read(descriptor_, data, size);
#endif
}

void PosixStorage::move(Direction direction, Extent extent, std::byte* data) {
    iovec piece{data, static_cast<std::size_t>(extent.size())};
    move_pieces(direction, extent.begin, {&piece, 1});
}

void PosixStorage::move_pieces(Direction direction, Bytes offset, std::span<iovec> pieces) {
    const bool writing = direction == Direction::write;
    dirty_ = dirty_ || writing;
    bool size_is_fresh = !avoids_cache_;
    for (pieces = rest_of(pieces, 0); !pieces.empty();) {
        if (avoids_cache_ && !direct_) posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
        const ssize_t moved = retried([&] { return call(direction, offset, pieces); });
        if (moved > 0) {
            offset += moved;
            pieces = rest_of(pieces, moved);
        } else if (moved < 0 && errno == EINVAL && direct_ && set_direct(false)) {
            continue;
        } else if (moved < 0 || writing) {
            if (moved == 0) errno = ENOSPC;
            throw_errno((writing ? "write at byte " : "read at byte ") + std::to_string(offset));
        } else if (std::exchange(size_is_fresh, true) || size() <= offset) {  // a client caches the size too
            for (const iovec& piece : pieces) std::memset(piece.iov_base, 0, piece.iov_len);
            break;
        }
    }
    if (writing && avoids_cache_ && !direct_) sync();
}

Bytes PosixStorage::size() {
    struct statx status {};
    checked("stat", [&] { return statx(descriptor_, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status); });
    return checked_size(status.stx_size);
}

void PosixStorage::reserve(Extent extent) noexcept {
    // A lack of space shows again in the write.
    if (local_ && extent.size() >= smallest_reservation)
        fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, extent.begin, extent.size());
}

bool PosixStorage::is_at(const std::string& path) const noexcept {
    struct stat opened {};
    struct stat named {};
    return fstat(descriptor_, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

void PosixStorage::resize(Bytes size) {
    dirty_ = true;
    checked("ftruncate", [&] { return ftruncate(descriptor_, size); });
}

void PosixStorage::sync() {
    if (dirty_) checked("fsync", [&] { return fsync(descriptor_); });
    dirty_ = false;
}

void PosixStorage::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) throw_errno("close");
}

PosixStorage::Lock::Lock(const PosixStorage& storage, Extent range, Kind kind)
    : descriptor_{storage.descriptor_}, range_{range} {
    flock lock = range_lock(kind == Kind::shared ? F_RDLCK : F_WRLCK, range);
    checked("byte-range lock", [&] { return fcntl(descriptor_, F_OFD_SETLKW, &lock); });
}

PosixStorage::Lock::~Lock() {
    flock lock = range_lock(F_UNLCK, range_);
    retried([&] { return fcntl(descriptor_, F_OFD_SETLK, &lock); });
}

bool PosixStorage::is_locked(Extent range) const {
    flock lock = range_lock(F_WRLCK, range);
    checked("byte-range lock", [&] { return fcntl(descriptor_, F_OFD_GETLK, &lock); });
    return lock.l_type != F_UNLCK;
}

}  // namespace spanio::adio
