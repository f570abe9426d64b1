#include "vfd/dataset_io.hpp"

#include <forward_list>

#include "driver/resize.hpp"
#include "driver/stand_in.hpp"
#include "driver/transfer.hpp"
#include "driver/virtual_read.hpp"
#include "vfd/context.hpp"
#include "vfd/errand.hpp"
#include "vfd/guard.hpp"
#include "vfd/native.hpp"
#include "vfd/outcome.hpp"
#include "vfd/report.hpp"
#include "vfd/virtual_files.hpp"

namespace spanio::vfd {
namespace {

using adio::Scope;
using driver::checked;

/// Spanio is making HDF5 calls of its own, and those are for the native connector.
bool inside_transfer = false;

std::unordered_map<void*, driver::Dataset>& descriptions() {
    // Never destroyed: HDF5 closes the datasets that a program left open in an exit handler of its own.
    static auto* const known = new std::unordered_map<void*, driver::Dataset>;
    return *known;
}

const driver::Dataset& describe(void* dataset, hid_t id) {
    return descriptions().try_emplace(dataset, id).first->second;
}

driver::VirtualDataset* as_virtual(void* dataset) {
    const auto known = descriptions().find(dataset);
    return known != descriptions().end() ? known->second.as_virtual() : nullptr;
}

Scope scope_of(hid_t transfer_list) {
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;
    if (transfer_list != H5P_DATASET_XFER_DEFAULT) checked(H5Pget_dxpl_mpio(transfer_list, &mode), "H5Pget_dxpl_mpio");
    return mode == H5FD_MPIO_COLLECTIVE ? Scope::collective : Scope::independent;
}

/// All of the dataset's storage is known, so HDF5 need not be asked.
bool is_placed(void* dataset) {
    const auto known = descriptions().find(dataset);
    return known != descriptions().end() && !known->second.storage().empty();
}

void forget_last_chunks(const DatasetCall& call) noexcept {
    for (void* dataset : std::span{call.datasets, call.count}) {
        const auto known = descriptions().find(dataset);
        if (known != descriptions().end() && known->second.kind() == driver::Dataset::Kind::filtered)
            context::forget_last_chunk(dataset);
    }
}

std::optional<driver::Obstacle> try_transfer(File& file, const DatasetCall& call, Recording& recording) {
    const driver::QuietErrors quiet;
    std::forward_list<BorrowedDataset> borrowed;
    std::vector<driver::Access> accesses;
    const Scope scope = scope_of(call.transfer_list);
    const driver::Call common{file.io(), call.direction, scope, call.transfer_list, recording.profile(scope)};
    const auto list_accesses = [&] {
        for (std::size_t k = 0; k < call.count; ++k) {
            if (k > 0 && file_of_dataset(call.datasets[k]) != &file)
                throw adio::Error{"the datasets are in different files"};
            const bool needs_id =
                file.report() != nullptr || call.file_spaces[k] <= H5S_PLIST || !is_placed(call.datasets[k]);
            const hid_t id = needs_id ? borrowed.emplace_front(call.datasets[k]).id() : H5I_INVALID_HID;
            if (k == 0) recording.name(call.datasets[k], id, call.count - 1);
            accesses.push_back({id, &describe(call.datasets[k], id), call.memory_types[k], call.memory_spaces[k],
                                call.file_spaces[k], call.buffers[k]});
            if (accesses.back().dataset->as_virtual() == nullptr) continue;
            driver::transfer_virtual(common, accesses.back(), source_files());
            accesses.pop_back();
        }
        return std::span<const driver::Access>{accesses};
    };
    const auto obstacle = driver::transfer(common, list_accesses);
    if (obstacle && !accesses.empty()) return obstacle;
    ++transfer_count;
    record_outcome(common, accesses);
    return std::nullopt;
}

herr_t forward(const DatasetCall& call) noexcept {
    forget_outcome();
    if (!inside_transfer) driver::StandIn::spell_out();
    std::optional<context::IndependentMetadataReads> alone;
    if (call.count > 0 && file_of_dataset(call.datasets[0]) != nullptr) alone.emplace(call.datasets[0]);
    const H5VL_dataset_class_t& datasets = native().dataset_cls;
    if (call.direction == adio::Direction::read)
        return datasets.read(call.count, call.datasets, call.memory_types, call.memory_spaces, call.file_spaces,
                             call.transfer_list, const_cast<void**>(call.buffers), nullptr);
    forget_last_chunks(call);
    const Errand errand{Errand::Kind::storing_chunks};
    return datasets.write(call.count, call.datasets, call.memory_types, call.memory_spaces, call.file_spaces,
                          call.transfer_list, call.buffers, nullptr);
}

/// Leaves out the virtual datasets, which spanio has read.
herr_t forward_rest(const DatasetCall& call) noexcept {
    if (std::none_of(call.datasets, call.datasets + call.count, as_virtual)) return forward(call);
    for (std::size_t k = 0; k < call.count; ++k) {
        const DatasetCall one{call.direction,         1,
                              &call.datasets[k],      &call.memory_types[k],
                              &call.memory_spaces[k], &call.file_spaces[k],
                              call.transfer_list,     &call.buffers[k]};
        if (as_virtual(call.datasets[k]) == nullptr && forward(one) < 0) return -1;
    }
    return 0;
}

/// HDF5 may turn a collective call into independent ones, so it is for spanio to see that the ranks fail together.
void forward_checked(File& file, const DatasetCall& call, driver::Obstacle obstacle) {
    const auto run = [&] { checked(forward_rest(call), "HDF5"); };
    if (scope_of(call.transfer_list) == Scope::independent) return run();
    // HDF5's collective read can leave out the chunks that do not exist, and spanio cannot tell if this one has any.
    const bool apart = obstacle == driver::Obstacle::selection_in_list && call.direction == adio::Direction::read;
    if (apart) H5Pset_dxpl_mpio(call.transfer_list, H5FD_MPIO_INDEPENDENT);
    adio::Failure failure;
    failure.attempt(run);
    if (apart) {
        const KeptErrors cause;
        H5Pset_dxpl_mpio(call.transfer_list, H5FD_MPIO_COLLECTIVE);
    }
    file.io().comm().agree(failure);
    if (call.direction == adio::Direction::write) file.io().finish_held_writes();
}

}  // namespace

herr_t transfer_datasets(const DatasetCall& call) noexcept {
    File* file = inside_transfer || call.count == 0 ? nullptr : file_of_dataset(call.datasets[0]);
    if (file == nullptr) return forward(call);
    std::optional<driver::Obstacle> obstacle;
    Recording recording{*file, call.direction};
    const auto attempt = [&](auto step) {
        const bool writing = call.direction == adio::Direction::write;
        return guarded([&] { file->doing(writing ? "writing a dataset of" : "reading a dataset of", step); });
    };
    inside_transfer = true;
    herr_t status = attempt([&] { obstacle = try_transfer(*file, call, recording); });
    inside_transfer = false;
    if (call.direction == adio::Direction::write) forget_last_chunks(call);
    if (obstacle) {
        recording.forward(*obstacle);
        status = attempt([&] { forward_checked(*file, call, *obstacle); });
    }
    if (status >= 0) recording.finish();
    return status;
}

herr_t resize_dataset(void* dataset, const hsize_t* dims, adio::FunctionRef<herr_t()> set_extent) noexcept {
    File* file = file_of_dataset(dataset);
    if (file == nullptr || !file->io().writable()) return set_extent();
    bool is_plain = true;
    const auto resize = [&] {
        const driver::QuietErrors quiet;
        const BorrowedDataset borrowed{dataset};
        const driver::Dataset& description = describe(dataset, borrowed.id());
        if (!description.has_chunks()) return;
        const driver::EdgeChunks edges{borrowed.id(), description, dims};
        if (edges.empty()) return;
        is_plain = false;
        file->io().finish_held_writes();
        file->io().prepare(Scope::collective, [&] { edges.evict(); });
        const Errand errand{Errand::Kind::trimming_chunks};
        checked(set_extent(), "HDF5");
        edges.evict();
        file->io().finish_held_writes();
    };
    const herr_t status = guarded([&] { file->doing("resizing a dataset of", resize); });
    return status >= 0 && is_plain ? set_extent() : status;
}

herr_t if_virtual(void* dataset, adio::FunctionRef<void(driver::VirtualDataset&, hid_t id)> step) noexcept {
    driver::VirtualDataset* found = inside_transfer ? nullptr : as_virtual(dataset);
    if (found == nullptr) return 0;
    File* file = file_of_dataset(dataset);
    inside_transfer = true;
    const herr_t status = guarded([&] {
        const driver::QuietErrors quiet;
        file->doing("describing a virtual dataset of", [&] { step(*found, BorrowedDataset{dataset}.id()); });
    });
    inside_transfer = false;
    return status;
}

void note_open_dataset(void* dataset) noexcept {
    File* file = file_of_dataset(dataset);
    if (file == nullptr) return;
    const driver::QuietErrors quiet;
    // The dataset may be opened only for its attributes. A transfer meets the same failure again, and reports it.
    adio::Failure{}.attempt([&] {
        const BorrowedDataset borrowed{dataset};
        if (file->report() != nullptr) Report::learn_name(dataset, borrowed.id());
        const driver::Dataset& description = describe(dataset, borrowed.id());
        // A lookup opens the chunk index. Later, a collective call could find it open on some ranks only.
        if (description.has_chunks() && context::IndependentMetadataReads{dataset}.were_collective())
            driver::ChunkIndex{borrowed.id(), description.chunk(), description.chunk()}.find(0);
    });
}

void forget_dataset(void* dataset) noexcept {
    forget_outcome();
    if (as_virtual(dataset) != nullptr) close_source_files();
    descriptions().erase(dataset);
    Report::forget_name(dataset);
}

}  // namespace spanio::vfd
