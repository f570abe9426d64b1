#pragma once

#include <array>
#include <span>
#include <string_view>

#include "adio/profile.hpp"

namespace spanio::vfd {

using adio::Bytes;
using adio::Count;
using adio::Direction;

/// Text in a fixed space. The start of a longer one gives way to three dots.
class Label {
public:
    Label() = default;
    explicit Label(std::string_view text);

    std::string_view text() const { return {bytes_.data(), size_}; }

private:
    std::array<char, 248> bytes_{};
    std::size_t size_ = 0;
};

/// The sum of some transfers. A collective one is counted by rank 0 alone.
struct Figures {
    /// After the bits of `adio::Route`, for a transfer that was left to HDF5.
    static constexpr int forwarded = 3;

    struct Seconds {
        double all = 0, plan = 0, copy = 0, io = 0, exchange = 0;
    };

    void add_later(const Figures& later);
    /// Ranks work at the same time, so the slowest one's times stand for all.
    void add_other_rank(const Figures& other);

    Count calls = 0;
    Bytes bytes = 0;
    Count runs = 0;
    /// The calls that needed a plan, and those of them that found it ready.
    Count plans = 0;
    Count plans_reused = 0;
    /// One bit for each that applied.
    std::uint64_t routes = 0;
    std::uint64_t notes = 0;
    Seconds seconds;
};

/// All that the report knows of one file. Its size is fixed and it holds no pointer, so a reduction can carry it.
class Ledger {
public:
    struct Row {
        std::uint64_t key = 0;
        Label dataset;
        Direction direction{};
        Figures figures;
    };
    struct Note {
        Count calls = 0;
        Label first_dataset;
    };

    static constexpr std::size_t most_rows = 1024;
    static constexpr int most_notes = 64;

    void add(std::string_view dataset, Direction direction, const Figures& figures) noexcept;
    void add_other_rank(const Ledger& other) noexcept;

    std::span<const Row> rows() const { return {rows_.data(), row_count_}; }
    /// False once a row has had to go, which is always the quickest. Totals and notes still count it.
    bool has_every_row() const { return has_every_row_; }
    const Figures& total(Direction direction) const { return totals_[static_cast<int>(direction)]; }
    const Note& note(int bit) const { return notes_[bit]; }

private:
    void enter(const Row& row, void (Figures::*add)(const Figures&));
    void enter(int bit, const Note& note);

    std::array<Row, most_rows> rows_;
    std::size_t row_count_ = 0;
    bool has_every_row_ = true;
    std::array<Figures, 2> totals_;
    std::array<Note, most_notes> notes_;
};

}  // namespace spanio::vfd
