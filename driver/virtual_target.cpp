#include "driver/virtual_target.hpp"

#include <cstring>

#include "driver/element_type.hpp"
#include "driver/run_list.hpp"

namespace spanio::driver {
namespace {

using adio::Batch;
using adio::Layout;
using adio::Run;

/// Visits where the elements of each run of `layout` lie in `memory`, which has `size` bytes for each `unit`.
void for_each_place(const Layout& layout, Bytes unit, const Layout& memory, Bytes size,
                    adio::FunctionRef<void(Run in_layout, Run in_memory)> visit) {
    layout.walk([&](const Batch& batch) {
        batch.for_each([&](Run run) {
            const adio::Extent range{run.position / unit * size, (run.position + run.length) / unit * size};
            memory.walk_positions(range,
                                  [&](const Batch& places) { places.for_each([&](Run place) { visit(run, place); }); });
        });
    });
}

void select_points(hid_t space, std::size_t count, const Shape& coordinates) {
    checked(H5Sselect_elements(space, H5S_SELECT_SET, count, coordinates.data()), "H5Sselect_elements");
}

}  // namespace

void Target::fill(hid_t creation_list, const Layout& layout, Bytes unit) const {
    H5D_fill_value_t status{};
    checked(H5Pfill_value_defined(creation_list, &status), "H5Pfill_value_defined");
    if (status == H5D_FILL_VALUE_UNDEFINED) return;
    const auto get_value = [&](std::byte* to) {
        checked(H5Pget_fill_value(creation_list, type, to), "the fill value");
    };

    // A value with pointers is made anew for each element, as the program frees each.
    const bool is_shared = status == H5D_FILL_VALUE_DEFAULT || is_self_contained(type);
    const Bytes size = size_of(type);
    std::vector<std::byte> values(is_shared ? adio::round_up(4 * adio::kib, size) : 0);
    if (is_shared) get_value(values.data());
    for (Bytes at = size; at < std::ssize(values); at += size) std::memcpy(&values[at], values.data(), size);

    for_each_place(layout, unit, selection.in_memory(size), size, [&](Run, Run place) {
        std::byte* const first = static_cast<std::byte*>(data) + place.offset;
        for (Bytes at = 0; at < place.length; at += is_shared ? std::ssize(values) : size) {
            if (is_shared)
                std::memcpy(first + at, values.data(), std::min(std::ssize(values), place.length - at));
            else
                get_value(first + at);
        }
    });
}

void Target::read_through_hdf5(hid_t dataset, const Shape& dims, const Layout& elements, hid_t transfer_list) const {
    // A scalar takes no list of points.
    const std::size_t most_points = dims.empty() ? 1 : 65536;
    const Layout memory = selection.in_memory(1);
    const Id file_space = simple_space(dims);
    const Id memory_space = simple_space({static_cast<hsize_t>(memory.offsets().end)});
    const Id alone = independent_copy(transfer_list);
    const std::vector<Count> pitches = row_major_pitches(dims);
    Shape in_file;
    Shape in_memory;
    const auto read_points = [&] {
        if (in_memory.empty()) return;
        if (!dims.empty()) select_points(file_space.get(), in_memory.size(), in_file);
        select_points(memory_space.get(), in_memory.size(), in_memory);
        checked(H5Dread(dataset, type, memory_space.get(), file_space.get(), alone.get(), data), "H5Dread");
        in_file.clear();
        in_memory.clear();
    };
    for_each_place(elements, 1, memory, 1, [&](Run run, Run place) {
        for (Count k = 0; k < place.length; ++k) {
            append_coordinates(in_file, run.offset + place.position - run.position + k, pitches);
            in_memory.push_back(place.offset + k);
            if (in_memory.size() == most_points) read_points();
        }
    });
    read_points();
}

}  // namespace spanio::driver
