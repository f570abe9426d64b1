#include "adio/view_handle.hpp"

#include <charconv>

#include "adio/datatype.hpp"

namespace spanio::adio {
namespace {

/// MPI libraries spend about a hundred bytes on each extent of a view, and as many again where they aggregate it.
constexpr Count max_kept_extents = 160'000;
constexpr Count max_aggregated_extents = 65536;
constexpr std::size_t max_kept_rounds = 1024;

Info hints_for_views(const ViewRoute::Target& target) {
    Info info;
    check_mpi(target.hints == MPI_INFO_NULL ? MPI_Info_create(info.out()) : MPI_Info_dup(target.hints, info.out()),
              "MPI_Info_create");
    const auto set = [&](const char* key, const std::string& value) {
        check_mpi(MPI_Info_set(info.get(), key, value.c_str()), "MPI_Info_set");
    };
    // The route chooses between the efforts and sieves by itself. ROMIO's sieve leaves stale bytes in gaps past the end
    // of the file, undoes concurrent contiguous writes, and aborts where a lock is refused.
    set("romio_cb_read", "enable");
    set("romio_cb_write", "enable");
    set("romio_ds_read", "disable");
    set("romio_ds_write", "disable");
    if (!hint(target.hints, "cb_buffer_size")) set("cb_buffer_size", std::to_string(2 * target.buffer_size));
    if (!hint(target.hints, "cb_config_list") && !hint(target.hints, "cb_nodes")) set("cb_config_list", "*:4");
    return info;
}

Count number_hint(const Info& hints, const char* key, Count otherwise) {
    const std::string text = hint(hints.get(), key).value_or("");
    Count value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value > 0 ? value : otherwise;
}

Hint wish(MPI_Info info, const char* key) {
    const auto value = hint(info, key);
    return value == "enable" ? Hint::enable : value == "disable" ? Hint::disable : Hint::automatic;
}

ViewHandle::Capacity capacity_of(const Info& hints, Bytes buffer_size) {
    const bool is_romio = hint(hints.get(), "romio_cb_alltoall").has_value();
    const Count aggregators = is_romio ? number_hint(hints, "cb_nodes", 1) : 1;
    const Bytes stripe = number_hint(hints, "striping_unit", 0);
    // Half of the buffer: OMPIO keeps two in it, and ROMIO moves the edges of an aggregator's share to stripes.
    const Bytes share = divide_up(number_hint(hints, "cb_buffer_size", 2 * buffer_size), 2);
    return {.window = aggregators * (stripe > 0 ? std::min(share, stripe) : share),
            .stripe = stripe,
            .extents = max_aggregated_extents * std::max<Count>(aggregators, 2),
            .shares_reads = is_romio};
}

}  // namespace

ViewHandle::ViewHandle(const ViewRoute::Target& target)
    : file_{target.comm.get(), target.path, target.writable ? MPI_MODE_RDWR : MPI_MODE_RDONLY,
            hints_for_views(target).get()},
      capacity_{capacity_of(file_.hints(), target.buffer_size)},
      wishes_{wish(target.hints, "romio_cb_read"), wish(target.hints, "romio_cb_write"),
              wish(target.hints, "romio_ds_read"), wish(target.hints, "romio_ds_write")} {
    check_mpi(MPI_File_set_errhandler(file_.get(), MPI_ERRORS_RETURN), "MPI_File_set_errhandler");
}

bool ViewHandle::prepare(std::size_t round, const Extents& extents) {
    displacement_ = hull_of(extents).begin;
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

void ViewHandle::move(Direction direction, Effort effort, std::byte* packed, Bytes size) {
    const auto count = static_cast<int>(size);
    MPI_File file = file_.get();
    MPI_Status status;
    if (effort == Effort::together) {
        if (direction == Direction::write)
            check_mpi(MPI_File_write_all(file, packed, count, MPI_BYTE, &status), "MPI_File_write_all");
        else
            check_mpi(MPI_File_read_all(file, packed, count, MPI_BYTE, &status), "MPI_File_read_all");
        return;
    }
    for (int done = 0, moved = 0; done < count; done += moved) {
        const int rest = count - done;
        if (direction == Direction::write)
            check_mpi(MPI_File_write_at(file, done, packed + done, rest, MPI_BYTE, &status), "MPI_File_write_at");
        else
            check_mpi(MPI_File_read_at(file, done, packed + done, rest, MPI_BYTE, &status), "MPI_File_read_at");
        check_mpi(MPI_Get_count(&status, MPI_BYTE, &moved), "MPI_Get_count");
        // Through a view with gaps, a short count does not say which bytes are missing.
        if (moved <= 0 || (moved < rest && type_ != MPI_BYTE))
            throw Error{"MPI-IO moved only " + std::to_string(done + moved) + " of " + std::to_string(size) + " bytes"};
    }
}

Bytes ViewHandle::file_size() const {
    MPI_Offset size = 0;
    check_mpi(MPI_File_get_size(file_.get(), &size), "MPI_File_get_size");
    return size;
}

void ViewHandle::sync() { check_mpi(MPI_File_sync(file_.get()), "MPI_File_sync"); }

}  // namespace spanio::adio
