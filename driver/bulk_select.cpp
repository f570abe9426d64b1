#include "driver/bulk_select.hpp"

#include <string>

#include "driver/selection_reader.hpp"

namespace spanio::driver {
namespace {

struct Entry {
    hsize_t first_index;
    std::size_t box;
};

/// Each box that HDF5 adds to a selection costs a copy of all its spans, and so does each union of two selections.
/// So it gets a few neighbouring boxes at a time, and then ever larger halves.
class Uniter {
public:
    Uniter(const Shape& dims, const Boxes& boxes) : dims_{dims}, boxes_{boxes} {}

    void unite(hid_t space, std::span<const Entry> order, std::size_t depth = 0) {
        constexpr std::size_t few = 16;
        if (order.size() <= few) {
            add(space, H5S_SELECT_SET, order.front().box);
            drop_regular_form(space);
            for (const Entry& entry : order.subspan(1)) add(space, H5S_SELECT_OR, entry.box);
            return;
        }
        if (spares_.size() == depth) spares_.push_back(simple_space(dims_));
        const hid_t spare = spares_[depth].get();
        unite(space, order.first(order.size() / 2), depth + 1);
        unite(spare, order.subspan(order.size() / 2), depth + 1);
        checked(H5Smodify_select(space, H5S_SELECT_OR, spare), "H5Smodify_select");
        checked(H5Sselect_none(spare), "H5Sselect_none");
    }

private:
    void add(hid_t space, H5S_seloper_t how, std::size_t box) const {
        checked(H5Sselect_hyperslab(space, how, boxes_.start(box).data(), nullptr, boxes_.size(box).data(), nullptr),
                "H5Sselect_hyperslab");
    }

    const Shape& dims_;
    const Boxes& boxes_;
    std::vector<Id> spares_;  // one for each depth
};

void select_rows(hid_t space, const RunList& list) {
    const Shape dims = dims_of(space);
    Shape starts;
    Shape sizes;
    for (const Span& run : list.runs) {
        for (Count index = run.start; index < run.end(); index += static_cast<Count>(sizes.back())) {
            append_coordinates(starts, index, list.pitches);
            sizes.resize(starts.size(), 1);
            sizes.back() = std::min<hsize_t>(run.end() - index, dims.back() - starts.back());
        }
    }
    select_union(space, Boxes{dims, starts.size() / dims.size(), starts.data(), sizes.data()});
}

}  // namespace

Boxes::Boxes(const Shape& dims, std::size_t count, const hsize_t* starts, const hsize_t* sizes)
    : rank_{dims.size()}, count_{count}, starts_{starts}, sizes_{sizes} {
    using std::to_string;
    if (count > 0 && (starts == nullptr || sizes == nullptr)) throw Error{"the list of boxes is NULL"};
    for (std::size_t box = 0; box < count; ++box) {
        for (std::size_t axis = 0; axis < rank_; ++axis) {
            const hsize_t from = start(box)[axis];
            const hsize_t length = size(box)[axis];
            if (from > dims[axis] || length > dims[axis] - from)
                throw Error{"box " + to_string(box) + " is out of range: start " + to_string(from) + " and size " +
                            to_string(length) + " on axis " + to_string(axis) + " of length " + to_string(dims[axis])};
        }
    }
}

RunList runs_of(const Shape& dims, const Boxes& boxes) {
    RunList list{.pitches = row_major_pitches(dims), .runs = {}};
    for (std::size_t box = 0; box < boxes.count(); ++box) {
        if (boxes.is_empty(box)) continue;
        const std::span size = boxes.size(box);
        // The box's runs lie along the last axis that it does not fill.
        std::size_t run_axis = dims.size() - 1;
        while (run_axis > 0 && size[run_axis] == dims[run_axis]) --run_axis;
        const auto add = [&](const auto& add_below, std::size_t axis, Count index) -> void {
            const Count pitch = list.pitches[axis];
            const Span along{index + static_cast<Count>(boxes.start(box)[axis]) * pitch,
                             static_cast<Count>(size[axis]) * pitch};
            if (axis == run_axis) return list.add(along);
            for (index = along.start; index < along.end(); index += pitch) add_below(add_below, axis + 1, index);
        };
        add(add, 0, 0);
    }
    return list;
}

RunList runs_of(const Shape& dims, std::size_t count, const hsize_t* indices) {
    using std::to_string;
    if (count > 0 && indices == nullptr) throw Error{"the list of indices is NULL"};
    RunList list{.pitches = row_major_pitches(dims), .runs = {}};
    const hsize_t elements = dims.front() * list.pitches.front();
    list.runs.reserve(count);
    for (std::size_t k = 0; k < count; ++k) {
        if (indices[k] >= elements)
            throw Error{"index " + to_string(indices[k]) + ", at place " + to_string(k) +
                        " of the list, is out of range for " + to_string(elements) + " elements"};
        list.add({static_cast<Count>(indices[k]), 1});
    }
    release_spare(list.runs);
    return list;
}

void select_union(hid_t space, const Boxes& boxes) {
    const Shape dims = dims_of(space);
    std::vector<Entry> order;
    order.reserve(boxes.count());
    for (std::size_t box = 0; box < boxes.count(); ++box) {
        hsize_t first = 0;  // it may wrap around, as the order decides only the speed
        for (std::size_t axis = 0; axis < dims.size(); ++axis) first = first * dims[axis] + boxes.start(box)[axis];
        if (!boxes.is_empty(box)) order.push_back({first, box});
    }
    if (order.empty()) return void(checked(H5Sselect_none(space), "H5Sselect_none"));
    std::ranges::sort(order, {}, &Entry::first_index);
    Uniter{dims, boxes}.unite(space, order);
}

void select_points(hid_t space, const RunList& list) {
    constexpr std::size_t page_words = 4096;
    Shape coordinates;
    const auto flush = [&] {
        const std::size_t points = coordinates.size() / list.pitches.size();
        checked(H5Sselect_elements(space, H5S_SELECT_APPEND, points, coordinates.data()), "H5Sselect_elements");
        coordinates.clear();
    };
    checked(H5Sselect_none(space), "H5Sselect_none");
    for (const Span& run : list.runs) {
        for (Count index = run.start; index < run.end(); ++index) {
            append_coordinates(coordinates, index, list.pitches);
            if (coordinates.size() >= page_words) flush();
        }
    }
    if (!coordinates.empty()) flush();
}

void select_in_order(hid_t space, const RunList& list) {
    constexpr Count points_worth_a_box = 8;
    if (list.ascends() && list.elements() >= points_worth_a_box * std::ssize(list.runs))
        select_rows(space, list);
    else
        select_points(space, list);
}

}  // namespace spanio::driver
