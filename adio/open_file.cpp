#include "adio/open_file.hpp"

#include <sys/stat.h>

#include <array>

namespace spanio::adio {
namespace {

/// Bytes that no file has, for trying out locks.
constexpr Extent shown_lock{max_offset, max_offset + 1};
constexpr Extent tried_lock = shown_lock.shifted(1);

int access_for(Mode mode) {
    if (mode == Mode::read_only) return MPI_MODE_RDONLY;
    if (mode == Mode::read_write) return MPI_MODE_RDWR;
    return MPI_MODE_RDWR | MPI_MODE_CREATE | (mode == Mode::create_new ? MPI_MODE_EXCL : 0);
}

/// MPI-IO reports only the hints that it knows.
void add_missing(const Info& hints, MPI_Info given) {
    for_each_hint(given, [&](const char* key, const char* value) {
        if (!hint(hints.get(), key)) check_mpi(MPI_Info_set(hints.get(), key, value), "MPI_Info_set");
    });
}

Bytes block_size_of(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 ? status.st_blksize : mib;
}

FileSystem agree_on_file_system(const Comm& comm, const FileName& name) {
    const auto seen_here = [&] {
        const FileSystem found = detect_file_system(name.path);
        // A prefix can name what detection misses, but cannot make a client's cache coherent.
        return found == FileSystem::cached ? std::max(found, name.kind.value_or(found)) : name.kind.value_or(found);
    };
    // Asking is costly on a parallel file system. But what is local to rank 0 may be a network mount to others.
    FileSystem kind = comm.rank() == 0 ? seen_here() : FileSystem::unknown;
    comm.broadcast(kind);
    if (kind != FileSystem::local) return kind;
    return static_cast<FileSystem>(comm.reduce(static_cast<int>(comm.rank() == 0 ? kind : seen_here()), MPI_MAX));
}

}  // namespace

void OpenFile::open(Comm comm, MPI_Info info, const Options& options) {
    comm_ = std::move(comm);
    // MPI-IO creates the file even for the posix back end, since it knows how to stripe one.
    comm_.all_or_none([&] { mpi_ = MpiFile{comm_.get(), name_.for_mpi, access_for(mode_), info}; });
    try {
        tune(info, options);
        open_descriptor();
        size_at_open_ = size_on_first_rank();
        if (mode_ == Mode::create && size_at_open_ > 0) resize(size_at_open_ = 0);
    } catch (...) {
        Failure ignored;
        close(ignored);
        throw;
    }
}

void OpenFile::tune(MPI_Info info, const Options& options) {
    Failure failure;
    failure.attempt([&] {
        check_mpi(MPI_File_set_errhandler(mpi_.get(), MPI_ERRORS_RETURN), "MPI_File_set_errhandler");
        if (info != MPI_INFO_NULL) check_mpi(MPI_Info_dup(info, given_.out()), "MPI_Info_dup");
        in_effect_ = mpi_.hints();
        add_missing(in_effect_, info);
        mpi_storage_.emplace(mpi_.get());
    });
    const FileSystem kind = agree_on_file_system(comm_, name_);
    if (comm_.rank() == 0) {
        failure.attempt([&] {
            tuning_ = {kind, block_size_of(name_.path), Hints::read(info, in_effect_.get()), options};
        });
    }
    comm_.agree(failure);
    comm_.broadcast(tuning_);
}

void OpenFile::open_descriptor() {
    if (tuning_.file_system == FileSystem::mpi_only) return;
    using Lock = PosixStorage::Lock;
    Failure failure;
    Failure refusal;
    std::optional<Lock> shown;
    failure.attempt([&] { posix_.emplace(name_.path, writable(), tuning_.file_system); });
    if (posix_ && writable() && comm_.rank() == 0)
        refusal.attempt([&] { shown.emplace(*posix_, shown_lock, Lock::Kind::shared); });
    comm_.agree(failure);
    if (writable()) {
        // Some mounts grant locks that hold only on the same client.
        refusal.attempt([&] {
            const Lock tried{*posix_, tried_lock, Lock::Kind::shared};
            if (comm_.rank() != 0 && !posix_->is_locked(shown_lock)) throw Error{"locks are not shared"};
        });
        tuning_.locks_work = comm_.reduce(refusal ? 1 : 0, MPI_MAX) == 0;
    }
    // ROMIO locks for every call on NFS, and aborts when it is refused.
    if (tuning_.file_system == FileSystem::cached && !tuning_.locks_work) tuning_.backend = Backend::posix;
}

Storage& OpenFile::storage() {
    if (tuning_.backend == Backend::posix) return *posix_;
    return *mpi_storage_;
}

void OpenFile::require_locks() const {
    if (writable() && !tuning_.locks_work)
        throw Error{"atomic mode needs byte-range locks, which this file system refuses"};
}

Bytes OpenFile::size() {
    comm_.barrier();  // for ranks that are still writing by themselves
    return size_on_first_rank();
}

Bytes OpenFile::size_on_first_rank() {
    Bytes size = 0;
    comm_.all_or_none([&] { size = comm_.rank() == 0 ? storage().size() : 0; });
    comm_.broadcast(size);
    return size;
}

void OpenFile::resize(Bytes size) {
    // The reduction also keeps a rank that still writes by itself from being cut short.
    std::array<Bytes, 2> highest{size, -size};
    comm_.reduce(highest, MPI_MAX);
    if (highest[0] != -highest[1]) throw Error{"the ranks ask for different file sizes"};
    if (size < 0) throw Error{"a file size is negative"};
    comm_.all_or_none([&] {
        if (tuning_.backend != Backend::posix)
            mpi_.resize(size);
        else if (comm_.rank() == 0 && posix_->size() != size)
            posix_->resize(size);
    });
}

bool OpenFile::syncs_through_mpi() const {
#ifdef OPEN_MPI
    // Once a collective write has failed in OMPIO, its aggregator leaves every MPI_File_sync while the others wait.
    return !posix_;
#else
    return true;
#endif
}

void OpenFile::sync(Failure& failure) {
    if (!writable()) return;
    if (!syncs_through_mpi()) posix_->mark_dirty();
    if (posix_) failure.attempt_anyway([&] { posix_->sync(); });
    if (syncs_through_mpi()) failure.attempt_anyway([&] { mpi_.sync(); });
}

void OpenFile::close(Failure& failure) {
    if (posix_) failure.attempt_anyway([&] { posix_->close(); });
    failure.attempt_anyway([&] { mpi_.close(); });
}

}  // namespace spanio::adio
