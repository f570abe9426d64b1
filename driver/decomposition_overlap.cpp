#include <bit>
#include <climits>
#include <numeric>

#include "driver/decomposition.hpp"

namespace spanio::driver {
namespace {

using adio::check_mpi;
using adio::Extent;

constexpr Count none = adio::max_offset;

Extent hull_of(std::span<const Span> runs) {
    Extent all;
    for (const Span& run : runs) all = hull(all, {run.start, run.end()});
    return all;
}

Count overlap_by_marking(std::span<const Span> runs, Extent all) {
    constexpr Count bits = 64;
    std::vector<std::uint64_t> marked(adio::divide_up(all.size(), bits));
    SpanCutter words{{.extent = bits, .phase = -all.begin, .chunk_pitch = 1}};
    Count first = none;
    for (const Span& run : runs) {
        words.cut(run, [&](Count word, Span part) {
            const std::uint64_t mask = ~std::uint64_t{0} >> (bits - part.length) << part.start;
            if (const std::uint64_t twice = marked[word] & mask; twice != 0)
                first = std::min(first, all.begin + word * bits + std::countr_zero(twice));
            marked[word] |= mask;
        });
    }
    return first;
}

Count overlap_in(std::vector<Span> runs) {
    // Marking is far quicker than sorting, where the marks take no more room than the runs.
    const Extent all = hull_of(runs);
    if (all.size() / CHAR_BIT <= std::ssize(runs) * Count{sizeof(Span)}) return overlap_by_marking(runs, all);
    std::ranges::sort(runs, {}, &Span::start);
    const auto before = std::ranges::adjacent_find(runs, [](Span a, Span b) { return b.start < a.end(); });
    return before == runs.end() ? none : std::next(before)->start;
}

/// Runs that are grouped by the rank that sends or receives them.
struct Parcels {
    std::vector<int> counts;
    std::vector<int> starts;
    std::vector<Span> runs;

    void make_room() {
        const Count total = std::accumulate(counts.begin(), counts.end(), Count{0});
        if (total >= INT_MAX) throw Error{"the decomposition has more than 2^31 runs for one rank to check"};
        starts.resize(counts.size());
        std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
        runs.resize(total);
    }
};

/// Deals the runs to the ranks, of which each looks after `share` indices from `begin`.
Parcels deal(std::span<const Span> runs, Count begin, Count share, int ranks) {
    SpanCutter shares{{.extent = share, .phase = -begin, .chunk_pitch = 1}};
    Parcels parcels;
    parcels.counts.resize(ranks);
    for (const Span& run : runs)
        shares.cut(run, [&](Count rank, Span) { parcels.counts[rank] += parcels.counts[rank] < INT_MAX ? 1 : 0; });
    parcels.make_room();
    std::vector<int> next = parcels.starts;
    for (const Span& run : runs) shares.cut(run, [&](Count rank, Span part) { parcels.runs[next[rank]++] = part; });
    return parcels;
}

std::vector<Span> exchange(const adio::Comm& comm, const Parcels& sent) {
    Parcels received;
    comm.all_or_none([&] { received.counts.resize(comm.size()); });
    check_mpi(MPI_Alltoall(sent.counts.data(), 1, MPI_INT, received.counts.data(), 1, MPI_INT, comm.get()),
              "MPI_Alltoall");
    adio::Datatype run;
    comm.all_or_none([&] {
        received.make_room();
        check_mpi(MPI_Type_contiguous(sizeof(Span), MPI_BYTE, run.out()), "MPI_Type_contiguous");
        check_mpi(MPI_Type_commit(run.out()), "MPI_Type_commit");
    });
    check_mpi(MPI_Alltoallv(sent.runs.data(), sent.counts.data(), sent.starts.data(), run.get(), received.runs.data(),
                            received.counts.data(), received.starts.data(), run.get(), comm.get()),
              "MPI_Alltoallv");
    return std::move(received.runs);
}

}  // namespace

std::optional<Count> first_overlap(const adio::Comm& comm, std::span<const Span> runs) {
    const Extent mine = hull_of(runs);
    const Count begin = comm.reduce(mine.empty() ? none : mine.begin, MPI_MIN);
    const Count end = comm.reduce(mine.end, MPI_MAX);
    if (end <= begin) return std::nullopt;

    const Count share = adio::divide_up(end - begin, comm.size());
    Parcels sent;
    comm.all_or_none([&] { sent = deal(runs, begin, share, comm.size()); });
    std::vector<Span> received = exchange(comm, std::exchange(sent, {}));
    Count first = none;
    comm.all_or_none([&] { first = overlap_in(std::move(received)); });
    first = comm.reduce(first == none ? none : begin + comm.rank() * share + first, MPI_MIN);
    return first == none ? std::nullopt : std::optional{first};
}

}  // namespace spanio::driver
