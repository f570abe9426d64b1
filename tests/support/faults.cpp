#include "tests/support/faults.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <new>
#include <span>
#include <string_view>
#include <utility>

namespace spanio::test {
namespace {

thread_local Injection* innermost = nullptr;

constexpr int no_file = -1;
constexpr off_t at_file_position = -1;

/// Lets the stand-ins' own calls and allocations through.
struct Pause {
    Injection* paused = std::exchange(innermost, nullptr);
    ~Pause() { innermost = paused; }
};

bool is_open_on(int descriptor, const std::string& path) {
    struct stat opened {};
    struct stat named {};
    return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

/// The code is in this program or in a library of spanio, and not in MPI, which cannot do without its shared memory.
bool is_ours(const void* code) {
    Dl_info caller{};
    Dl_info program{};
    if (dladdr(code, &caller) == 0 || dladdr(&no_file, &program) == 0) return false;
    return caller.dli_fbase == program.dli_fbase ||
           std::string_view{caller.dli_fname}.find("libspanio") != std::string_view::npos;
}

}  // namespace

/// What the living injections make of one call.
struct Verdict {
    int error = 0;
    Bytes size = 0;

    static Verdict on(Call call, int descriptor = no_file, off_t offset = 0, Bytes size = 0) {
        Verdict verdict{0, size};
        const Pause pause;
        for (const Injection* each = pause.paused; each != nullptr; each = each->outer_) {
            const Fault& fault = each->fault_;
            if (fault.call != call || (call < Call::shared_memory && !is_open_on(descriptor, each->path_))) continue;
            if (offset == at_file_position) offset = lseek(descriptor, 0, SEEK_CUR);
            if (size > 0) each->extents_.push_back({offset, offset + size});
            const Count since = each->calls_++ - fault.first;
            if (since < 0 || since % fault.period != 0 || since / fault.period >= fault.times) continue;
            if (fault.error != 0) verdict.error = fault.error;
            verdict.size = std::min(verdict.size, fault.most_bytes);
            if (fault.error != 0 || fault.most_bytes < size) ++each->injected_;
        }
        return verdict;
    }

    bool fails() const {
        if (error != 0) errno = error;
        return error != 0;
    }
};

Injection::Injection(std::string path, Fault fault)
    : path_{std::move(path)}, fault_{fault}, outer_{std::exchange(innermost, this)} {}

Injection::~Injection() {
    Injection** link = &innermost;
    while (*link != this) link = &(*link)->outer_;
    *link = outer_;
}

namespace {

template <std::size_t size>
struct Name {
    char text[size]{};                                                             // NOLINT(*-avoid-c-arrays)
    constexpr Name(const char (&given)[size]) { std::copy_n(given, size, text); }  // NOLINT: made from a literal
};

/// Calls what a stand-in hides: a sanitizer's own stand-in, or the system's function.
template <Name name, class Result, class... Arguments>
Result hidden(Arguments... arguments) {
    static const auto function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name.text));
    return function(arguments...);
}

template <Name name, class... Arguments>
int control(Call call, int descriptor, Arguments... arguments) {
    return Verdict::on(call, descriptor).fails() ? -1 : hidden<name, int>(descriptor, arguments...);
}

/// `offset` is left out by the calls that use the file position.
template <Name name>
ssize_t move_bytes(Call call, int descriptor, const void* data, std::size_t size, std::same_as<off_t> auto... offset) {
    const Verdict verdict = Verdict::on(call, descriptor, std::max({at_file_position, offset...}), Bytes(size));
    return verdict.fails() ? -1 : hidden<name, ssize_t>(descriptor, data, std::size_t(verdict.size), offset...);
}

template <Name name>
ssize_t move_pieces(Call call, int descriptor, const iovec* pieces, int count, std::same_as<off_t> auto... offset) {
    if (innermost == nullptr) return hidden<name, ssize_t>(descriptor, pieces, count, offset...);
    Bytes size = 0;
    for (const iovec& piece : std::span(pieces, count)) size += Bytes(piece.iov_len);
    const Verdict verdict = Verdict::on(call, descriptor, std::max({at_file_position, offset...}), size);
    if (verdict.fails()) return -1;

    const Pause pause;
    std::vector<iovec> allowed(pieces, pieces + count);
    auto room = std::size_t(verdict.size);
    for (iovec& piece : allowed) room -= piece.iov_len = std::min(piece.iov_len, room);
    return hidden<name, ssize_t>(descriptor, static_cast<const iovec*>(allowed.data()), count, offset...);
}

bool takes_lock(int command, const void* argument) {
    const bool is_lock = command == F_GETLK || command == F_SETLK || command == F_SETLKW || command == F_OFD_GETLK ||
                         command == F_OFD_SETLK || command == F_OFD_SETLKW;
    return is_lock && static_cast<const struct flock*>(argument)->l_type != F_UNLCK;
}

template <Name name>
void* allocate(std::size_t size) {
    if (Verdict::on(Call::allocate).fails()) throw std::bad_alloc{};
    const Pause pause;  // one form of `new` may call the other
    return hidden<name, void*>(size);
}

}  // namespace

// Assembler names keep the stand-ins apart from the system's declarations, which vary with the compiler's settings.
#define STAND_IN(result, name, ...)                         \
    result stand_in_for_##name(__VA_ARGS__) __asm__(#name); \
    result stand_in_for_##name(__VA_ARGS__)
/// For a function that has a second name for large files.
#define STAND_IN_64(result, name, ...)                                                     \
    [[gnu::alias(#name)]] result stand_in_for_##name##64(__VA_ARGS__) __asm__(#name "64"); \
    STAND_IN(result, name, __VA_ARGS__)

STAND_IN(ssize_t, read, int file, void* data, size_t size) { return move_bytes<"read">(Call::read, file, data, size); }
STAND_IN(ssize_t, write, int file, const void* data, size_t size) {
    return move_bytes<"write">(Call::write, file, data, size);
}
STAND_IN(ssize_t, readv, int file, const iovec* pieces, int count) {
    return move_pieces<"readv">(Call::read, file, pieces, count);
}
STAND_IN(ssize_t, writev, int file, const iovec* pieces, int count) {
    return move_pieces<"writev">(Call::write, file, pieces, count);
}
STAND_IN_64(ssize_t, pread, int file, void* data, size_t size, off_t offset) {
    return move_bytes<"pread">(Call::read, file, data, size, offset);
}
STAND_IN_64(ssize_t, pwrite, int file, const void* data, size_t size, off_t offset) {
    return move_bytes<"pwrite">(Call::write, file, data, size, offset);
}
STAND_IN_64(ssize_t, preadv, int file, const iovec* pieces, int count, off_t offset) {
    return move_pieces<"preadv">(Call::read, file, pieces, count, offset);
}
STAND_IN_64(ssize_t, pwritev, int file, const iovec* pieces, int count, off_t offset) {
    return move_pieces<"pwritev">(Call::write, file, pieces, count, offset);
}

STAND_IN(int, fsync, int file) { return control<"fsync">(Call::sync, file); }
STAND_IN(int, fdatasync, int file) { return control<"fdatasync">(Call::sync, file); }
STAND_IN_64(int, ftruncate, int file, off_t size) { return control<"ftruncate">(Call::resize, file, size); }
STAND_IN_64(int, fallocate, int file, int mode, off_t offset, off_t size) {
    return control<"fallocate">(Call::preallocate, file, mode, offset, size);
}
STAND_IN_64(int, fcntl, int file, int command, ...) {
    std::va_list rest;
    va_start(rest, command);
    void* argument = va_arg(rest, void*);  // as the C library does, whatever the command
    va_end(rest);
    if (takes_lock(command, argument) && Verdict::on(Call::lock, file).fails()) return -1;
    return hidden<"fcntl", int>(file, command, argument);
}

STAND_IN(int, shmget, key_t key, size_t size, int flags) {
    if (is_ours(__builtin_return_address(0)) && Verdict::on(Call::shared_memory).fails()) return -1;
    return hidden<"shmget", int>(key, size, flags);
}
STAND_IN(std::intptr_t, shmat, int segment, const void* address, int flags) {
    if (is_ours(__builtin_return_address(0)) && Verdict::on(Call::shared_memory).fails()) return -1;
    return hidden<"shmat", std::intptr_t>(segment, address, flags);
}

// operator new and new[]. Their memory comes from the hidden ones, so it still suits the usual operator delete.
STAND_IN(void*, _Znwm, size_t size) { return allocate<"_Znwm">(size); }
STAND_IN(void*, _Znam, size_t size) { return allocate<"_Znam">(size); }

}  // namespace spanio::test
