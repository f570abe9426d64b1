#pragma once

#include <memory>
#include <string>

#include "adio/comm.hpp"
#include "adio/options.hpp"
#include "adio/profile.hpp"
#include "adio/request.hpp"

namespace spanio::adio {

class Storage;
struct Tuning;

enum class Mode {
    read_only,
    read_write,
    create,      ///< empties a file that exists
    create_new,  ///< refuses a file that exists
};

enum class Scope { independent, collective };

/// A file that the ranks of a communicator share.
///
/// A collective call returns on all ranks or throws `Error` on all. When a write returns, the file system has its bytes
/// and every rank reads them. A read gives zeros past the end of the file.
class File {
public:
    /// Collective. `path` may start with one of ROMIO's prefixes, and `info` may hold its hints.
    File(MPI_Comm comm, const std::string& path, Mode mode, MPI_Info info = MPI_INFO_NULL, const Options& options = {});
    File(Comm comm, const std::string& path, Mode mode, MPI_Info info, const Options& options);
    /// Releases only what is local, since one rank may unwind alone: call `close`.
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    /// Collective.
    void close();
    /// Collective. Deletes a file that is not open.
    static void remove(const Comm& comm, const std::string& path, MPI_Info info = MPI_INFO_NULL);

    /// Runs a step that comes before a transfer and does not communicate. In a collective call, what it throws on one
    /// rank is thrown on all.
    void prepare(Scope scope, FunctionRef<void()> step) const;

    void transfer(Direction direction, Scope scope, const Request& request, Profile* profile = nullptr);
    /// Pairs the k-th byte of `file`, in the file, with the k-th byte of `memory`, from `data`.
    void transfer(Direction direction, Scope scope, const Layout& file, const void* data, const Layout& memory,
                  Profile* profile = nullptr);
    /// As MPI-IO would with a view of `file_type` at `displacement`: the file type is repeated as often as needed.
    void transfer(Direction direction, Scope scope, Bytes displacement, MPI_Datatype file_type, const void* data,
                  Count count, MPI_Datatype memory_type, Profile* profile = nullptr);
    /// Independent, and takes no lock: for bytes outside every `Part::guarded`.
    void transfer(Direction direction, Extent extent, const void* data);

    /// Collective. A write that the caller cannot take back or repeat. If it fails, the file holds a copy of its bytes,
    /// and refuses to read them until `finish_held_writes`, `sync` or `close` has written them.
    void write_or_hold(std::span<const Run> runs, Buffer& memory, Profile* profile = nullptr);
    /// Collective, but free unless a write is held.
    void finish_held_writes();

    /// Collective. The two-phase route, with `shares` in place of the file: rank r serves the offsets from
    /// r * `share_size` to the next rank's, in ascending order.
    void exchange(Direction direction, const Request& request, Storage& shares, Bytes share_size,
                  Profile* profile = nullptr);

    /// Collective. Makes all ranks' writes durable.
    void sync();
    /// Collective.
    void resize(Bytes size);
    /// Collective.
    Bytes size();
    Bytes size_at_open() const;
    /// Independent. No write that has returned, on any rank, reaches past it.
    Bytes size_bound();

    /// Collective. In atomic mode each transfer takes effect as a whole, by MPI's rules.
    void set_atomic(bool atomic);
    bool atomic() const;
    /// The MPI library says that ranks see each other's writes to this file only after `sync`.
    bool needs_sync() const;

    const std::string& path() const;
    bool writable() const;
    const Comm& comm() const;
    /// The hints in effect.
    MPI_Info info() const;
    MPI_File mpi_file() const;
    const Tuning& tuning() const;

private:
    class Engine;
    std::unique_ptr<Engine> engine_;
};

}  // namespace spanio::adio
