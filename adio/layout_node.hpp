#pragma once

#include "adio/layout.hpp"

namespace spanio::adio {

/// What a subtree looks like from outside, so that walks and planning need not enter it.
struct Summary {
    Extent offsets;
    Extent positions;
    Bytes size = 0;
    Count runs = 0;
    Bytes widest_gap = 0;
    Bytes alignment_bits = 0;
    Bytes memory_use = 0;
    bool ascending = true;
    bool repeats_offsets = false;

    static Summary of(const Layout& layout);
    static Summary of(const Layout::Runs& runs);
    static Summary of(const Layout::Repeat& repeat);
    static Summary of(const Layout::List& items);
};

struct Layout::Node {
    Shape shape;
    Summary summary;
    std::uint64_t identity;
};

}  // namespace spanio::adio
