#pragma once

#include <mpi.h>

#include <functional>
#include <map>
#include <span>
#include <string>

#include "bench/patterns.hpp"

namespace spanio::bench {

/// One pass over one file, whichever library makes it. Each variable is an array [records][rows][columns], and each
/// record of it is one transfer. compare.py gives the settings, as arguments NAME=VALUE.
class Workload {
public:
    explicit Workload(std::span<char*> arguments);

    const std::string& text(const std::string& setting) const;
    Index number(const std::string& setting) const { return std::stoll(text(setting)); }
    bool is(const std::string& setting, std::string_view value = "on") const { return text(setting) == value; }

    /// Variables share the first part, unless each is to have a fresh one.
    std::size_t part_of(Index variable) const { return variable % parts.size(); }
    static std::string name_of(Index variable) { return "variable" + std::to_string(variable); }

    /// Holds the values to write, or room to read into.
    char* buffer(Index variable, Index record) { return buffers_[variable * records + record].data(); }

    /// Collective. Times `pass`, from the first rank's start to the last one's end, and checks what it has read.
    void measure(const std::function<void()>& pass);
    /// Collective. Throws unless the file holds all that was written. `read` gets a box of a variable's record by other
    /// means than those under test, because a round trip hides faults that writing and reading have in common.
    void check_file(const std::function<void(Index variable, Index record, Box box, void* into)>& read) const;
    /// Collective. Prints the figures as one line of JSON.
    void report(unsigned long long spanio_transfers) const;

    int rank = 0, ranks = 0;
    std::string path;
    bool writing = false;
    Index variables = 0, records = 0;
    /// In memory: an integer of 1, 2 or 4 bytes, a double, or three doubles.
    Index element_size = 0;
    MPI_Info hints = MPI_INFO_NULL;
    std::vector<Part> parts;

private:
    void allocate();
    void put_value(Index variable, Index record, Index row, Index column, char* element) const;
    std::vector<char> contents(Index variable, Index record) const;

    std::map<std::string, std::string> settings_;
    std::vector<std::vector<Box>> runs_;
    std::vector<std::vector<char>> buffers_;
    Index elements_ = 0;  // of all ranks and transfers
    double seconds_ = 0;
    Index extra_kib_ = 0;
};

/// A whole `main`: starts MPI, calls `run`, and ends the job with a message if that throws.
int run_workload(int argc, char** argv, void (*run)(Workload&));

}  // namespace spanio::bench
