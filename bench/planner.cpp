// Runs spanio's planning code without MPI or a file, as a job of up to 100,000 ranks would for one collective write to
// Lustre. Counts are exact. Times are the processor's for one rank's own work, and leave out all communication.
//
//     planner [MOST_RANKS=100000] [KIB_PER_RANK=16] [PATTERN...]
#include <cstdio>
#include <ctime>
#include <string>

#include "adio/coverage.hpp"
#include "adio/plan.hpp"
#include "adio/schedule.hpp"
#include "adio/tuning.hpp"
#include "bench/patterns.hpp"

namespace spanio::adio {
namespace {

constexpr int ranks_per_node = 100;
constexpr Bytes element = 8, stripe = mib;

double best_milliseconds(std::invocable auto work) {
    std::array<std::clock_t, 5> times{};
    for (std::clock_t& time : times) {
        const std::clock_t start = std::clock();
        work();
        time = std::clock() - start;
    }
    return 1000.0 * std::ranges::min(times) / CLOCKS_PER_SEC;
}

void for_each_stop(std::span<const int> aggregators, const Domains& domains, Footprint footprint, auto visit) {
    Itinerary stops{aggregators};
    stops.start(domains, footprint);
    while (const auto stop = stops.next()) visit(*stop, domains.window(stop->aggregator, stop->round));
}

class Simulation {
public:
    /// Stands in for the reduction and the gathering with which a transfer begins.
    Simulation(std::string pattern, int ranks, Bytes size) : pattern_{std::move(pattern)}, ranks_{ranks}, size_{size} {
        tuning_.locks_work = true;
        for (int rank = 0; rank < ranks; ++rank) leaders_.push_back(rank - rank % ranks_per_node);
        for (int node = 0; node < nodes(); ++node) {
            of_nodes_.push_back(Plan::node_footprint(gather_node(node, survey_), nodes(), tuning_.call_cost));
            of_job_.insert(of_job_.end(), of_nodes_.back().begin(), of_nodes_.back().end());
        }
    }

    /// One row of the table, for a rank and a node in the middle of the job.
    void print() {
        const int node = nodes() / 2, rank = node * ranks_per_node;
        const Request request = request_of(rank);
        Survey ignored;
        const std::vector<Extent> of_ranks = gather_node(node, ignored);

        std::optional<Topology> topology;
        std::optional<Roles> roles;
        std::vector<Extent> own, all;
        const double plan_time = best_milliseconds([&] {
            topology.emplace(leaders_);
            roles.emplace(*topology, topology->spread(tuning_.aggregators_for(nodes(), ranks_)), rank);
            Plan::node_footprint(of_ranks, nodes(), tuning_.call_cost);
            all = unite(of_job_, tuning_.call_cost);
        });

        const Domains domains = Domains::cyclic(survey_.offsets, stripe, tuning_.window, roles->aggregators());
        std::vector<std::uint64_t> words(Grid::words_for(tuning_.window));
        std::vector<Pattern> patterns(words.size());
        Count visits = 0;
        const double call_time = best_milliseconds([&] {
            visits = 0;
            survey(request, own);
            for_each_stop(roles->visited(), domains, of_nodes_[node], [&](Stop, Extent window) {
                Mask mask{{window, std::countr_zero(std::uint64_t{element})}, words.data()};
                mask.cover(request, patterns.data());
                ++visits;
            });
        });

        const std::vector<Extent> exact = exact_footprint(node);
        Count sent = 0, empty = 0;
        std::vector<Count> received(roles->aggregators());
        for (int from = 0; from < nodes(); ++from)
            for_each_stop(roles->visited(), domains, of_nodes_[from], [&](Stop stop, Extent window) {
                if (topology->node_of(roles->rank_of(stop.aggregator)) == from) return;
                ++received[stop.aggregator];
                sent += from == node;
                empty += from == node && !touches(exact, window);
            });

        // A rank is in two tables of the topology, and an aggregator in two of the roles.
        const std::size_t memory = sizeof(Extent) * (own.size() + of_job_.size() + all.size()) +
                                   sizeof(int) * 2 * (ranks_ + roles->aggregators());
        const bool exchanges = tuning_.route_for(Direction::write, survey_) == Route::two_phase;
        std::printf("| %s | %d | %s | %.1f | %.0f%% | %ld | %ld | %zu | %.2f | %.2f |\n", pattern_.c_str(), ranks_,
                    exchanges ? "two-phase" : "direct", 1.0 * sent / ranks_per_node,
                    100.0 * empty / std::max<Count>(sent, 1), std::ranges::max(received), visits, memory / kib,
                    plan_time, call_time);
    }

private:
    int nodes() const { return ranks_ / ranks_per_node; }

    std::vector<Extent> extents_of(int rank) const {
        const bench::Part part = bench::decompose(pattern_, size_ / element, rank, ranks_, 1);
        std::vector<Extent> extents;
        for (const bench::Box& run : part.runs())
            extents.push_back(Extent{0, run.width * element}.shifted((run.row * part.columns + run.column) * element));
        return extents;
    }

    Request request_of(int rank) { return {Layout::of_extents(extents_of(rank)), no_memory_}; }

    Survey survey(const Request& request, std::vector<Extent>& footprint) const {
        return Survey::of(request, tuning_.sieve_gap(Direction::write), tuning_.lock_unit, footprint);
    }

    /// The footprints of a node's ranks. Adds their figures to `sum`.
    std::vector<Extent> gather_node(int node, Survey& sum) {
        std::vector<Extent> gathered, footprint;
        for (int seat = 0; seat < ranks_per_node; ++seat) {
            sum.add(survey(request_of(node * ranks_per_node + seat), footprint));
            gathered.insert(gathered.end(), footprint.begin(), footprint.end());
        }
        return gathered;
    }

    std::vector<Extent> exact_footprint(int node) const {
        std::vector<Extent> extents;
        for (int seat = 0; seat < ranks_per_node; ++seat)
            std::ranges::copy(extents_of(node * ranks_per_node + seat), std::back_inserter(extents));
        return unite(std::move(extents), 0);
    }

    std::string pattern_;
    int ranks_;
    Bytes size_;
    Tuning tuning_{FileSystem::lustre, stripe, {}, {}};
    Buffer no_memory_{nullptr};
    std::vector<int> leaders_;
    Survey survey_;
    std::vector<std::vector<Extent>> of_nodes_;
    std::vector<Extent> of_job_;
};

}  // namespace
}  // namespace spanio::adio

int main(int argc, char** argv) try {
    using namespace spanio::adio;
    const int most_ranks = argc > 1 ? std::stoi(argv[1]) : 100'000;
    const Bytes size = (argc > 2 ? std::stoi(argv[2]) : 16) * kib;
    std::vector<std::string> patterns{argv + std::min(argc, 3), argv + argc};
    if (patterns.empty()) patterns = {"runs", "columns", "halo"};

    std::puts(
        "| Pattern | Ranks | Route | Sent | Empty | Received | Visits | Plan KiB | Plan ms | Call ms |\n"
        "|---|--:|---|--:|--:|--:|--:|--:|--:|--:|");
    for (const std::string& pattern : patterns)
        for (Count ranks = 10 * ranks_per_node; ranks <= most_ranks; ranks *= 10)
            Simulation(pattern, ranks, size).print();
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\nusage: planner [MOST_RANKS] [KIB_PER_RANK] [PATTERN...]\n", error.what());
    return 1;
}
