#pragma once

#include "adio/file.hpp"
#include "adio/mpi_file.hpp"
#include "adio/mpi_storage.hpp"
#include "adio/posix_storage.hpp"
#include "adio/tuning.hpp"

namespace spanio::adio {

/// The handles of a shared file, and what the ranks have agreed on about it. The calls that `File` describes as
/// collective are so here too.
class OpenFile {
public:
    OpenFile(const std::string& name, Mode mode) : name_{name}, mode_{mode} {}
    void open(Comm comm, MPI_Info info, const Options& options);

    const Comm& comm() const { return comm_; }
    const FileName& name() const { return name_; }
    bool writable() const { return mode_ != Mode::read_only; }
    const Tuning& tuning() const { return tuning_; }
    MPI_File mpi_file() const { return mpi_.get(); }
    MPI_Info given_hints() const { return given_.get(); }
    MPI_Info hints_in_effect() const { return in_effect_.get(); }
    Bytes size_at_open() const { return size_at_open_; }

    Storage& storage();
    /// Whatever the back end; null for a file that only MPI-IO reaches.
    PosixStorage* descriptor() { return posix_ ? &*posix_ : nullptr; }

    /// If not, syncing the descriptor stands in for MPI_File_sync, on every handle of the file.
    bool syncs_through_mpi() const;
    /// Throws unless atomic mode can be had.
    void require_locks() const;

    Bytes size();
    void resize(Bytes size);
    /// Both add to `failure`, and leave it to the caller to make the ranks agree.
    void sync(Failure& failure);
    void close(Failure& failure);

private:
    void tune(MPI_Info info, const Options& options);
    void open_descriptor();
    Bytes size_on_first_rank();

    Comm comm_;
    FileName name_;
    Mode mode_;
    Info given_;
    Info in_effect_;
    MpiFile mpi_;
    std::optional<MpiStorage> mpi_storage_;
    std::optional<PosixStorage> posix_;
    Tuning tuning_;
    Bytes size_at_open_ = 0;
};

}  // namespace spanio::adio
