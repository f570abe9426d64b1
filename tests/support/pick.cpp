#include "tests/support/pick.hpp"

#include <rapidcheck.h>

#include <random>

namespace spanio::test {

Count pick_shrinking(Count lowest, Count highest) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(lowest, highest + 1));
}

Pick seeded_pick(unsigned seed) {
    return [random = std::mt19937_64{seed}](Count lowest, Count highest) mutable {
        return std::uniform_int_distribution<Count>{lowest, highest}(random);
    };
}

}  // namespace spanio::test
