#include "vfd/file.hpp"

#include "adio/file_system.hpp"
#include "vfd/report.hpp"

namespace spanio::vfd {
namespace {

using driver::checked;

/// A list through the files themselves, so that joining it cannot fail on one rank.
File* first_open = nullptr;

adio::Mode mode_for(unsigned flags) {
    if ((flags & H5F_ACC_CREAT) != 0 && (flags & H5F_ACC_EXCL) != 0) return adio::Mode::create_new;
    if ((flags & H5F_ACC_TRUNC) != 0) return adio::Mode::create;
    return (flags & H5F_ACC_RDWR) != 0 ? adio::Mode::read_write : adio::Mode::read_only;
}

}  // namespace

std::atomic<unsigned long long> transfer_count{0};

void doing(const char* operation, const char* path, int rank, adio::FunctionRef<void()> step) {
    adio::Failure failure;
    failure.attempt(step);
    if (!failure) return;
    const std::string cause = failure.cause();
    const std::string where = cause.starts_with("rank ") ? "" : "rank " + std::to_string(rank) + ": ";
    throw adio::Error{std::string{operation} + " '" + path + "': " + where + cause};
}

MpiAccess::MpiAccess(hid_t access_list) {
    if (!adio::mpi_is_running()) throw adio::Error{"spanio's file driver needs MPI, which is not running"};
    MPI_Comm copy = MPI_COMM_NULL;
    checked(H5Pget_mpi_params(access_list, &copy, hints.out()), "H5Pget_mpi_params");
    comm = copy != MPI_COMM_NULL ? adio::Comm{copy} : adio::Comm::duplicate(MPI_COMM_WORLD);
}

File* File::find(unsigned long number) noexcept {
    File* file = first_open;
    while (file != nullptr && file->handle_.common.fileno != number) file = file->next_open_;
    return file;
}

bool File::any_is_open() noexcept { return first_open != nullptr; }

File::File(const char* name, unsigned flags, hid_t access_list) {
    MpiAccess access{access_list};
    vfd::doing("opening", name, access.comm.rank(), [&] {
        access.comm.all_or_none([&] {
            if (access.comm.rank() == 0) Settings::warn_of_unknown_names(access.hints.get());
            std::error_code no_working_directory;
            absolute_path_ = std::filesystem::absolute(adio::FileName{name}.path, no_working_directory);
            settings_ = Settings::read(access.hints.get());
        });
        access.comm.broadcast(settings_);
        if (settings_.report != ReportFormat::off)
            access.comm.all_or_none([&] { report_ = std::make_unique<Report>(settings_.report); });
        io_.emplace(std::move(access.comm), name, mode_for(flags), access.hints.get(), settings_.options);
    });
    handle_.mpi_file = io_->mpi_file();
    handle_.file = this;
    end_of_file_ = io_->size_at_open();
    next_open_ = std::exchange(first_open, this);
}

File::~File() {
    File** link = &first_open;
    while (*link != this) link = &(*link)->next_open_;
    *link = next_open_;
}

void File::doing(const char* operation, adio::FunctionRef<void()> step) {
    vfd::doing(operation, io_->path().c_str(), io_->comm().rank(), step);
}

void File::truncate() {
    if (truncated_to_ == end_of_allocation) return;
    doing("resizing", [&] { io_->resize(adio::checked_size(end_of_allocation)); });
    truncated_to_ = end_of_file_ = end_of_allocation;
}

void File::flush() {
    doing("flushing", [&] { io_->sync(); });
    doing("writing the metadata of", [&] { io_->comm().agree(lost_metadata_); });
}

void File::close() {
    if (report_) adio::Failure{}.attempt([&] { report_->print(*io_); });
    doing("closing", [&] { io_->close(); });
    doing("writing the metadata of", [&] { io_->comm().agree(lost_metadata_); });
}

}  // namespace spanio::vfd
