#include "adio/backoff.hpp"

#include <thread>

namespace spanio::adio {
namespace {

constexpr Count spins = 64;
constexpr double seconds_awake = 1e-3;
/// A sleep lengthens a wait by this part at the most.
constexpr double sleep_fraction = 1.0 / 16;
constexpr double longest_sleep = 1e-3;

}  // namespace

void Backoff::pause() {
    if (++pauses_ % spins != 0) return;
    if (pauses_ == spins) since_ = MPI_Wtime();
    // The other ranks may need this one's MPI library to make progress.
    int found = 0;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, 0, comm_->get(), &found, MPI_STATUS_IGNORE), "MPI_Iprobe");
    const double waited = MPI_Wtime() - since_;
    if (waited < seconds_awake) return std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::duration<double>{std::min(waited * sleep_fraction, longest_sleep)});
}

void Backoff::agree(const Failure& failure) {
    int failed = failure ? 1 : 0;
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, comm_->get(), &request), "MPI_Iallreduce");
    reset();
    for (int done = 0; done == 0; pause()) check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
    if (failed != 0) comm_->raise(failure);
}

}  // namespace spanio::adio
