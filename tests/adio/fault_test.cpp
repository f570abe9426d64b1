// Each call of a transfer of several rounds is made to fail in turn, on each rank and each route.

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "tests/adio/model.hpp"
#include "tests/support/faults.hpp"

namespace spanio::test {
namespace {

using namespace adio;
using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

constexpr auto path = "faults";
constexpr Bytes window = 1024;

enum class Outcome {
    success,
    failure,
    /// An error on all ranks, or right data.
    either,
};

struct Trial {
    Direction direction;
    Scope scope;
    Pattern pattern;
    MemoryForm form{};
};

/// Interleaved with gaps, interleaved without, and one rank after another. The file ends inside each of them.
std::vector<Trial> trials() {
    const Pattern ragged = dealt_runs(seeded_pick(1), 8, 4 * window / 8, 60, 25);
    const Pattern dense = strided_runs(512, 3, 512 * Bytes{world().size()}, 512);
    const Pattern apart = strided_runs(500, 3, 600, 2 * window);
    std::vector<Trial> all;
    for (const Direction direction : {Direction::write, Direction::read}) {
        all.push_back({direction, Scope::collective, ragged, {8, true, true}});
        all.push_back({direction, Scope::collective, dense});
        all.push_back({direction, Scope::collective, apart});
        all.push_back({direction, Scope::independent, ragged});
    }
    return all;
}

struct Attempt {
    Count injected = 0;
    std::string error;
    std::optional<int> victim;
};

/// Collective. Runs `step` with `fault` on the `victim`, or on all ranks.
Attempt attempt(std::optional<int> victim, Fault fault, FunctionRef<void()> step) {
    if (victim && victim != world().rank()) fault.times = 0;
    Attempt result;
    Failure failure;
    {
        const Injection injection{path, fault};
        failure.attempt(step);
        result.injected = injection.injected();
    }
    return {world().reduce(result.injected, MPI_SUM), failure ? failure.cause() : "", victim};
}

/// Collective.
AssertionResult has_outcome(Outcome outcome, const Attempt& attempt, Scope scope, int error) {
    const Count failed = world().reduce(attempt.error.empty() ? 0 : 1, MPI_SUM);
    if (failed == 0)
        return outcome == Outcome::failure && attempt.injected > 0 ? AssertionFailure() << "the fault went unreported"
                                                                   : AssertionSuccess();
    if (outcome == Outcome::success || attempt.injected == 0) return AssertionFailure() << "failed: " << attempt.error;
    if (scope == Scope::collective && failed < world().size())
        return AssertionFailure() << "only " << failed << " ranks failed: " << attempt.error;
    if (scope == Scope::collective && attempt.victim &&
        !attempt.error.starts_with("rank " + std::to_string(*attempt.victim)))
        return AssertionFailure() << "the rank is not named: " << attempt.error;
    const std::string cause = error == ENOMEM ? "out of memory" : std::strerror(error);
    if (!attempt.error.empty() && attempt.error.find(cause) == std::string::npos)
        return AssertionFailure() << "the cause is not named: " << attempt.error;
    return AssertionSuccess();
}

class Faults : public testing::Test {
protected:
    void TearDown() override {
        EXPECT_GT(injected_, 0);
        if (world().rank() == 0) std::cout << injected_ << " faults injected\n";
    }

    /// Collective. Lets `fault` begin at each call of each rank, of every trial on every route.
    void sweep(Fault fault, Outcome outcome) {
        for_each_case([&](const Config& config, const Trial& trial) {
            for (int victim = 0; victim < world().size(); ++victim) {
                Count before = -1;
                for (fault.first = 0; std::exchange(before, injected_) < injected_; ++fault.first)
                    if (!survives(config, trial, victim, fault, outcome)) return false;
            }
            return true;
        });
    }

    /// Collective. Applies `fault` to all ranks, from the opening of the file on.
    void everywhere(Fault fault, Outcome outcome) {
        for_each_case([&](const Config& config, const Trial& trial) {
            const Attempt opening = attempt(std::nullopt, fault, [&] { reopen(config); });
            EXPECT_EQ(opening.error, "");
            injected_ += opening.injected;
            return survives(config, trial, std::nullopt, fault, outcome);
        });
    }

    Count injected_ = 0;

private:
    void for_each_case(FunctionRef<bool(const Config&, const Trial&)> visit) {
        const std::vector<Trial> all = trials();
        store(path, {});
        for (const Config& config : every_route(window)) {
            file_ = config.open(path);
            const auto stop = std::ranges::find_if_not(all, [&](const Trial& trial) { return visit(config, trial); });
            file_->close();
            ASSERT_TRUE(stop == all.end()) << "trial " << stop - all.begin() << ", " << config;
        }
    }

    void reopen(const Config& config) {
        file_->close();
        file_ = config.open(path);
    }

    bool survives(const Config& config, const Trial& trial, std::optional<int> victim, Fault fault, Outcome outcome) {
        if (fault.call == Call::allocate || fault.call == Call::shared_memory) reopen(config);  // most come only once
        const Data before = noise(2500, 7);
        store(path, before);
        Transfer transfer{trial.direction, trial.pattern, 1, trial.form, {0, mib}};
        const Request& request = transfer.request();
        const Attempt result = attempt(victim, fault, [&] { file_->transfer(trial.direction, trial.scope, request); });
        injected_ += result.injected;

        const Data after = contents(path);
        const bool failed = world().reduce(result.error.empty() ? 0 : 1, MPI_MAX) == 1;
        AssertionResult right = on_all_ranks(has_outcome(outcome, result, trial.scope, fault.error));
        if (right)
            right = on_all_ranks(failed ? transfer.did_no_harm(before, after) : transfer.took_place(before, after));
        if (right && failed) right = runs_right(std::move(transfer), *file_, path, trial.scope) << " in the retry";
        EXPECT_TRUE(right) << "from call " << fault.first << " of rank " << victim.value_or(-1);
        return right;
    }

    std::unique_ptr<File> file_;
};

TEST_F(Faults, ShortCountsAreResumed) {
    for (const Call call : {Call::read, Call::write}) {
        sweep({.call = call, .most_bytes = 1, .times = 1}, Outcome::success);
        everywhere({.call = call, .most_bytes = 37}, Outcome::success);
    }
}

TEST_F(Faults, InterruptedCallsAreResumed) {
    for (const Call call : {Call::read, Call::write, Call::lock, Call::preallocate})
        sweep({.call = call, .error = EINTR, .times = 2}, Outcome::success);
}

TEST_F(Faults, OneBadCallFailsAllRanksOrNone) {
    for (const Call call : {Call::read, Call::write, Call::lock, Call::preallocate})
        sweep({.call = call, .error = EIO, .times = 1}, Outcome::either);
}

TEST_F(Faults, ABrokenDiskFailsAllRanks) { sweep({.call = Call::read, .error = EIO}, Outcome::failure); }

TEST_F(Faults, AFullDiskFailsAllRanks) {
    sweep({.call = Call::write, .error = ENOSPC}, Outcome::failure);
    sweep({.call = Call::preallocate, .error = ENOSPC}, Outcome::either);
}

TEST_F(Faults, RefusedLocksAreDoneWithout) {
    for (const int error : {ENOLCK, ENOSYS}) everywhere({.call = Call::lock, .error = error}, Outcome::success);
}

TEST_F(Faults, MissingSharedMemoryIsDoneWithout) {
    everywhere({.call = Call::shared_memory, .error = ENOSPC}, Outcome::success);
    sweep({.call = Call::shared_memory, .error = ENOMEM}, Outcome::success);
}

TEST_F(Faults, AFailedAllocationFailsAllRanks) {
    sweep({.call = Call::allocate, .error = ENOMEM, .times = 1}, Outcome::either);
}

TEST_F(Faults, AFailedAllocationFailsTheOpeningOnAllRanks) {
    const std::string name = std::filesystem::absolute(path);  // too long to be stored in place
    Fault fault{.call = Call::allocate, .error = ENOMEM, .times = 1};
    for (int victim = 0; victim < world().size(); ++victim) {
        Count before = -1;
        for (fault.first = 0; std::exchange(before, injected_) < injected_; ++fault.first) {
            const Attempt result = attempt(victim, fault, [&] { File{MPI_COMM_WORLD, name, Mode::create}.close(); });
            injected_ += result.injected;
            EXPECT_TRUE(has_outcome(Outcome::either, result, Scope::collective, ENOMEM));
        }
    }
}

TEST_F(Faults, AFailedSyncOrResizeFailsAllRanks) {
    for (const Config& config : every_route(window)) {
        const auto file = config.open(path, Mode::create);
        const Fault broken_sync{Call::sync, EIO};
        for (int victim = 0; victim < world().size(); ++victim) {
            Transfer write{Direction::write, strided_runs(100, 50, 400, 100), 1};
            Count writes = 0;
            {
                const Injection seen{path, {Call::write}};
                write.run(*file, Scope::collective);
                writes = world().reduce(world().rank() == victim ? seen.calls() : 0, MPI_SUM);
            }
            const Attempt result = attempt(victim, broken_sync, [&] { file->sync(); });
            EXPECT_TRUE(writes == 0 || result.injected > 0) << "a writer did not sync; " << config;
            EXPECT_TRUE(has_outcome(Outcome::failure, result, Scope::collective, EIO)) << config;
            injected_ += result.injected;
        }
        const Attempt result = attempt(std::nullopt, {Call::resize, EFBIG}, [&] { file->resize(mib); });
        EXPECT_TRUE(has_outcome(Outcome::failure, result, Scope::collective, EFBIG)) << config;
        injected_ += result.injected;
        file->close();
    }
}

}  // namespace
}  // namespace spanio::test
