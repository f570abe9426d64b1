// Random selections, with their elements worked out without HDF5.

#pragma once

#include <iosfwd>

#include "tests/hdf5/harness.hpp"
#include "tests/support/pick.hpp"

namespace spanio::test {

template <class Item>
Item one_of(const Pick& pick, std::initializer_list<Item> items) {
    return items.begin()[pick(0, std::ssize(items) - 1)];
}

/// True once in `times`. It shrinks to false.
inline bool once_in(const Pick& pick, Count times) { return pick(1, times) == times; }

struct Selection {
    struct Slab {
        H5S_seloper_t operation;
        Dims start, stride, count, block;
    };
    enum class Kind { all, points, slabs };

    Dims dims;
    Kind kind = Kind::points;
    std::vector<Dims> points{};
    std::vector<Slab> slabs{};
    std::vector<hssize_t> offset = std::vector<hssize_t>(dims.size());

    Id space() const;
    /// In the order of a transfer.
    Indices elements() const;
};

std::ostream& operator<<(std::ostream& out, const Selection& selection);

Selection random_selection(const Pick& pick, const Dims& dims);
/// Of exactly `count` elements, none of them twice.
Selection random_selection_of(const Pick& pick, hsize_t count);
/// The same shape inside a larger space, as in an array with ghost cells.
Selection with_margins(const Pick& pick, Selection selection);

}  // namespace spanio::test
