#include "driver/transfer.hpp"

#include <array>
#include <bit>

#include "driver/filtered.hpp"
#include "driver/hash.hpp"
#include "driver/holes.hpp"

namespace spanio::driver {
namespace {

using adio::Scope;
using Kind = Dataset::Kind;

/// HDF5's chunk cache serves a read of less than this part of its chunks better than decoding them again does.
constexpr Bytes cached_fraction = 16;

/// What a rank found out, in bits that one reduction combines. Obstacles come first.
constexpr unsigned bit(Obstacle obstacle) { return 1U << static_cast<int>(obstacle); }
constexpr unsigned has_filters = 1U << 30;
constexpr unsigned has_holes = 1U << 29;
constexpr unsigned converts = 1U << 28;
constexpr unsigned has_elements = 1U << 27;
constexpr unsigned allocates_late = 1U << 26;
constexpr unsigned obstacles = allocates_late - 1;

/// HDF5 takes the wrong element of a chunk for one point with an offset.
bool is_one_moved_point(hid_t space) {
    if (space <= H5S_PLIST || H5Sget_select_type(space) != H5S_SEL_POINTS || H5Sget_select_npoints(space) != 1)
        return false;
    std::array<hsize_t, H5S_MAX_RANK> given{};
    std::array<hsize_t, H5S_MAX_RANK> moved{};
    checked(H5Sget_select_elem_pointlist(space, 0, 1, given.data()), "H5Sget_select_elem_pointlist");
    checked(H5Sget_select_bounds(space, moved.data(), moved.data()), "H5Sget_select_bounds");
    return given != moved;
}

bool is_allocated_late(const Dataset& dataset) {
    H5D_alloc_time_t time{};
    checked(H5Pget_alloc_time(dataset.creation_list(), &time), "H5Pget_alloc_time");
    return time == H5D_ALLOC_TIME_LATE;
}

bool names_chunk_optimisation(hid_t transfer_list) {
    H5FD_mpio_chunk_opt_t chosen{};
    checked(H5Pget(transfer_list, "mpio_chunk_opt_hard", &chosen), "getting the chunk optimisation");
    return chosen != H5FD_MPIO_CHUNK_DEFAULT;
}

bool has_transform(hid_t transfer_list) {
    if (transfer_list == H5P_DATASET_XFER_DEFAULT) return false;
    if (H5Pget_data_transform(transfer_list, nullptr, 0) > 0) return true;
    H5Eclear2(H5E_DEFAULT);  // HDF5 counts the lack of one as an error
    return false;
}

class Transfer {
public:
    explicit Transfer(const Call& call) : call_{call} {}

    /// Local. Checks the arguments, finds the storage, and returns what the other ranks must know.
    unsigned map(std::span<const Access> accesses);
    /// With what all ranks found.
    std::optional<Obstacle> run(unsigned findings);

private:
    unsigned judge(const Mapping& mapping) const;
    void place(const Mapping& mapping);
    void require_same_datasets() const;
    void allocate_holes();

    const Call& call_;
    std::vector<Mapping> mappings_;
    std::vector<adio::Part> parts_;
    std::vector<Holes> holes_;  // one for each mapping that has been placed
    adio::Request request_;
};

unsigned Transfer::map(std::span<const Access> accesses) {
    const adio::PhaseTimer timer{call_.profile, &adio::Profile::plan_seconds};
    if (call_.writing() && !call_.file.writable()) throw Error{"the file is open only for reading"};
    unsigned findings = has_transform(call_.transfer_list) ? bit(Obstacle::transform) : 0;

    Selections selections;
    mappings_.reserve(accesses.size());
    for (Access access : accesses) {
        if (access.file_space == H5S_PLIST) {
            // HDF5 does not tell that selection, so a write has to reckon with the whole dataset.
            findings |= bit(Obstacle::selection_in_list);
            if (!call_.writing()) return findings;
            access = {access.id, access.dataset, access.memory_type, H5S_ALL, H5S_ALL, /* never read */ this};
        }
        const Mapping& mapping = mappings_.emplace_back(call_, access, selections);
        findings |= judge(mapping) | (mapping.tiles().empty() ? 0 : has_elements) | (mapping.converts() ? converts : 0);
    }
    // HDF5's chunk cache is not worth leaving the other datasets of a call to it.
    constexpr unsigned for_cache = bit(Obstacle::independent_filtered_write) | bit(Obstacle::little_of_filtered_chunks);
    if ((findings & for_cache) != 0 && (accesses.size() > 1 || is_one_moved_point(accesses.front().file_space)))
        findings &= ~for_cache;
    // HDF5 would make a missing chunk on the writing rank alone, so a write that is left to it is placed too.
    if ((findings & obstacles) != 0 && !call_.writing()) return findings;
    for (const Mapping& mapping : mappings_) {
        if (!mapping.has_buffer() || mapping.dataset().kind() > Kind::chunked) continue;
        place(mapping);
        if (holes_.back().tiles.empty()) continue;
        if (!call_.writing())
            holes_.back().read();
        else
            findings |= mapping.dataset().has_chunks() ? has_holes : bit(Obstacle::no_storage);
    }
    request_ = adio::Request{std::exchange(parts_, {})};
    return findings;
}

unsigned Transfer::judge(const Mapping& mapping) const {
    const Dataset& dataset = mapping.dataset();
    if (!mapping.has_buffer()) return bit(Obstacle::pointers);
    if (dataset.kind() == Kind::compact) return bit(Obstacle::compact);
    if (dataset.kind() == Kind::external) return bit(Obstacle::external);
    if (dataset.lacks_fill_value() && !call_.writing() && dataset.kind() != Kind::chunked)
        return bit(Obstacle::no_fill_value);
    if (dataset.kind() != Kind::filtered) return 0;

    if (call_.scope == Scope::collective) {
        const bool asks_for_hdf5 = mapping.converts() && names_chunk_optimisation(call_.transfer_list);
        const bool is_idle = call_.writing() && mapping.tiles().empty();
        return has_filters | (asks_for_hdf5 ? bit(Obstacle::chosen_chunk_optimisation) : 0) |
               (is_idle && is_allocated_late(dataset) ? allocates_late : 0);
    }
    // HDF5 refuses too, but only after it has waited for all ranks to allocate the storage.
    if (call_.writing() && call_.file.comm().size() > 1)
        throw Error{"a dataset with filters can be written only by a collective call"};
    // HDF5 crashes when it maps elements to chunks on all 32 axes.
    if (mapping.tiles().empty() || dataset.chunk().size() == H5S_MAX_RANK) return has_filters;
    // It can also lose the members of a compound that the other side lacks.
    if (mapping.converts() && H5Tdetect_class(dataset.type(), H5T_COMPOUND) > 0) return has_filters;
    if (call_.writing()) {
        // HDF5 would leave out the fill value in a chunk that it stores unfiltered, or that repeated points seem to
        // cover.
        const auto repeats = [&](const Tile& tile) { return !adio::Request{tile.layout, mapping.buffer()}.disjoint(); };
        const bool is_safe = !dataset.has_unfiltered_edges() && std::ranges::none_of(mapping.tiles(), repeats);
        return has_filters | (is_safe ? bit(Obstacle::independent_filtered_write) : 0);
    }
    Bytes size = 0;
    for (const Tile& tile : mapping.tiles()) size += tile.layout.size();
    const bool little = size * cached_fraction / dataset.chunk_size() < std::ssize(mapping.tiles());
    return has_filters | (little ? bit(Obstacle::little_of_filtered_chunks) : 0);
}

void Transfer::place(const Mapping& mapping) {
    Holes& holes = holes_.emplace_back(Holes{&mapping, {}});
    for (const Tile& tile : mapping.tiles()) {
        adio::Extent storage = mapping.dataset().storage();
        if (mapping.dataset().has_chunks()) storage = mapping.index().find(tile.chunk).value_or(ChunkPlace{}).extent;
        if (storage.empty())
            holes.tiles.push_back(&tile);
        else if (tile.layout.offsets().end > storage.size())
            throw Error{"a chunk is smaller in the file than its shape says"};
        else
            parts_.push_back({tile.layout.shifted({storage.begin, 0}), &mapping.buffer(), storage});
    }
}

std::optional<Obstacle> Transfer::run(unsigned findings) {
    // Even a write of nothing makes HDF5 allocate a dataset whose allocation time is late.
    if ((findings & (allocates_late | converts | has_elements)) == allocates_late)
        findings |= bit(Obstacle::no_elements);
    const bool forwarded = (findings & obstacles) != 0;
    const bool shares_chunks =
        call_.scope == Scope::collective && (findings & has_filters) != 0 && (call_.writing() || !forwarded);
    if ((findings & has_holes) != 0 || shares_chunks) require_same_datasets();
    if (shares_chunks) call_.file.finish_held_writes();
    if ((findings & has_holes) != 0) allocate_holes();

    for (const Mapping& mapping : mappings_) {
        if (mapping.dataset().kind() != Kind::filtered) continue;
        if (!forwarded)
            transfer_filtered(call_, mapping);
        else if (shares_chunks)
            evict_touched_chunks(call_.file.comm(), mapping);
    }
    if (forwarded) return static_cast<Obstacle>(std::countr_zero(findings));
    call_.file.transfer(call_.direction, call_.scope, request_, call_.profile);
    return std::nullopt;
}

/// Ranks may name different datasets in one call only while it needs no agreement on chunks.
void Transfer::require_same_datasets() const {
    if (call_.scope == Scope::independent) return;
    Hash hash;
    for (const Mapping& mapping : mappings_) hash.add(mapping.dataset().tag());
    const std::uint64_t mixed = hash.value();
    std::array<std::int64_t, 2> highest{static_cast<std::int64_t>(mixed), static_cast<std::int64_t>(~mixed)};
    call_.file.comm().reduce(highest, MPI_MAX);
    if (highest[0] != ~highest[1])
        throw Error{"the ranks name different datasets in a call that has to allocate or filter chunks"};
}

void Transfer::allocate_holes() {
    if (call_.scope == Scope::independent && call_.file.comm().size() > 1)
        throw Error{"a chunk to be written does not exist yet, and only a collective write can make it"};
    for (const Holes& holes : holes_)
        if (holes.mapping->dataset().has_chunks()) holes.allocate(call_.file);
    call_.file.prepare(call_.scope, [&] {
        for (const Holes& holes : std::exchange(holes_, {})) place(*holes.mapping);
        request_ = adio::Request{std::exchange(parts_, {})};
    });
}

}  // namespace

std::string_view explain(Obstacle obstacle) {
    constexpr auto texts = std::to_array<std::string_view>({
        "the selection is in the transfer list; pass a file dataspace in place of H5S_PLIST",
        "the transfer list has a data transform; apply it in the program",
        "the type holds references or data of variable length; use a type of fixed size",
        "the dataset is compact, so it is small and lies in its header; nothing to change",
        "the dataset is in external storage; store it in the file",
        "the dataset has no storage yet; nothing to change",
        "the write is independent and the dataset has filters; write it collectively",
        "the independent read wants little of its filtered chunks; read more at a time, or collectively",
        "the call converts and filters, and names one of HDF5's chunk optimisations; leave that setting alone",
        "the fill value is undefined, yet meant to be written; set the fill time to never",
        "no rank selects an element; nothing to change",
    });
    return texts.at(static_cast<std::size_t>(obstacle));
}

std::optional<Obstacle> transfer(const Call& call, adio::FunctionRef<std::span<const Access>()> accesses) {
    Transfer transfer{call};
    if (call.scope == Scope::independent) return transfer.run(transfer.map(accesses()));
    unsigned findings = 0;
    adio::Failure failure;
    failure.attempt([&] { findings = transfer.map(accesses()); });
    return transfer.run(call.file.comm().agree(failure, findings));
}

}  // namespace spanio::driver
