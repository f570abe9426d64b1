#include "adio/view_route.hpp"

#include "adio/view_rounds.hpp"

namespace spanio::adio {

ViewRoute::ViewRoute(Target target) : target_{std::move(target)} {}

ViewRoute::~ViewRoute() = default;

void ViewRoute::transfer_all(Direction direction, const Request& request, const Survey& survey, bool atomic,
                             Profile* profile) {
    if (survey.size == 0) return;
    if (!handle_) {
        std::unique_ptr<ViewHandle> opened;
        Failure failure;
        failure.attempt([&] { opened = std::make_unique<ViewHandle>(target_); });
        target_.comm.agree(failure);
        handle_ = std::move(opened);
    }
    transfer_in_rounds({direction, request, survey, atomic, profile}, target_, *handle_);
}

void ViewRoute::transfer(Direction direction, const Request& request, bool /*atomic*/, Profile* profile) {
    const PhaseTimer timer{profile, &Profile::io_seconds};
    const bool writing = direction == Direction::write;
    Cover cover{request, writing ? 0 : 4 * kib};
    PackedBytes packed;
    Extents extents;
    for (cover.refill(); cover.first_pending() < max_offset; cover.refill()) {
        cover.peek(max_offset, extents);
        cover.drop(max_offset);
        std::byte* bytes = packed.reserve(size_of(extents));
        std::fill_n(bytes, size_of(extents), std::byte{0});
        if (writing) packed.copy(direction, request, extents, false);
        for (const Extent extent : extents) {
            const auto count = static_cast<int>(extent.size());
            check_mpi(writing ? MPI_File_write_at(target_.file, extent.begin, bytes, count, MPI_BYTE, MPI_STATUS_IGNORE)
                              : MPI_File_read_at(target_.file, extent.begin, bytes, count, MPI_BYTE, MPI_STATUS_IGNORE),
                      writing ? "MPI_File_write_at" : "MPI_File_read_at");
            bytes += count;
        }
        if (!writing) packed.copy(direction, request, extents, false);
    }
}

void ViewRoute::sync() {
    if (handle_ && target_.writable) handle_->sync();
}

void ViewRoute::close() {
    if (handle_) std::exchange(handle_, nullptr)->close();
}

}  // namespace spanio::adio
