#include "driver/decomposition.hpp"

#include <string>

namespace spanio::driver {
namespace {

std::string text_of(const Shape& shape) {
    std::string text;
    for (const hsize_t length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
    return "[" + text + "]";
}

}  // namespace

Decomposition::Decomposition(const adio::Comm& comm, Shape dims, RunList elements)
    : overlap_{first_overlap(comm, elements.runs)} {
    comm.all_or_none([&] {
        count_ = elements.elements();
        pattern_ = std::make_shared<Pattern>(std::move(elements), std::move(dims));
    });
}

Selection Decomposition::select(Direction direction, const Shape& extent, std::optional<hsize_t> record) const {
    const std::size_t leading = record ? 1 : 0;
    if (extent.size() != leading + dims().size() || !std::ranges::equal(std::span{extent}.subspan(leading), dims()))
        throw Error{"the dataset has the shape " + text_of(extent) + ", but the decomposition is of " +
                    (record ? "records of " : "") + text_of(dims())};
    if (record && *record >= extent.front())
        throw Error{"record " + std::to_string(*record) + " is out of range for a dataset of shape " + text_of(extent)};
    if (direction == Direction::write && overlap_) {
        Shape element;
        append_coordinates(element, *overlap_, row_major_pitches(dims()));
        throw Error{"the decomposition overlaps itself, so it cannot be written: element " + text_of(element) +
                    " is listed twice, by one rank or by two"};
    }
    Shape origin(extent.size());
    origin.front() = record.value_or(0);
    return {extent, count_, pattern_, std::move(origin)};
}

}  // namespace spanio::driver
