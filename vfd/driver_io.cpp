#include "vfd/driver_io.hpp"

#include <cstring>
#include <deque>

#include "driver/chunk_index.hpp"
#include "vfd/context.hpp"
#include "vfd/errand.hpp"
#include "vfd/report.hpp"

namespace spanio::vfd {
namespace {

using adio::Bytes;
using adio::checked_size;
using adio::Direction;
using adio::Extent;
using adio::Scope;

/// Reads an array in which one value means that the entry before it holds for the rest, and which may end there.
template <class T>
class Abridged {
public:
    Abridged(const T* entries, T end_mark) : next_{entries}, end_mark_{end_mark} {}

    T next() {
        if (*next_ != end_mark_) latest_ = *next_++;
        return latest_;
    }

private:
    const T* next_;
    T end_mark_;
    T latest_{};
};

Extent extent_at(haddr_t address, Bytes size) {
    return {checked_size(address), adio::checked_sum(checked_size(address), size)};
}

/// HDF5 fills new chunks with zeros, which doubles the bytes written. Past its end, a file reads as zeros anyway.
void drop_zeros_past(Bytes end, adio::Layout::Runs& runs, const adio::Buffer& memory) {
    adio::Run zeros;  // one buffer serves all chunks, and is looked at once
    std::erase_if(runs, [&](const adio::Run& run) {
        if (run.offset < end || run.length == 0) return false;
        if (run.position == zeros.position && run.length <= zeros.length) return true;
        const std::byte* bytes = memory.at(run.position);
        if (*bytes != std::byte{0} || std::memcmp(bytes, bytes + 1, run.length - 1) != 0) return false;
        zeros = run;
        return true;
    });
}

void moving(File& file, Direction direction, bool is_metadata, adio::FunctionRef<void(Recording&)> step) {
    Recording recording{file, direction};
    if (!is_metadata) ++transfer_count;
    if (is_metadata && direction == Direction::write) return file.keeping_failure([&] { step(recording); });
    file.doing(direction == Direction::write ? "writing" : "reading", [&] { step(recording); });
    if (!is_metadata) recording.finish();
}

/// An independent call for raw data.
void move_raw(adio::File& io, Direction direction, Extent extent, const void* data, adio::Profile* profile) {
    const adio::Run run{extent.begin, 0, extent.size()};
    adio::Buffer memory{data};
    const auto move = [&] {
        io.transfer(direction, Scope::independent, {adio::Layout{adio::Layout::Runs{run}}, memory}, profile);
    };
    if (Errand* errand = Errand::running(Errand::Kind::filling)) return errand->failure.attempt(move);
    if (Errand::running(Errand::Kind::trimming_chunks) == nullptr) return move();
    if (direction == Direction::read) return io.comm().all_or_none(move);
    io.write_or_hold({&run, io.comm().rank() == 0 ? 1U : 0U}, memory);
}

}  // namespace

void transfer_scalar(File& file, Direction direction, H5FD_mem_t type, haddr_t address, std::size_t size,
                     const void* data) {
    if (driver::ChunkIndex::intercepts(data, extent_at(address, checked_size(size)))) return;
    const bool is_raw = type == H5FD_MEM_DRAW;
    moving(file, direction, !is_raw, [&](Recording& recording) {
        if (is_raw && context::scope() == Scope::collective) {
            recording.note_bypassed_connector();
            const auto types = context::datatypes();
            file.io().transfer(direction, Scope::collective, checked_size(address), types.file, data,
                               checked_size(size), types.memory, recording.profile(Scope::collective));
        } else if (is_raw) {
            move_raw(file.io(), direction, extent_at(address, checked_size(size)), data,
                     recording.profile(Scope::independent));
        } else {
            file.io().transfer(direction, extent_at(address, checked_size(size)), data);
        }
    });
}

void transfer_vectors(File& file, Direction direction, const Vectors& vectors) {
    const Scope scope = context::scope();
    bool is_metadata = false;
    Abridged types{vectors.types, H5FD_MEM_NOLIST};
    for (std::size_t k = 0; k < vectors.count && !is_metadata; ++k) is_metadata = types.next() != H5FD_MEM_DRAW;
    // All ranks must treat a failure alike, and one with nothing to write cannot tell what the others have.
    const bool writes_together = scope == Scope::collective && direction == Direction::write;
    if (writes_together) is_metadata = file.io().comm().reduce(is_metadata ? 1 : 0, MPI_MAX) != 0;

    moving(file, direction, is_metadata, [&](Recording& recording) {
        // The stream is memory itself, counted from the first buffer.
        const auto address_of = [&](std::size_t k) { return reinterpret_cast<std::intptr_t>(vectors.buffers[k]); };
        adio::Buffer memory{vectors.count > 0 ? vectors.buffers[0] : nullptr};
        const bool must_hold =
            writes_together && !is_metadata && Errand::running(Errand::Kind::storing_chunks) != nullptr;
        adio::Layout::Runs runs;
        adio::Request request;
        file.io().prepare(scope, [&] {
            runs.resize(vectors.count);
            Abridged sizes{vectors.sizes, std::size_t{0}};
            for (std::size_t k = 0; k < vectors.count; ++k)
                runs[k] = {checked_size(vectors.addresses[k]), address_of(k) - address_of(0),
                           checked_size(sizes.next())};
            // The reduction above has waited for every rank's earlier writes.
            if (writes_together && !is_metadata) drop_zeros_past(file.io().size_bound(), runs, memory);
            if (!must_hold) request = {adio::Layout::sorting(std::exchange(runs, {})), memory};
        });
        if (must_hold) return file.io().write_or_hold(runs, memory, recording.profile(scope));
        file.io().transfer(direction, scope, request, is_metadata ? nullptr : recording.profile(scope));
    });
}

void transfer_selections(File& file, Direction direction, const Selections& selections) {
    moving(file, direction, false, [&](Recording& recording) {
        recording.note_bypassed_connector();
        const Scope scope = context::scope();
        std::optional<std::deque<adio::Buffer>> buffers;
        adio::Request request;
        file.io().prepare(scope, [&] {
            const driver::QuietErrors quiet;
            std::vector<adio::Part> parts;
            buffers.emplace();
            Abridged element_sizes{selections.element_sizes, std::size_t{0}};
            Abridged<const void*> data{selections.buffers, nullptr};
            for (std::size_t k = 0; k < selections.count; ++k) {
                const Bytes element_size = checked_size(element_sizes.next());
                const driver::Selection in_file{selections.file_spaces[k]};
                const driver::Selection in_memory{selections.memory_spaces[k]};
                if (in_file.count() != in_memory.count())
                    throw adio::Error{"the memory and file selections differ in their number of elements"};
                const auto layout = in_file.in_file(element_size).shifted({checked_size(selections.addresses[k]), 0});
                // What lies between the elements of one selection is the same dataset's.
                parts.push_back(
                    {layout, &buffers->emplace_back(data.next(), in_memory.in_memory(element_size)), layout.offsets()});
            }
            request = adio::Request{std::move(parts)};
        });
        file.io().transfer(direction, scope, request, recording.profile(scope));
    });
}

}  // namespace spanio::vfd
