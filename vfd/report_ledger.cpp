#include "vfd/report_ledger.hpp"

#include <bit>
#include <functional>

namespace spanio::vfd {
namespace {

void add_amounts(Figures& sum, const Figures& other) {
    for (const auto amount :
         {&Figures::calls, &Figures::bytes, &Figures::runs, &Figures::plans, &Figures::plans_reused})
        sum.*amount += other.*amount;
    sum.routes |= other.routes;
    sum.notes |= other.notes;
}

}  // namespace

Label::Label(std::string_view text) : size_{std::min(text.size(), bytes_.size())} {
    text.substr(text.size() - size_).copy(bytes_.data(), size_);
    if (size_ < text.size()) std::fill_n(bytes_.begin(), 3, '.');
}

void Figures::add_later(const Figures& later) {
    add_amounts(*this, later);
    for (const auto phase : {&Seconds::all, &Seconds::plan, &Seconds::copy, &Seconds::io, &Seconds::exchange})
        seconds.*phase += later.seconds.*phase;
}

void Figures::add_other_rank(const Figures& other) {
    add_amounts(*this, other);
    if (other.seconds.all > seconds.all) seconds = other.seconds;
}

void Ledger::add(std::string_view dataset, Direction direction, const Figures& figures) noexcept {
    const Row row{std::hash<std::string_view>{}(dataset), Label{dataset}, direction, figures};
    enter(row, &Figures::add_later);
    totals_[static_cast<int>(direction)].add_later(figures);
    for (std::uint64_t rest = figures.notes; rest != 0; rest &= rest - 1)
        enter(std::countr_zero(rest), {figures.calls, row.dataset});
}

void Ledger::add_other_rank(const Ledger& other) noexcept {
    for (const Row& row : other.rows()) enter(row, &Figures::add_other_rank);
    has_every_row_ = has_every_row_ && other.has_every_row_;
    for (std::size_t k = 0; k < totals_.size(); ++k) totals_[k].add_other_rank(other.totals_[k]);
    for (int bit = 0; bit < most_notes; ++bit) enter(bit, other.notes_[bit]);
}

void Ledger::enter(const Row& row, void (Figures::*add)(const Figures&)) {
    const std::span held{rows_.data(), row_count_};
    const auto same = std::ranges::find_if(held, [&](const Row& other) {
        return other.key == row.key && other.direction == row.direction && other.dataset.text() == row.dataset.text();
    });
    if (same != held.end()) {
        std::invoke(add, same->figures, row.figures);
    } else if (row_count_ < most_rows) {
        rows_[row_count_++] = row;
    } else {
        has_every_row_ = false;
        Row& quickest = *std::ranges::min_element(held, {}, [](const Row& each) { return each.figures.seconds.all; });
        if (quickest.figures.seconds.all < row.figures.seconds.all) quickest = row;
    }
}

void Ledger::enter(int bit, const Note& note) {
    notes_[bit].calls += note.calls;
    if (notes_[bit].first_dataset.text().empty()) notes_[bit].first_dataset = note.first_dataset;
}

}  // namespace spanio::vfd
