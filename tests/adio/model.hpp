// Transfers as lists of bytes, to judge adio::File by. Every rank knows the transfers of all.

#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "adio/file.hpp"
#include "tests/support/random_layout.hpp"

namespace spanio::test {

using adio::Direction;
using adio::Scope;
using Data = std::vector<unsigned char>;

const adio::Comm& world();

/// Both are collective, and go around spanio.
Data contents(const std::string& path);
void store(const std::string& path, const Data& data);

Data noise(Bytes size, unsigned seed);

/// A way to open a file.
struct Config {
    adio::Options options{};
    std::map<std::string, std::string> hints{};
    std::string prefix{};
    bool atomic = false;

    /// Collective.
    std::unique_ptr<adio::File> open(const std::string& path, adio::Mode mode = adio::Mode::read_write) const;
    friend std::ostream& operator<<(std::ostream& out, const Config& config);
};

/// Each route on each back end that it uses, with `buffer_size`.
std::vector<Config> every_route(std::optional<Bytes> buffer_size = {});

/// The file side of one transfer: for each rank, its parts.
using Pattern = std::vector<std::vector<ModelledLayout>>;

/// Cuts `units` units into runs of up to `longest`, and deals each to a rank or, so many times in 100, to none.
Pattern dealt_runs(const Pick& pick, Bytes unit, Count units, Count longest, Count unowned_percent);
/// Each rank has `count` runs of `length` that are `stride` apart, and starts `lead` after the rank before it.
Pattern strided_runs(Bytes length, Count count, Bytes stride, Bytes lead);
/// The same layouts, by identity too, at other offsets.
Pattern shifted(Pattern pattern, Bytes by);

/// How a rank's elements lie in its memory.
struct MemoryForm {
    Bytes element_size = 1;
    /// Back to front, with gaps.
    bool scattered = false;
    /// A conversion reverses the bytes of each element.
    bool swapped = false;
};

/// One transfer of all ranks, with this rank's memory.
class Transfer {
public:
    Transfer(Direction direction, Pattern pattern, unsigned seed, MemoryForm form = {}, adio::Extent guarded = {});

    /// With new buffers, as for another call. It is valid until the next one is made.
    const adio::Request& request();
    void run(adio::File& file, Scope scope, adio::Profile* profile = nullptr);

    /// The transfer took place, on a file that went from `before` to `after`. Of ranks that overlap, any may win.
    testing::AssertionResult took_place(const Data& before, const Data& after) const;
    /// Each byte is either as it was or as the transfer would leave it.
    testing::AssertionResult did_no_harm(const Data& before, const Data& after) const;

private:
    testing::AssertionResult check_file(const Data& before, const Data& after, bool complete) const;
    testing::AssertionResult check_memory(const Data& before, bool complete) const;
    Data stream_of(int rank, std::size_t part) const;
    /// Where in memory a byte of a stream of `size` bytes lies.
    Bytes place_of(Bytes position, Bytes size) const;
    Data initial_memory(std::size_t part) const;

    Direction direction_;
    Pattern pattern_;
    unsigned seed_;
    MemoryForm form_;
    adio::Extent guarded_;
    std::vector<Data> memory_;  // by part
    std::vector<adio::Buffer> buffers_;
    adio::Request request_;
};

/// Collective. Runs a transfer that must succeed, and judges it.
testing::AssertionResult runs_right(Transfer&& transfer, adio::File& file, const std::string& path,
                                    Scope scope = Scope::collective, adio::Profile* profile = nullptr);

/// Collective. A failure on one rank is one on all, so that they can leave a test together.
testing::AssertionResult on_all_ranks(testing::AssertionResult mine);

/// The message of the adio::Error that `step` throws; empty if it throws none.
std::string error_of(adio::FunctionRef<void()> step);

}  // namespace spanio::test
