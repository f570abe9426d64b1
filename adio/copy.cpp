#include "adio/copy.hpp"

namespace spanio::adio {
namespace {

template <Direction direction>
void copy_batch(const Batch& batch, Image spread, Image stream) {
    batch.for_each([=](Run run) {
        if constexpr (direction == Direction::write)
            copy_bytes(spread.at(run.offset), stream.at(run.position), run.length);
        else
            copy_bytes(stream.at(run.position), spread.at(run.offset), run.length);
    });
}

}  // namespace

void copy_runs(Direction direction, const Batch& batch, Image spread, Image stream) {
    if (direction == Direction::write)
        copy_batch<Direction::write>(batch, spread, stream);
    else
        copy_batch<Direction::read>(batch, spread, stream);
}

}  // namespace spanio::adio
