// The main of test programs that run under mpiexec. A test fails on all ranks if it fails on one. Tests run in a new
// working directory that the ranks share and that is removed afterwards, so they name their files by relative paths.

#include <gtest/gtest.h>
#include <mpi.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <thread>

namespace {

using namespace std::chrono_literals;

int world_rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/// Shows every rank's failures, and makes the ranks agree on the result of each test.
class SharedResults : public testing::EmptyTestEventListener {
public:
    explicit SharedResults(MPI_Comm comm) : comm_{comm} {}

private:
    void OnTestStart(const testing::TestInfo& test) override {
        name_ = std::string{test.test_suite_name()} + "." + test.name();
    }

    void OnTestPartResult(const testing::TestPartResult& part) override {
        if (rank_ != 0 && part.failed())
            std::cerr << (testing::Message{} << "[rank " << rank_ << "] " << name_ << ": " << part).GetString();
    }

    void OnTestEnd(const testing::TestInfo& test) override {
        const int failed = test.result()->Failed() ? 1 : 0;
        int any_failed = 0;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(&failed, &any_failed, 1, MPI_INT, MPI_MAX, comm_, &request);
        if (failed != 0) abort_unless_done(request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (rank_ == 0 && failed < any_failed) ADD_FAILURE() << "failed on another rank";
    }

    /// A rank that left a test early has peers that wait for it in vain.
    void abort_unless_done(MPI_Request request) const {
        const auto deadline = std::chrono::steady_clock::now() + 10s;
        while (std::chrono::steady_clock::now() < deadline) {
            int done = 0;
            MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
            if (done != 0) return;
            std::this_thread::sleep_for(1ms);
        }
        std::cerr << name_ << " failed on rank " << rank_ << ", and its peers did not finish it\n";
        MPI_Abort(comm_, EXIT_FAILURE);
    }

    MPI_Comm comm_;
    int rank_ = world_rank();
    std::string name_;
};

/// Collective. The working directory while it lives.
class ScratchDirectory {
public:
    ScratchDirectory() {
        if (world_rank() == 0 && mkdtemp(name_.data()) == nullptr) {
            std::perror("cannot make a scratch directory");
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        }
        MPI_Bcast(name_.data(), static_cast<int>(name_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
        std::filesystem::current_path(name_);
    }
    ~ScratchDirectory() {
        std::error_code ignored;
        std::filesystem::current_path(parent_, ignored);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank() == 0) std::filesystem::remove_all(name_, ignored);
    }
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;

private:
    std::filesystem::path parent_ = std::filesystem::current_path();
    std::string name_ = "scratch-XXXXXX";
};

int run_tests() {
    const ScratchDirectory scratch;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);

    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    if (world_rank() != 0) delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new SharedResults{comm});

    int status = RUN_ALL_TESTS();
    MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, comm);
    MPI_Comm_free(&comm);
    return status;
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    testing::InitGoogleTest(&argc, argv);
    const int status = run_tests();
    MPI_Finalize();
    return status;
}
