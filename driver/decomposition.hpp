#pragma once

#include <optional>

#include "adio/comm.hpp"
#include "driver/pattern.hpp"

namespace spanio::driver {

/// One rank's elements of an array, in the order of its memory. It holds no HDF5 or MPI object.
class Decomposition {
public:
    /// Collective, to find elements that are listed twice.
    Decomposition(const adio::Comm& comm, Shape dims, RunList elements);

    Count count() const { return count_; }
    const Shape& dims() const { return pattern_->size(); }

    /// The elements in a dataset of `extent`, or in one `record` along its first axis.
    /// Throws if the shapes differ, or for a write of elements that are listed twice.
    Selection select(Direction direction, const Shape& extent, std::optional<hsize_t> record) const;

private:
    Count count_ = 0;
    std::optional<Count> overlap_;
    std::shared_ptr<Pattern> pattern_;
};

/// Collective. The lowest index that is in two runs, of one rank or of two.
std::optional<Count> first_overlap(const adio::Comm& comm, std::span<const Span> runs);

}  // namespace spanio::driver
