#include "adio/view_handle.hpp"

#include "adio/datatype.hpp"

namespace spanio::adio {
namespace {

/// MPI libraries spend about a hundred bytes on each extent of a view.
constexpr Count max_kept_extents = 160'000;
constexpr std::size_t max_kept_rounds = 1024;
constexpr Bytes max_window = 8 * mib;

Info hints_for_views(const OpenFile& file) {
    Info info;
    MPI_Info given = file.given_hints();
    check_mpi(given == MPI_INFO_NULL ? MPI_Info_create(info.out()) : MPI_Info_dup(given, info.out()), "MPI_Info_dup");
    const auto set = [&](const char* key, const std::string& value) {
        check_mpi(MPI_Info_set(info.get(), key, value.c_str()), "MPI_Info_set");
    };
    // The route follows the user's wishes by itself. ROMIO's sieve leaves stale bytes in gaps past the end of the file,
    // undoes concurrent contiguous writes, and aborts where a lock is refused.
    for (const char* key : {"romio_cb_read", "romio_ds_read", "romio_ds_write", "romio_cb_pfr"}) set(key, "disable");
    set("romio_cb_write", "enable");
    set("romio_no_indep_rw", "false");
    // Any one aggregator has room for a whole window, even OMPIO's, which halve their buffers. Only what is used of it
    // takes memory.
    set("cb_buffer_size", std::to_string(2 * max_window));
    if (const auto aggregators = file.tuning().options.aggregators) set("cb_nodes", std::to_string(*aggregators));
    if (!hint(given, "cb_config_list")) set("cb_config_list", hint(info.get(), "cb_nodes") ? "*:*" : "*:4");
    return info;
}

}  // namespace

void ViewHandle::open(OpenFile& file) {
    const Comm& comm = file.comm();
    if (file.tuning().file_system == FileSystem::cached) return;
    Info hints;
    Failure failure;
    failure.attempt([&] { hints = hints_for_views(file); });
    const bool moved = file.descriptor() != nullptr && !file.descriptor()->is_at(file.name().path);
    if (comm.agree(failure, moved ? 1 : 0) != 0) return;

    const int access = file.writable() ? MPI_MODE_RDWR : MPI_MODE_RDONLY;
    comm.all_or_none([&] { file_ = MpiFile{comm.get(), file.name().for_mpi, access, hints.get()}; });
    try {
        comm.all_or_none([&] { measure(file.tuning()); });
    } catch (...) {
        close();
        throw;
    }
}

void ViewHandle::measure(const Tuning& tuning) {
    check_mpi(MPI_File_set_errhandler(file_.get(), MPI_ERRORS_RETURN), "MPI_File_set_errhandler");
    const Info hints = file_.hints();
    is_romio_ = hint(hints.get(), "romio_cb_alltoall").has_value();
    const Count aggregators = Hints::read(hints.get(), hints.get()).cb_nodes.value_or(1);
    window_ = std::min(2 * tuning.window * aggregators, max_window);
    // On Lustre, a cycle takes one stripe to each aggregator.
    stripe_ = std::max<Bytes>(tuning.lock_unit, 1);
    if (tuning.file_system == FileSystem::lustre)
        window_ = std::min(stripe_ * std::min(aggregators, tuning.hints.striping_factor.value_or(1)), max_window);
}

Bytes ViewHandle::window_end(Bytes begin) const {
    const Bytes end = round_down(begin + window_, stripe_);
    return end > begin ? end : begin + window_;
}

bool ViewHandle::prepare(std::size_t round, const Extents& extents, Bytes begin) {
    displacement_ = extents.empty() ? begin : extents.front().begin;
    type_ = MPI_BYTE;
    if (extents.size() <= 1) return true;

    const auto from_start = [&](Extent extent) { return extent.shifted(-displacement_); };
    const auto fits = [&](const View& view) { return std::ranges::equal(extents, view.extents, {}, from_start); };
    if (round < max_kept_rounds && round >= kept_.size()) kept_.resize(round + 1);
    View* view = round < kept_.size() ? &kept_[round] : &passing_;
    if (!fits(*view) && fits(passing_)) view = &passing_;
    const bool reused = fits(*view);
    if (!reused) {
        if (view != &passing_) kept_extents_ -= std::ssize(std::exchange(*view, {}).extents);
        if (kept_extents_ + std::ssize(extents) > max_kept_extents) view = &passing_;
        *view = {};
        Extents relative(extents.size());
        std::ranges::transform(extents, relative.begin(), from_start);
        Datatype type = to_datatype(Layout::of_extents(relative));
        *view = {std::move(relative), std::move(type)};
        if (view != &passing_) kept_extents_ += std::ssize(extents);
    }
    type_ = view->type.get();
    return reused;
}

void ViewHandle::set_view() {
    check_mpi(MPI_File_set_view(file_.get(), displacement_, MPI_BYTE, type_, "native", MPI_INFO_NULL),
              "MPI_File_set_view");
}

bool ViewHandle::move(Call call, std::span<std::byte> packed) {
    const auto count = static_cast<int>(packed.size());
    MPI_Status status;
    const int result = call_mpi_io(call == Call::read_all ? "MPI-IO read" : "MPI-IO write", [&] {
        if (call == Call::read_all) return MPI_File_read_all(file_.get(), packed.data(), count, MPI_BYTE, &status);
        if (call == Call::write) return MPI_File_write(file_.get(), packed.data(), count, MPI_BYTE, &status);
        return MPI_File_write_all(file_.get(), packed.data(), count, MPI_BYTE, &status);
    });
    return result == MPI_SUCCESS && bytes_moved(status) == count;
}

}  // namespace spanio::adio
