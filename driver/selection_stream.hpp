#pragma once

#include <array>

#include "driver/hash.hpp"
#include "driver/tiling.hpp"

namespace spanio::driver {

/// The runs of a selection in HDF5's order, as row-major indices less `origin`. It pages them through a small buffer.
class RunStream {
public:
    RunStream(hid_t space, Count elements, Count origin);

    void rewind();
    /// Adds the first few runs.
    void sample(Hash& hash) const;

    bool done() const { return next_ == filled_ && unread_ == 0; }
    /// A run may come in several parts.
    Span next() {
        if (next_ == filled_) fill();
        const Span run = at(next_);
        ++next_;
        return run;
    }

    /// Passes over the elements of `expected`, if they come next.
    bool skip(Span expected) {
        while (!done()) {
            if (next_ == filled_) fill();
            const Span run = at(next_);
            if (run.start != expected.start) return false;
            if (run.length > expected.length) {
                starts_[next_] += expected.length;
                lengths_[next_] -= expected.length;
                return is_spent_ = true;
            }
            ++next_;
            if (run.length == expected.length) return true;
            expected = {run.end(), expected.length - run.length};
        }
        return false;
    }

private:
    static constexpr std::size_t page = 512;

    Span at(std::size_t k) const { return {static_cast<Count>(starts_[k]) - origin_, static_cast<Count>(lengths_[k])}; }
    void fill();

    hid_t space_;
    Count elements_;
    Count origin_;
    Id iterator_;
    Count unread_ = 0;
    bool is_spent_ = true;  // the buffer no longer holds the first page
    std::size_t next_ = 0;
    std::size_t filled_ = 0;
    std::array<hsize_t, page> starts_;  // not cleared, which would double a small selection's cost
    std::array<std::size_t, page> lengths_;
};

/// The blocks of an irregular hyperslab in row-major order, without the selection's offset. Streams share one buffer,
/// so only one may exist at a time.
class BlockStream {
public:
    /// The low corner, then the high one.
    class Block {
    public:
        Block(const hsize_t* corners, std::size_t rank) : corners_{corners}, rank_{rank} {}
        Span operator[](std::size_t axis) const {
            return {static_cast<Count>(corners_[axis]),
                    static_cast<Count>(corners_[rank_ + axis] - corners_[axis] + 1)};
        }

    private:
        const hsize_t* corners_;
        std::size_t rank_;
    };

    BlockStream(hid_t space, std::size_t rank, Count elements);

    /// Whether blocks are cheaper to get than runs. If not, the stream must not be used.
    bool pays() const { return pays_; }
    Count size() const { return blocks_; }

    void rewind();
    /// Adds the first few blocks, as seen from the first.
    void sample(Hash& hash) const;

    bool done() const { return next_ == blocks_; }
    /// Valid until the next call.
    Block next() {
        if (next_ == page_.end()) fill(next_);
        return at(next_++ - page_.start);
    }

private:
    Block at(Count k) const { return {buffer_ + k * 2 * static_cast<Count>(rank_), rank_}; }
    herr_t read(Span page);
    void fill(Count first);

    hid_t space_;
    std::size_t rank_;
    hsize_t* buffer_;
    Count blocks_ = 0;
    Span page_;
    Count next_ = 0;
    bool pays_ = false;
};

}  // namespace spanio::driver
