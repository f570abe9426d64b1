#include "adio/tuning.hpp"

namespace spanio::adio {
namespace {

struct Medium {
    Bytes window;
    Bytes call_cost;
    /// How many times over the ranks may read a range before it pays to read it once and share it.
    double read_overlap;
    /// What it costs to read or write a byte again, against writing it first.
    double repeat_cost;
    /// A write that starts anywhere takes this many calls' time, as it also splits the kernel's large pages.
    Count calls_in_write;
};
/// Its window stays in a core's cache between the copy and the system call.
constexpr Medium page_cache{
    .window = 256 * kib, .call_cost = 16 * kib, .read_overlap = 4, .repeat_cost = 0.35, .calls_in_write = 4};
constexpr Medium network{
    .window = mib, .call_cost = 256 * kib, .read_overlap = 1.25, .repeat_cost = 1, .calls_in_write = 1};

/// What the two-phase route adds to a write, and to any call, in units of the bytes moved and of calls.
constexpr double exchange_factor = 1.25;
constexpr double exchange_calls = 4;

/// On the view route each rank reads by itself, which pays until they read a range so many times over.
constexpr Count view_read_overlap = 4;

/// An aggregator holds three windows and a spare.
constexpr Count windows_in_buffer = 4;

/// A node gets several aggregators while the job has few nodes.
constexpr int enough_aggregators = 16;
constexpr int max_aggregators_per_node = 4;

const Medium& medium_of(FileSystem kind) { return kind == FileSystem::local ? page_cache : network; }

}  // namespace

Tuning::Tuning(FileSystem kind, Bytes block_size, const Hints& hints, const Options& options)
    : file_system{kind}, hints{hints}, options{options} {
    const bool known = kind < FileSystem::unknown;
    backend = options.backend.value_or(known ? Backend::posix : Backend::mpiio);
    if (kind == FileSystem::mpi_only) backend = Backend::mpiio;
    gaps_are_safe = kind < FileSystem::cached || (kind == FileSystem::cached && backend == Backend::posix);

    const bool has_locks = kind == FileSystem::lustre || kind == FileSystem::gpfs;
    lock_unit = hints.striping_unit.value_or(has_locks ? block_size : 0);
    cyclic = kind != FileSystem::gpfs;

    window = medium_of(kind).window;
    if (hints.cb_buffer_size) window = divide_up(*hints.cb_buffer_size, windows_in_buffer);
    window = std::clamp<Bytes>(options.buffer_size.value_or(window), 1, max_buffer_size);
    call_cost = std::min(medium_of(kind).call_cost, window);
}

Bytes Tuning::sieve_gap(Direction direction) const {
    if (direction == Direction::read) return hints.ds_read != Wish::disable ? call_cost : 0;
    // MPI-IO's own locks would wait for ours.
    return locks_work && backend == Backend::posix && hints.ds_write != Wish::disable ? fill_gap() : 0;
}

Route Tuning::route_for(Direction direction, const Survey& survey, bool atomic, double set_up_cost) const {
    const bool writing = direction == Direction::write;
    if (atomic && writing) return Route::view;  // the only route that puts overlapping writes in one order
    if (options.route) return *options.route;
    if (atomic || file_system == FileSystem::mpi_only) {
        const bool crowded = !writing && survey.sieved / view_read_overlap > survey.offsets.size();
        return crowded ? Route::two_phase : Route::view;
    }
    if (const Wish wish = writing ? hints.cb_write : hints.cb_read; wish != Wish::automatic)
        return wish == Wish::enable ? Route::two_phase : Route::direct;
    if (writing && survey.splits_lock_units && survey.ranks_with_data > 1) return Route::two_phase;

    return two_phase_gain(direction, survey) > set_up_cost ? Route::two_phase : Route::direct;
}

double Tuning::two_phase_gain(Direction direction, const Survey& survey) const {
    const Medium& medium = medium_of(file_system);
    const auto call =
        static_cast<double>(medium.call_cost * (direction == Direction::write ? medium.calls_in_write : 1));
    const auto sieved = static_cast<double>(survey.sieved);
    const double calls = call * static_cast<double>(survey.clusters);
    const double once = std::min(sieved + calls, static_cast<double>(survey.offsets.size()));
    if (direction == Direction::read) return sieved + calls - once * medium.read_overlap - exchange_calls * call;
    const double first = std::min(sieved, once);
    const double again = sieved - first + (survey.has_gaps ? sieved : 0);
    return first + again * medium.repeat_cost + calls - once * exchange_factor - exchange_calls * call;
}

int Tuning::aggregators_for(int nodes, int ranks) const {
    if (options.aggregators) return std::clamp(*options.aggregators, 1, ranks);
    const Count by_default = Count{nodes} * std::clamp(enough_aggregators / nodes, 1, max_aggregators_per_node);
    Count count = std::min<Count>(hints.cb_nodes.value_or(by_default), ranks);
    // With a multiple or a divisor of the stripe count, each storage target keeps its writers.
    if (const Count stripes = hints.striping_factor.value_or(0); stripes > 0) {
        if (hints.cb_nodes && count > stripes) return static_cast<int>(round_down(count, stripes));
        for (count = std::min(count, stripes); stripes % count != 0;) --count;
    }
    return static_cast<int>(count);
}

}  // namespace spanio::adio
