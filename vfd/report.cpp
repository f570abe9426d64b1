#include "vfd/report.hpp"

#include <cstdio>
#include <unordered_map>

#include "adio/tuning.hpp"
#include "vfd/report_text.hpp"

namespace spanio::vfd {
namespace {

using adio::check_mpi;

/// HDF5 serves one thread at a time.
Recording* outermost = nullptr;

std::unordered_map<void*, std::string>& names() {
    // Never destroyed: HDF5 closes datasets in an exit handler.
    static auto* const known = new std::unordered_map<void*, std::string>;
    return *known;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void add_ledgers(void* from, void* to, int* count, MPI_Datatype* /*type*/) {
    for (int k = 0; k < *count; ++k) static_cast<Ledger*>(to)[k].add_other_rank(static_cast<const Ledger*>(from)[k]);
}

/// Collective. Rank 0's ledger becomes the sum.
void sum_on_first_rank(const adio::Comm& comm, Ledger& ledger) {
    static_assert(std::is_trivially_copyable_v<Ledger>);
    adio::Datatype type;
    adio::Operation add;
    comm.all_or_none([&] {
        check_mpi(MPI_Type_contiguous(sizeof ledger / sizeof(Count), MPI_INT64_T, type.out()), "MPI_Type_contiguous");
        check_mpi(MPI_Type_commit(type.out()), "MPI_Type_commit");
        check_mpi(MPI_Op_create(add_ledgers, 1, add.out()), "MPI_Op_create");
    });
    const bool is_first = comm.rank() == 0;
    check_mpi(MPI_Reduce(is_first ? MPI_IN_PLACE : &ledger, is_first ? &ledger : nullptr, 1, type.get(), add.get(), 0,
                         comm.get()),
              "MPI_Reduce");
}

}  // namespace

void Report::print(const adio::File& file) {
    const adio::Comm& comm = file.comm();
    sum_on_first_rank(comm, ledger_);
    if (comm.rank() != 0 || ledger_.rows().empty()) return;
    const adio::Tuning& tuning = file.tuning();
    const ReportedFile reported{file.path(), comm.size(), adio::describe(tuning.file_system),
                                tuning.backend == adio::Backend::posix ? "posix" : "mpiio", ledger_};
    std::fputs((format_ == ReportFormat::json ? report_as_json(reported) : report_as_table(reported)).c_str(), stderr);
}

void Report::learn_name(void* dataset, hid_t id) {
    const auto [known, is_new] = names().try_emplace(dataset, "(anonymous)");
    const ssize_t length = is_new ? H5Iget_name(id, nullptr, 0) : 0;
    if (length <= 0) return;
    known->second.resize(length);
    H5Iget_name(id, known->second.data(), length + 1);
}

void Report::forget_name(void* dataset) noexcept { names().erase(dataset); }

Recording::Recording(File& file, Direction direction) noexcept
    : file_{file.io()}, report_{outermost == nullptr ? file.report() : nullptr}, direction_{direction} {
    if (report_ == nullptr) return;
    outermost = this;
    start_ = Clock::now();
}

Recording::~Recording() {
    if (report_ != nullptr) outermost = nullptr;
}

adio::Profile* Recording::profile(adio::Scope scope) noexcept {
    scope_ = scope;
    if (report_ != nullptr) return &profile_;
    // Spanio counts its own transfers itself, even where HDF5 helps with them.
    return outermost != nullptr && outermost->forwarded_ ? &outermost->profile_ : nullptr;
}

void Recording::name(void* dataset, hid_t id, std::size_t others) {
    if (report_ == nullptr) return;
    Report::learn_name(dataset, id);
    name_ = names().at(dataset);
    if (others > 0) name_ += " and " + std::to_string(others) + " more";
}

void Recording::forward(driver::Obstacle obstacle) noexcept {
    forwarded_ = true;
    notes_ |= note_of(obstacle);
}

void Recording::finish() noexcept {
    if (report_ == nullptr) return;
    const bool counts = scope_ == adio::Scope::independent || file_.comm().rank() == 0;
    const bool planned = counts && profile_.route && profile_.route != adio::Route::direct;
    Figures figures{.calls = counts ? 1 : 0,
                    .bytes = profile_.bytes,
                    .runs = profile_.runs,
                    .plans = planned ? 1 : 0,
                    .plans_reused = planned && profile_.plan_reused ? 1 : 0,
                    .notes = notes_ | report_->judge_.notes_on(file_, direction_, scope_, profile_),
                    .seconds = {std::chrono::duration<double>{Clock::now() - start_}.count(), profile_.plan_seconds,
                                profile_.copy_seconds, profile_.io_seconds, profile_.exchange_seconds}};
    if (forwarded_ || profile_.route)
        figures.routes = 1U << (forwarded_ ? Figures::forwarded : static_cast<int>(*profile_.route));
    report_->ledger_.add(name_.empty() ? std::string_view{"(raw data)"} : name_, direction_, figures);
}

}  // namespace spanio::vfd
