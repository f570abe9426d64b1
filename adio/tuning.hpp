#pragma once

#include "adio/file_system.hpp"
#include "adio/hints.hpp"
#include "adio/options.hpp"
#include "adio/survey.hpp"

namespace spanio::adio {

/// How one file is accessed: the same on all ranks, and worked out without MPI.
struct Tuning {
    Tuning() = default;
    /// `block_size` is the one that the file system reports.
    Tuning(FileSystem kind, Bytes block_size, const Hints& hints, const Options& options);

    /// The widest gap that a rank by itself moves along with its bytes.
    Bytes sieve_gap(Direction direction) const;
    /// The widest gap that an aggregator writes back.
    Bytes fill_gap() const { return gaps_are_safe ? call_cost : 0; }
    /// An independent write may read and write back gaps, so every write has to lock.
    bool sieves_writes() const { return sieve_gap(Direction::write) > 0; }

    /// `set_up_cost` is what the two-phase route must gain to be worth setting up.
    Route route_for(Direction direction, const Survey& survey, bool atomic = false, double set_up_cost = 0) const;
    /// The time that it saves over the direct route, in bytes that could be moved meanwhile.
    double two_phase_gain(Direction direction, const Survey& survey) const;
    int aggregators_for(int nodes, int ranks) const;

    FileSystem file_system = FileSystem::unknown;
    Hints hints;
    Options options;
    Backend backend = Backend::mpiio;
    Bytes window = 0;
    /// The bytes that take as long to move as a call takes to make.
    Bytes call_cost = 0;
    /// Two writers inside one would fight over a lock of the file system; 0 if there is none.
    Bytes lock_unit = 0;
    /// Lock units are dealt to aggregators in turn, and not in one stretch each.
    bool cyclic = true;
    /// What is read from a gap is what the file holds now.
    bool gaps_are_safe = false;
    /// Every rank can take byte-range locks, and sees those of the others.
    bool locks_work = false;
};

}  // namespace spanio::adio
