#include "vfd/dataset_io.hpp"

#include <forward_list>

#include "driver/stand_in.hpp"
#include "driver/transfer.hpp"
#include "vfd/guard.hpp"
#include "vfd/native.hpp"
#include "vfd/report.hpp"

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

const driver::Dataset& describe(void* dataset, const BorrowedDataset& borrowed) {
    return descriptions().try_emplace(dataset, borrowed.id()).first->second;
}

Scope scope_of(hid_t transfer_list) {
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;
    if (transfer_list != H5P_DATASET_XFER_DEFAULT) checked(H5Pget_dxpl_mpio(transfer_list, &mode), "H5Pget_dxpl_mpio");
    return mode == H5FD_MPIO_COLLECTIVE ? Scope::collective : Scope::independent;
}

/// Leaves in the transfer list what HDF5 tells a program about a transfer that it has made with selection I/O.
void record_outcome(hid_t transfer_list, Scope scope, std::span<const driver::Access> accesses) {
    if (transfer_list == H5P_DATASET_XFER_DEFAULT) return;
    const auto set = [&](const char* name, std::uint32_t value) { checked(H5Pset(transfer_list, name, &value), name); };
    const bool collective = scope == Scope::collective;
    std::uint32_t mode = H5D_MPIO_NO_COLLECTIVE;
    for (const driver::Access& access : accesses)
        if (collective)
            mode |= access.dataset->has_chunks() ? H5D_MPIO_CHUNK_COLLECTIVE : H5D_MPIO_CONTIGUOUS_COLLECTIVE;
    set("actual_io_mode", mode);
    set("actual_chunk_opt_mode", collective ? H5D_MPIO_LINK_CHUNK : H5D_MPIO_NO_CHUNK_OPTIMIZATION);
    set("local_no_collective_cause", collective ? H5D_MPIO_COLLECTIVE : H5D_MPIO_SET_INDEPENDENT);
    set("global_no_collective_cause", collective ? H5D_MPIO_COLLECTIVE : H5D_MPIO_SET_INDEPENDENT);
    set("no_selection_io_cause", 0);
    set("actual_selection_io_mode", H5D_SELECTION_IO);
}

std::optional<driver::Obstacle> try_transfer(File& file, const DatasetCall& call, Recording& recording) {
    const driver::QuietErrors quiet;
    std::forward_list<BorrowedDataset> borrowed;
    std::vector<driver::Access> accesses;
    const auto list_accesses = [&] {
        for (std::size_t k = 0; k < call.count; ++k) {
            if (k > 0 && file_of_dataset(call.datasets[k]) != &file)
                throw adio::Error{"the datasets are in different files"};
            const BorrowedDataset& dataset = borrowed.emplace_front(call.datasets[k]);
            if (k == 0) recording.name(call.datasets[k], dataset.id(), call.count - 1);
            accesses.push_back({dataset.id(), &describe(call.datasets[k], dataset), call.memory_types[k],
                                call.memory_spaces[k], call.file_spaces[k], call.buffers[k]});
        }
        return std::span<const driver::Access>{accesses};
    };
    const Scope scope = scope_of(call.transfer_list);
    const auto obstacle = driver::transfer(
        {file.io(), call.direction, scope, call.transfer_list, recording.profile(scope)}, list_accesses);
    if (obstacle) return obstacle;
    ++transfer_count;
    record_outcome(call.transfer_list, scope, accesses);
    return std::nullopt;
}

herr_t forward(const DatasetCall& call) noexcept {
    if (!inside_transfer) driver::StandIn::spell_out();
    const H5VL_dataset_class_t& datasets = native().dataset_cls;
    if (call.direction == adio::Direction::write)
        return datasets.write(call.count, call.datasets, call.memory_types, call.memory_spaces, call.file_spaces,
                              call.transfer_list, call.buffers, nullptr);
    return datasets.read(call.count, call.datasets, call.memory_types, call.memory_spaces, call.file_spaces,
                         call.transfer_list, const_cast<void**>(call.buffers), nullptr);
}

}  // namespace

herr_t transfer_datasets(const DatasetCall& call) noexcept {
    File* file = inside_transfer || call.count == 0 ? nullptr : file_of_dataset(call.datasets[0]);
    if (file == nullptr) return forward(call);
    std::optional<driver::Obstacle> obstacle;
    Recording recording{*file, call.direction};
    inside_transfer = true;
    herr_t status = guarded([&] {
        file->doing(call.direction == adio::Direction::write ? "writing a dataset of" : "reading a dataset of",
                    [&] { obstacle = try_transfer(*file, call, recording); });
    });
    inside_transfer = false;
    if (obstacle) {
        recording.forward(*obstacle);
        status = forward(call);
    }
    if (status >= 0) recording.finish();
    return status;
}

void note_open_dataset(void* dataset) noexcept {
    File* file = file_of_dataset(dataset);
    if (file == nullptr || !file->reads_metadata_together()) return;
    const driver::QuietErrors quiet;
    // The dataset may be opened only for its attributes. A transfer meets the same failure again, and reports it.
    adio::Failure{}.attempt([&] {
        const BorrowedDataset borrowed{dataset};
        if (file->report() != nullptr) Report::learn_name(dataset, borrowed.id());
        describe(dataset, borrowed);
    });
}

void forget_dataset(void* dataset) noexcept {
    descriptions().erase(dataset);
    Report::forget_name(dataset);
}

}  // namespace spanio::vfd
