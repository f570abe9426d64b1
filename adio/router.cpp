#include "adio/router.hpp"

namespace spanio::adio {
namespace {

/// Past the bytes of any file, and those on which locks are tried out.
constexpr Bytes shadow = max_offset + kib;

void note(Profile* profile, Route route, const Request& request) {
    if (profile != nullptr) profile->add(route, request.size(), request.run_count());
}

}  // namespace

struct Router::Ballot {
    Survey survey{};
    PlanCache::Vote vote{};
    bool failed = false;
    bool reading = false;
    bool writing = false;

    // NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
    static void add(void* from, void* to, int* count, MPI_Datatype* /*type*/) {
        for (int k = 0; k < *count; ++k) {
            const Ballot& other = static_cast<const Ballot*>(from)[k];
            Ballot& sum = static_cast<Ballot*>(to)[k];
            sum.survey.add(other.survey);
            sum.vote.add(other.vote);
            for (const auto flag : {&Ballot::failed, &Ballot::reading, &Ballot::writing})
                sum.*flag = sum.*flag || other.*flag;
        }
    }
};

Router::Router(OpenFile& file)
    : file_{file}, direct_{file.storage(), file.tuning()}, two_phase_{file.comm(), file.tuning()}, view_{file} {
    if (file.tuning().sieves_writes()) locks_.emplace(*file.descriptor());
    check_mpi(MPI_Type_contiguous(sizeof(Ballot) / sizeof(Count), MPI_INT64_T, ballot_type_.out()),
              "MPI_Type_contiguous");
    check_mpi(MPI_Type_commit(ballot_type_.out()), "MPI_Type_commit");
    check_mpi(MPI_Op_create(Ballot::add, 1, add_ballots_.out()), "MPI_Op_create");
}

bool Router::atomic() const {
    int flag = 0;  // the handle knows, as HDF5 sets the mode on it directly
    check_mpi(MPI_File_get_atomicity(file_.mpi_file(), &flag), "MPI_File_get_atomicity");
    return flag != 0;
}

void Router::transfer(Direction direction, const Request& request, Profile* profile) {
    note(profile, Route::direct, request);
    const bool writing = direction == Direction::write;
    const DirectRoute::Call call{direction, request, writing ? Request::Gaps::guarded : Request::Gaps::anywhere,
                                 writing ? locks() : nullptr, profile};
    if (request.empty() || !file_.writable() || !atomic()) return direct_.transfer(call);

    // No collective transfer can overlap this one in time, so only independent ones lock. They lock a shadow of their
    // bytes, which the direct route's own locks leave alone, and go around MPI-IO, whose locks could wait for theirs.
    file_.require_locks();
    using Lock = PosixStorage::Lock;
    PosixStorage& descriptor = *file_.descriptor();
    const Lock whole{descriptor, request.offsets().shifted(shadow),
                     writing ? Lock::Kind::exclusive : Lock::Kind::shared};
    if (file_.tuning().backend == Backend::posix) return direct_.transfer(call);
    DirectRoute{descriptor, file_.tuning()}.transfer(call);
}

Router::Ballot Router::poll(Direction direction, const Request& request, Profile* profile) {
    const Tuning& tuning = file_.tuning();
    Ballot ballot{.reading = direction == Direction::read, .writing = direction == Direction::write};
    if (locks_) locks_->end_lease();
    Failure failure;
    failure.attempt([&] {
        const PhaseTimer timer{profile, &Profile::plan_seconds};
        ballot.survey = Survey::of(request, tuning.sieve_gap(direction), tuning.lock_unit, footprint_);
        ballot.vote = two_phase_.vote(footprint_);
    });
    ballot.failed = static_cast<bool>(failure);

    const PhaseTimer timer{profile, &Profile::exchange_seconds};
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &ballot, 1, ballot_type_.get(), add_ballots_.get(), file_.comm().get()),
              "MPI_Allreduce");
    if (ballot.failed) file_.comm().raise(failure);
    if (ballot.reading && ballot.writing) throw Error{"some ranks read while others write in one collective call"};
    return ballot;
}

void Router::transfer_all(Direction direction, const Request& request, Profile* profile) {
    const Ballot all = poll(direction, request, profile);
    const Tuning& tuning = file_.tuning();
    const bool is_atomic = atomic();
    Route route = tuning.route_for(direction, all.survey, is_atomic, set_up_cost_);
    const double gain = route == Route::two_phase ? set_up_cost_ : tuning.two_phase_gain(direction, all.survey);
    set_up_cost_ -= std::clamp(gain, 0.0, set_up_cost_);
    if (route == Route::two_phase && file_.comm().size() == 1 && !tuning.options.route) route = Route::direct;
    note(profile, route, request);
    if (all.survey.size == 0) return;

    if (route == Route::two_phase)
        return two_phase_.transfer({direction, request, all.survey, all.vote, footprint_, profile}, file_.storage());
    if (route == Route::view) return view_.transfer_all(direction, request, all.survey, is_atomic, profile);

    // All ranks are inside this call, so any gap may be written back, and locks are needed only if one is.
    WriteLocks* needed = all.writing && all.survey.has_gaps ? locks() : nullptr;
    Failure failure;
    failure.attempt([&] { direct_.transfer({direction, request, Request::Gaps::anywhere, needed, profile}); });
    const PhaseTimer timer{profile, &Profile::exchange_seconds};
    file_.comm().agree(failure);
}

void Router::exchange(Direction direction, const Request& request, Storage& shares, Bytes share_size,
                      Profile* profile) {
    const Ballot all = poll(direction, request, profile);
    note(profile, Route::two_phase, request);
    if (all.survey.size == 0) return;
    if (share_size <= 0 || divide_up(all.survey.offsets.end, share_size) > file_.comm().size())
        throw Error{"an exchange reaches past the last rank's share"};
    two_phase_.exchange({direction, request, all.survey, all.vote, footprint_, profile}, shares, share_size);
}

}  // namespace spanio::adio
