#include "driver/selection_stream.hpp"

namespace spanio::driver {
namespace {

constexpr Count sampled = 32;
constexpr Count buffer_words = Count{1} << 20;
constexpr Count first_page_words = 4096;
/// Among more than these, blocks of a great many rows may follow a first page of flat ones.
constexpr Count few_elements = Count{1} << 24;

/// Kept for good, as fresh memory costs more than HDF5's query. Only the part that has been used is resident.
hsize_t* block_buffer() {
    static auto* const buffer = new hsize_t[buffer_words];
    return buffer;
}

}  // namespace

RunStream::RunStream(hid_t space, Count elements, Count origin) : space_{space}, elements_{elements}, origin_{origin} {
    rewind();
}

void RunStream::rewind() {
    next_ = 0;
    if (!is_spent_) return;
    iterator_ = Id{H5Ssel_iter_create(space_, 1, H5S_SEL_ITER_SHARE_WITH_DATASPACE), "H5Ssel_iter_create"};
    unread_ = elements_;
    fill();
    is_spent_ = false;
}

void RunStream::sample(Hash& hash) const {
    for (std::size_t k = 0; k < std::min<std::size_t>(filled_, sampled); ++k) hash.add(at(k).start, at(k).length);
}

void RunStream::fill() {
    std::size_t elements = 0;
    checked(
        H5Ssel_iter_get_seq_list(iterator_.get(), page, unread_, &filled_, &elements, starts_.data(), lengths_.data()),
        "H5Ssel_iter_get_seq_list");
    if (filled_ == 0) throw Error{"the selection has fewer elements than HDF5 counts"};
    unread_ -= static_cast<Count>(elements);
    next_ = 0;
    is_spent_ = true;
}

BlockStream::BlockStream(hid_t space, std::size_t rank, Count elements)
    : space_{space}, rank_{rank}, buffer_{block_buffer()} {
    // Counting the blocks takes a walk of its own. A short list, which shows its end by its volume, is spared that.
    const auto block_words = static_cast<Count>(2 * rank);
    if (rank == 1 || read({0, std::min(elements, first_page_words / block_words)}) < 0) return;
    Count rows = 0;
    for (; elements > 0 && blocks_ < page_.length; ++blocks_) {
        const Block block = at(blocks_);
        Count block_rows = 1;
        for (std::size_t axis = 0; axis + 1 < rank; ++axis) block_rows *= block[axis].length;
        rows += block_rows;
        elements -= block_rows * block[rank - 1].length;
    }
    pays_ = elements == 0;
    if (pays_) return;

    // Each page is walked to from the head of the list, while the iterator takes one step for each row of a block.
    const Count steps_by_rows = rows / blocks_;
    if (steps_by_rows < 2 && elements < few_elements) return;
    blocks_ = checked(H5Sget_select_hyper_nblocks(space), "H5Sget_select_hyper_nblocks");
    pays_ = adio::divide_up(blocks_, buffer_words / block_words) / 2 < steps_by_rows;
}

void BlockStream::rewind() {
    next_ = 0;
    if (page_.start > 0) fill(0);
}

void BlockStream::sample(Hash& hash) const {
    for (Count k = 0; k < std::min(blocks_, sampled); ++k)
        for (std::size_t axis = 0; axis < rank_; ++axis)
            hash.add(at(k)[axis].start - at(0)[axis].start, at(k)[axis].length);
}

herr_t BlockStream::read(Span page) {
    page_ = page;
    return H5Sget_select_hyper_blocklist(space_, page.start, page.length, buffer_);
}

void BlockStream::fill(Count first) {
    const Count room = buffer_words / static_cast<Count>(2 * rank_);
    checked(read({first, std::min(blocks_ - first, room)}), "H5Sget_select_hyper_blocklist");
}

}  // namespace spanio::driver
