#include "vfd/report_notes.hpp"

#include <array>

#include "adio/tuning.hpp"

namespace spanio::vfd {
namespace {

using adio::Bytes;
using adio::Count;
using adio::Route;

/// Runs set the pace when there are so many of them, and they are shorter than a page on average.
constexpr Count many_runs = 256;
constexpr Bytes page = 4 * adio::kib;

/// So many in a row are a habit of the program's.
constexpr Count many_new_plans = 8;
constexpr Count many_tiny_transfers = 256;

}  // namespace

std::string_view explain_note(int bit) {
    constexpr auto texts = std::to_array<std::string_view>({
        "only spanio's file driver is in use, so HDF5 maps the selections; use `spanio run` or H5Pset_fapl_spanio",
        "the transfer is independent and its runs are short; make it collective with H5Pset_dxpl_mpio",
        "each short run is a file call, as a rank cannot lock the gaps and write them back; write collectively, or use "
        "the posix back end on a mount with byte-range locks, with romio_ds_write not disabled",
        "short runs are kept on the direct route; unset SPANIO_ROUTE, romio_cb_read and romio_cb_write",
        "short runs go through MPI-IO's views; leave atomic mode off, SPANIO_ROUTE unset and the name without a prefix",
        "the back end is MPI-IO; set SPANIO_BACKEND=posix if all ranks see each other's writes on this file system",
        "the ranks of a node exchange messages, as they share no memory; leave SPANIO_SHARED_MEMORY on, and room in "
        "/dev/shm",
        "every transfer needs a new plan; use one decomposition for many datasets, or H5Dwrite_multi and H5Dread_multi",
        "the transfers are under 4 KiB each; move more at a time, or use H5Dwrite_multi and H5Dread_multi",
    });
    return bit < first_slowness ? driver::explain(static_cast<driver::Obstacle>(bit)) : texts.at(bit - first_slowness);
}

std::uint64_t SlownessJudge::notes_on(const adio::File& file, adio::Direction direction, adio::Scope scope,
                                      const adio::Profile& profile) noexcept {
    if (profile.bytes == 0) return 0;
    const adio::Tuning& tuning = file.tuning();
    const bool has_peers = file.comm().size() > 1;
    const bool writing = direction == adio::Direction::write;
    const bool alone = scope == adio::Scope::independent;
    const bool direct = profile.route == Route::direct;
    const bool scattered = profile.runs >= many_runs && profile.bytes / profile.runs < page;
    const bool forced =
        tuning.options.route || (writing ? tuning.hints.cb_write : tuning.hints.cb_read) == adio::Wish::disable;
    if (!direct && scattered) new_plans_in_a_row_ = profile.plan_reused ? 0 : new_plans_in_a_row_ + 1;
    tiny_transfers_in_a_row_ = profile.bytes < page ? tiny_transfers_in_a_row_ + 1 : 0;

    std::uint64_t notes = 0;
    const auto note = [&](Slowness cause, bool applies) { notes |= applies ? note_of(cause) : 0; };
    note(Slowness::independent_short_runs, scattered && alone && has_peers);
    note(Slowness::no_locks, scattered && direct && writing && !tuning.sieves_writes());
    note(Slowness::forced_direct, scattered && direct && !alone && forced && has_peers);
    note(Slowness::view_route, scattered && profile.route == Route::view);
    note(Slowness::mpiio_backend, tuning.backend == adio::Backend::mpiio && profile.route != Route::view &&
                                      tuning.file_system != adio::FileSystem::mpi_only);
    note(Slowness::no_shared_memory, profile.lacked_shared_memory);
    note(Slowness::new_plans, scattered && !direct && new_plans_in_a_row_ >= many_new_plans);
    note(Slowness::tiny_transfers, tiny_transfers_in_a_row_ >= many_tiny_transfers);
    return notes;
}

}  // namespace spanio::vfd
