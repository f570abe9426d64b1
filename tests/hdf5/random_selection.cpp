#include "tests/hdf5/random_selection.hpp"

#include <algorithm>
#include <ostream>

namespace spanio::test {
namespace {

using Kind = Selection::Kind;
using Slab = Selection::Slab;

hsize_t pick_size(const Pick& pick, hsize_t lowest, hsize_t highest) { return pick(Count(lowest), Count(highest)); }

Slab random_slab(const Pick& pick, const Dims& dims, H5S_seloper_t operation) {
    Slab slab{operation, dims, dims, dims, dims};
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        const hsize_t size = dims[axis];
        const bool whole = size == 1 || once_in(pick, 3);
        const hsize_t start = slab.start[axis] = whole ? 0 : pick_size(pick, 0, size / 2);
        const hsize_t longest = once_in(pick, 3) ? size - start : std::min<hsize_t>(3, size - start);
        const hsize_t block = slab.block[axis] = whole ? size : pick_size(pick, 1, longest);
        const hsize_t stride = slab.stride[axis] = whole ? size : block + pick(0, 3);
        const hsize_t most = (size - start - block) / stride + 1;
        slab.count[axis] = most == 1 || !once_in(pick, 3) ? most : pick_size(pick, 1, most);
    }
    return slab;
}

Slab box(const Dims& start, const Dims& block) {
    const Dims ones(start.size(), 1);
    return {H5S_SELECT_OR, start, ones, ones, block};
}

/// The runs along the last axis that make up `indices`, which ascend.
std::vector<Slab> runs_of(const Dims& dims, const Indices& indices) {
    std::vector<Slab> runs;
    for (std::size_t k = 0; k < indices.size(); ++k) {
        if (k > 0 && indices[k] == indices[k - 1] + 1 && indices[k] % dims.back() != 0)
            ++runs.back().block.back();
        else
            runs.push_back(box(coordinates(dims, indices[k]), Dims(dims.size(), 1)));
    }
    return runs;
}

/// Moves the selection's own coordinates, and leaves its offset as it is.
void shift(Selection& selection, const Dims& by) {
    const auto add = [&](Dims& at) { std::ranges::transform(at, by, at.begin(), std::plus{}); };
    std::ranges::for_each(selection.points, add);
    for (Slab& slab : selection.slabs) add(slab.start);
}

Selection without_offset(const Pick& pick, const Dims& dims) {
    Selection selection{dims};
    const hsize_t size = product(dims);
    // HDF5 overruns its memory when it selects points on all 32 axes.
    const Count form = size == 0 ? 0 : pick(dims.size() == H5S_MAX_RANK ? 4 : 0, 9);
    if (form == 1) selection.kind = Kind::all;
    if (form < 2) return selection;

    const Pick bulk = seeded_pick(pick(0, 1 << 20));
    selection.kind = form < 4 ? Kind::points : Kind::slabs;
    if (form < 4) {
        Indices indices(pick_size(pick, 1, std::min<hsize_t>(size, 200)));
        for (hsize_t& index : indices) index = pick_size(bulk, 0, size - 1);
        if (form == 2) std::ranges::sort(indices);
        for (const hsize_t index : indices) selection.points.push_back(coordinates(dims, index));
    } else if (form < 6) {
        const Count run = pick(2, 5) * Count(1 + size / 200);
        bool inside = false;
        selection.slabs = runs_of(dims, indices_where(std::min<hsize_t>(size, 200 * dims.back()),
                                                      [&](hsize_t) { return inside ^= once_in(bulk, run); }));
    } else {
        selection.slabs = {random_slab(pick, dims, H5S_SELECT_OR)};
        for (Count more = form < 8 ? 0 : pick(1, 3); more > 0; --more) {
            const auto operation = one_of(pick, {H5S_SELECT_OR, H5S_SELECT_OR, H5S_SELECT_XOR, H5S_SELECT_NOTB});
            selection.slabs.push_back(random_slab(pick, dims, operation));
        }
    }
    return selection;
}

}  // namespace

Id Selection::space() const {
    if (kind == Kind::all) return space_of(dims);
    Id space = points_of(dims, {});
    Dims list;
    for (const Dims& point : points) list.insert(list.end(), point.begin(), point.end());
    if (!list.empty()) ok(H5Sselect_elements(space, H5S_SELECT_SET, points.size(), list.data()));
    for (const Slab& slab : slabs)
        ok(H5Sselect_hyperslab(space, slab.operation, slab.start.data(), slab.stride.data(), slab.count.data(),
                               slab.block.data()));
    ok(H5Soffset_simple(space, offset.data()));
    return space;
}

Indices Selection::elements() const {
    const auto step = [&](hsize_t index, std::size_t axis, hsize_t at) {
        return index * dims[axis] + at + offset[axis];
    };
    if (kind == Kind::points) {
        Indices indices(points.size());
        for (std::size_t k = 0; k < points.size(); ++k)
            for (std::size_t axis = 0; axis < dims.size(); ++axis) indices[k] = step(indices[k], axis, points[k][axis]);
        return indices;
    }
    std::vector<char> selected(product(dims), kind == Kind::all ? 1 : 0);
    for (const Slab& slab : slabs) {
        Indices indices{0};
        for (std::size_t axis = 0; axis < dims.size(); ++axis) {
            const hsize_t block = slab.block[axis];
            for (const hsize_t outer : std::exchange(indices, {}))
                for (hsize_t k = 0; k < slab.count[axis] * block; ++k)
                    indices.push_back(step(outer, axis, slab.start[axis] + k / block * slab.stride[axis] + k % block));
        }
        for (const hsize_t index : indices)
            selected[index] = slab.operation == H5S_SELECT_OR || (slab.operation == H5S_SELECT_XOR && !selected[index]);
    }
    return indices_where(selected.size(), [&](hsize_t index) { return selected[index] != 0; });
}

std::ostream& operator<<(std::ostream& out, const Selection& selection) {
    using testing::PrintToString;
    out << "in " << PrintToString(selection.dims) << " at " << PrintToString(selection.offset) << ": ";
    if (selection.kind == Kind::all) return out << "all";
    if (selection.kind == Kind::points) return out << "points " << PrintToString(selection.points);
    if (selection.slabs.size() > 4) return out << "runs of " << PrintToString(selection.elements());
    for (const Slab& slab : selection.slabs)
        out << "operation " << slab.operation
            << PrintToString(std::vector{slab.start, slab.stride, slab.count, slab.block});
    return out;
}

Selection random_selection(const Pick& pick, const Dims& dims) {
    if (product(dims) == 0 || !once_in(pick, 4)) return without_offset(pick, dims);
    std::vector<hssize_t> offset;
    Dims room = dims;
    Dims origin;
    for (hsize_t& size : room) {
        offset.push_back(size == 1 ? 0 : pick(-Count(size / 2), Count(size / 2)));
        origin.push_back(std::max<hssize_t>(0, -offset.back()));
        size -= std::abs(offset.back());
    }
    Selection selection = without_offset(pick, room);
    selection.dims = dims;
    if (selection.kind == Kind::all) return selection;
    shift(selection, origin);
    selection.offset = offset;
    return selection;
}

Selection random_selection_of(const Pick& pick, hsize_t count) {
    const Count form = count == 0 ? 0 : pick(0, count > 400 ? 1 : 3);
    if (form == 0) return {{count}, Kind::all};
    if (form == 1) {
        const hsize_t columns = pick(2, 4);
        return {{count, columns}, Kind::slabs, {}, {box({0, pick_size(pick, 0, columns - 1)}, {count, 1})}};
    }
    const hsize_t columns = pick(1, 9);
    Selection selection{{count * pick(2, 4) / 2 / columns + 1, columns}};
    const Pick bulk = seeded_pick(pick(0, 1 << 20));
    Indices indices = indices_where(product(selection.dims), [](hsize_t) { return true; });
    for (hsize_t k = 0; k < count; ++k) std::swap(indices[k], indices[pick_size(bulk, k, indices.size() - 1)]);
    indices.resize(count);
    if (form == 2) {
        for (const hsize_t index : indices) selection.points.push_back(coordinates(selection.dims, index));
    } else {
        std::ranges::sort(indices);
        selection.kind = Kind::slabs;
        selection.slabs = runs_of(selection.dims, indices);
    }
    return selection;
}

Selection with_margins(const Pick& pick, Selection selection) {
    Dims margin(selection.dims.size());
    if (selection.kind == Kind::all && product(selection.dims) > 0)
        selection = {selection.dims, Kind::slabs, {}, {box(margin, selection.dims)}};
    if (selection.kind == Kind::all) return selection;
    for (int times = 0; times < 2; ++times) {
        const hsize_t axis = pick_size(pick, 0, margin.size() - 1);
        ++margin[axis];
        selection.dims[axis] += pick(1, 2);
    }
    shift(selection, margin);
    return selection;
}

}  // namespace spanio::test
