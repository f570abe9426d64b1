#pragma once

#include <span>

#include "driver/run_list.hpp"

namespace spanio::driver {

/// Boxes in an array, as a caller lists them. It borrows the lists.
class Boxes {
public:
    /// `starts` and `sizes` hold `count` rows of one number an axis. Throws if a box leaves the array.
    Boxes(const Shape& dims, std::size_t count, const hsize_t* starts, const hsize_t* sizes);

    std::size_t count() const { return count_; }
    std::span<const hsize_t> start(std::size_t box) const { return {starts_ + box * rank_, rank_}; }
    std::span<const hsize_t> size(std::size_t box) const { return {sizes_ + box * rank_, rank_}; }
    bool is_empty(std::size_t box) const { return std::ranges::count(size(box), 0) > 0; }

private:
    std::size_t rank_;
    std::size_t count_;
    const hsize_t* starts_;
    const hsize_t* sizes_;
};

/// Box after box, each in row-major order.
RunList runs_of(const Shape& dims, const Boxes& boxes);
/// Throws if an index leaves the array.
RunList runs_of(const Shape& dims, std::size_t count, const hsize_t* indices);

/// Selects the union of `boxes` as a hyperslab, in near-linear time.
void select_union(hid_t space, const Boxes& boxes);
void select_points(hid_t space, const RunList& list);
/// Selects the elements of `list` in its order: as a hyperslab where that is the same and smaller, or else as points.
void select_in_order(hid_t space, const RunList& list);

}  // namespace spanio::driver
