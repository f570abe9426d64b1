#include "adio/file.hpp"

#include "adio/datatype.hpp"
#include "adio/held_write.hpp"
#include "adio/router.hpp"

namespace spanio::adio {

namespace {

/// The first `size` bytes of a view of `file_type`.
Layout view_layout(MPI_Datatype file_type, Bytes size) {
    if (size == 0) return {};
    MPI_Count each = 0;
    check_mpi(MPI_Type_size_x(file_type, &each), "MPI_Type_size_x");
    if (each == 0) throw Error{"the file type holds no bytes"};
    if (size % each == 0) return to_layout(file_type, size / each);
    LayoutBuilder builder;
    builder.add(to_layout(file_type, size / each));
    to_layout(file_type, divide_up(size, each)).walk_positions({round_down(size, each), size}, [&](const Batch& batch) {
        batch.for_each([&](Run run) { builder.add(run); });
    });
    return builder.finish();
}

}  // namespace

class File::Engine {
public:
    Engine(const std::string& name, Mode mode) : file{name, mode} {}

    void open(Comm comm, MPI_Info info, const Options& options) {
        file.open(std::move(comm), info, options);
        Failure failure;
        failure.attempt([&] { router.emplace(file); });
        try {
            file.comm().agree(failure);
        } catch (...) {
            file.close(failure);
            throw;
        }
    }

    void require_open() const {
        if (!router) throw Error{"the file is closed"};
    }
    void require(Direction direction) const {
        require_open();
        if (direction == Direction::write && !file.writable()) throw Error{"the file is open only for reading"};
    }

    OpenFile file;
    std::optional<Router> router;
    std::vector<HeldWrite> held;  // oldest first
};

File::File(MPI_Comm comm, const std::string& path, Mode mode, MPI_Info info, const Options& options)
    : File{Comm::duplicate(comm), path, mode, info, options} {}

File::File(Comm comm, const std::string& path, Mode mode, MPI_Info info, const Options& options) {
    comm.all_or_none([&] { engine_ = std::make_unique<Engine>(path, mode); });
    engine_->open(std::move(comm), info, options);
}

File::~File() = default;

void File::close() {
    if (!engine_->router) return;
    Failure failure;
    failure.attempt_anyway([&] { finish_held_writes(); });
    failure.attempt_anyway([&] { engine_->router->view().close(); });
    engine_->router.reset();
    engine_->file.close(failure);
    comm().agree(failure);
}

void File::remove(const Comm& comm, const std::string& path, MPI_Info info) {
    comm.barrier();
    comm.all_or_none([&] {
        if (comm.rank() == 0) check_mpi(MPI_File_delete(FileName{path}.for_mpi.c_str(), info), "MPI_File_delete");
    });
}

void File::prepare(Scope scope, FunctionRef<void()> step) const {
    engine_->require_open();
    scope == Scope::collective ? comm().all_or_none(step) : step();
}

void File::transfer(Direction direction, Scope scope, const Request& request, Profile* profile) {
    engine_->require(direction);
    for (HeldWrite& held : engine_->held) prepare(scope, [&] { held.meet(direction, request); });
    if (scope == Scope::independent) return engine_->router->transfer(direction, request, profile);
    engine_->router->transfer_all(direction, request, profile);
    if (direction == Direction::write && needs_sync()) sync();
}

void File::transfer(Direction direction, Scope scope, const Layout& file, const void* data, const Layout& memory,
                    Profile* profile) {
    std::optional<Buffer> buffer;
    Request request;
    prepare(scope, [&] {
        if (file.size() != memory.size())
            throw Error{"the file layout has " + std::to_string(file.size()) + " bytes, and the memory layout " +
                        std::to_string(memory.size())};
        request = Request{{{file, &buffer.emplace(data, memory), file.offsets()}}};
    });
    transfer(direction, scope, request, profile);
}

void File::transfer(Direction direction, Scope scope, Bytes displacement, MPI_Datatype file_type, const void* data,
                    Count count, MPI_Datatype memory_type, Profile* profile) {
    Layout file;
    Layout memory;
    prepare(scope, [&] {
        memory = to_layout(memory_type, count);
        file = view_layout(file_type, memory.size()).shifted({.offset = displacement});
    });
    transfer(direction, scope, file, data, memory, profile);
}

void File::transfer(Direction direction, Extent extent, const void* data) {
    engine_->require(direction);
    if (extent.begin < 0 || extent.end > max_offset) throw_too_large();
    for (HeldWrite& held : engine_->held) held.meet(direction, extent);
    engine_->file.storage().move(direction, extent, static_cast<std::byte*>(const_cast<void*>(data)));
}

void File::write_or_hold(std::span<const Run> runs, Buffer& memory, Profile* profile) {
    try {
        Request request;
        prepare(Scope::collective, [&] { request = {Layout::sorting({runs.begin(), runs.end()}), memory}; });
        transfer(Direction::write, Scope::collective, request, profile);
    } catch (const Error&) {
        HeldWrite held{comm(), runs, memory};
        comm().all_or_none([&] { engine_->held.reserve(engine_->held.size() + 1); });
        engine_->held.push_back(std::move(held));
    }
}

void File::finish_held_writes() {
    for (auto& held = engine_->held; !held.empty(); held.erase(held.begin()))
        held.front().finish(comm(), engine_->file.storage());
}

void File::exchange(Direction direction, const Request& request, Storage& shares, Bytes share_size, Profile* profile) {
    engine_->require_open();
    engine_->router->exchange(direction, request, shares, share_size, profile);
}

void File::sync() {
    engine_->require_open();
    Failure failure;
    failure.attempt_anyway([&] { finish_held_writes(); });
    failure.attempt_anyway([&] { engine_->router->view().sync(); });
    engine_->file.sync(failure);
    comm().agree(failure);
}

void File::resize(Bytes size) {
    engine_->require(Direction::write);
    engine_->file.resize(size);
}

Bytes File::size() {
    engine_->require_open();
    return engine_->file.size();
}

Bytes File::size_bound() {
    engine_->require_open();
    const bool is_fresh = engine_->file.tuning().gaps_are_safe && !needs_sync() && engine_->held.empty();
    return is_fresh ? engine_->file.storage().size() : max_offset;
}

void File::set_atomic(bool atomic) {
    engine_->require_open();
    if (comm().reduce(atomic ? 1 : 2, MPI_BOR) == 3) throw Error{"the ranks disagree on atomic mode"};
    if (atomic) engine_->file.require_locks();
    comm().all_or_none(
        [&] { check_mpi(MPI_File_set_atomicity(mpi_file(), atomic ? 1 : 0), "MPI_File_set_atomicity"); });
}

bool File::atomic() const { return engine_->router && engine_->router->atomic(); }

bool File::needs_sync() const {
    const Tuning& tuning = engine_->file.tuning();
    return tuning.hints.needs_sync && (tuning.backend == Backend::mpiio || tuning.options.route == Route::view);
}

Bytes File::size_at_open() const { return engine_->file.size_at_open(); }
const std::string& File::path() const { return engine_->file.name().path; }
bool File::writable() const { return engine_->file.writable(); }
const Comm& File::comm() const { return engine_->file.comm(); }
MPI_Info File::info() const { return engine_->file.hints_in_effect(); }
const Tuning& File::tuning() const { return engine_->file.tuning(); }
MPI_File File::mpi_file() const { return engine_->file.mpi_file(); }

}  // namespace spanio::adio
