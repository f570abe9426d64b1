#include "vfd/outcome.hpp"

#include <array>

#include "driver/element_type.hpp"

namespace spanio::vfd {
namespace {

using driver::Access;
using driver::checked;
using Accesses = std::span<const Access>;

constexpr std::size_t default_conversion_buffer = adio::mib;

struct Outcome {
    hid_t transfer_list = H5I_INVALID_HID;
    std::array<std::uint32_t, 4> values{};

    bool operator==(const Outcome&) const = default;
};
Outcome recorded;

bool is_filtered(const Access& access) { return access.dataset->kind() == driver::Dataset::Kind::filtered; }
bool converts(const Access& access) { return H5Tequal(access.memory_type, access.dataset->type()) <= 0; }

driver::Id file_space_of(const Access& access) {
    return {access.file_space == H5S_ALL ? H5Dget_space(access.id) : H5Scopy(access.file_space), "the file dataspace"};
}

bool has_null_space(const Access& access) {
    return !access.dataset->has_chunks() && access.dataset->storage().empty() &&
           H5Sget_simple_extent_type(file_space_of(access).get()) == H5S_NULL;
}

/// A buffer that the program chose is too small for a write, which HDF5 would not convert in place.
bool overflows_conversion_buffer(const driver::Call& call, Accesses accesses) {
    if (!call.writing() || std::ranges::none_of(accesses, converts)) return false;
    const std::size_t room = H5Pget_buffer(call.transfer_list, nullptr, nullptr);
    if (room == default_conversion_buffer) return false;
    bool in_place = false;
    checked(H5Pget_modify_write_buf(call.transfer_list, &in_place), "H5Pget_modify_write_buf");
    adio::Bytes size = 0;
    for (const Access& access : accesses) {
        if (in_place || !converts(access)) continue;
        size += H5Sget_select_npoints(file_space_of(access).get()) *
                std::max(access.dataset->element_size(), driver::size_of(access.memory_type));
    }
    return std::cmp_greater(size, room);
}

/// The causes that lie in the settings of the transfer list.
std::uint32_t settings_against_selection_io(const driver::Call& call, Accesses accesses) {
    H5D_selection_io_mode_t mode{};
    checked(H5Pget_selection_io(call.transfer_list, &mode), "H5Pget_selection_io");
    if (mode == H5D_SELECTION_IO_MODE_OFF) return H5D_SEL_IO_DISABLE_BY_API;
    return overflows_conversion_buffer(call, accesses) ? H5D_SEL_IO_TCONV_BUF_TOO_SMALL : 0;
}

}  // namespace

void record_outcome(const driver::Call& call, Accesses accesses) {
    if (call.transfer_list == H5P_DATASET_XFER_DEFAULT) return;
    std::uint32_t no_selection = settings_against_selection_io(call, accesses);
    std::uint32_t no_collective = call.scope == adio::Scope::independent ? H5D_MPIO_SET_INDEPENDENT : 0;
    if (no_selection != 0 && std::ranges::any_of(accesses, converts))
        no_collective |= H5D_MPIO_DATATYPE_CONVERSION | H5D_MPIO_NO_SELECTION_IO;
    if (std::ranges::any_of(accesses, has_null_space)) no_collective |= H5D_MPIO_NOT_SIMPLE_OR_SCALAR_DATASPACES;
    if (no_selection == 0 && std::ranges::any_of(accesses, is_filtered)) no_selection = H5D_SEL_IO_DATASET_FILTER;

    const bool collective = no_collective == 0;
    std::uint32_t io_mode = H5D_MPIO_NO_COLLECTIVE;
    std::uint32_t driver_calls = 0;
    for (const Access& access : accesses) {
        if (collective)
            io_mode |= access.dataset->has_chunks() ? H5D_MPIO_CHUNK_COLLECTIVE : H5D_MPIO_CONTIGUOUS_COLLECTIVE;
        if (!collective && (no_selection & ~H5D_SEL_IO_DATASET_FILTER) != 0 &&
            H5Sget_select_npoints(file_space_of(access).get()) == 0)
            continue;
        if (!is_filtered(access))
            driver_calls |= no_selection == 0 ? H5D_SELECTION_IO : H5D_SCALAR_IO;
        else if (call.found_filtered_chunk)
            driver_calls |= collective ? H5D_VECTOR_IO : H5D_SCALAR_IO;
    }
    const Outcome outcome{call.transfer_list, {io_mode, no_collective, no_selection, driver_calls}};
    if (std::exchange(recorded, outcome) == outcome) return;
    const auto set = [&](const char* name, std::uint32_t value) {
        checked(H5Pset(call.transfer_list, name, &value), name);
    };
    set("actual_io_mode", io_mode);
    const bool is_linked = collective && (no_selection == 0 || (io_mode & H5D_MPIO_CHUNK_COLLECTIVE) != 0);
    set("actual_chunk_opt_mode", is_linked ? H5D_MPIO_LINK_CHUNK : H5D_MPIO_NO_CHUNK_OPTIMIZATION);
    set("local_no_collective_cause", no_collective);
    set("global_no_collective_cause", no_collective);
    set("no_selection_io_cause", no_selection);
    set("actual_selection_io_mode", driver_calls);
}

void forget_outcome() noexcept { recorded = {}; }

}  // namespace spanio::vfd
