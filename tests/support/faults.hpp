// Stands in for the system's file calls in a test program, for spanio, MPI and HDF5 alike, to fail or record them.

#pragma once

#include <limits>
#include <string>
#include <vector>

#include "adio/extent.hpp"

namespace spanio::test {

using adio::Bytes;
using adio::Count;

enum class Call {
    read,           ///< pread, read and their vector forms
    write,          ///< pwrite, write and their vector forms
    lock,           ///< fcntl, to take or test a byte-range lock
    sync,           ///< fsync and fdatasync
    preallocate,    ///< fallocate
    resize,         ///< ftruncate
    shared_memory,  ///< shmget and shmat, when spanio calls them
    allocate,       ///< operator new, which throws whatever the error
};

/// What goes wrong with the calls of one kind. With neither `error` nor `most_bytes`, they are only counted.
struct Fault {
    static constexpr Count always = std::numeric_limits<Count>::max();

    Call call = Call::write;
    /// The errno of a call that fails without effect.
    int error = 0;
    /// Without an error, a read or write moves at most so many bytes.
    Bytes most_bytes = always;

    /// The calls hit are numbered `first`, `first + period` and so on, from 0, and there are at most `times` of them.
    Count first = 0;
    Count times = always;
    Count period = 1;
};

/// Applies a fault, while it lives, to the calls that this thread makes on the file at `path`, which need not exist
/// yet. Several may live at once.
class Injection {
public:
    Injection(std::string path, Fault fault);
    ~Injection();
    Injection(const Injection&) = delete;
    Injection& operator=(const Injection&) = delete;

    /// The calls of the fault's kind so far, and how many of them failed or were cut short.
    Count calls() const { return calls_; }
    Count injected() const { return injected_; }
    /// The bytes that each read or write asked for.
    const std::vector<adio::Extent>& extents() const { return extents_; }

private:
    friend struct Verdict;

    std::string path_;
    Fault fault_;
    Injection* outer_;
    // Calls change them behind the back of an owner, which may be const.
    mutable Count calls_ = 0;
    mutable Count injected_ = 0;
    mutable std::vector<adio::Extent> extents_;
};

}  // namespace spanio::test
