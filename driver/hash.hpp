#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace spanio::driver {

/// A quick hash of integers. It only narrows a search: whatever it finds is compared in full.
class Hash {
public:
    void add(std::integral auto... words) {
        constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        ((state_ = (std::rotl(state_, 23) + static_cast<std::uint64_t>(words)) * golden_ratio), ...);
    }
    std::uint64_t value() const { return state_; }

private:
    std::uint64_t state_ = 1;
};

}  // namespace spanio::driver
