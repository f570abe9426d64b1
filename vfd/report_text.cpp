#include "vfd/report_text.hpp"

#include <charconv>
#include <vector>

#include "vfd/report_escape.hpp"
#include "vfd/report_notes.hpp"

namespace spanio::vfd {
namespace {

using std::string;
using std::to_string;
using Strings = std::vector<string>;

constexpr std::size_t rows_in_table = 12;
constexpr auto both_directions = {Direction::write, Direction::read};

string joined(const Strings& parts, std::string_view between) {
    string text;
    for (const string& part : parts) text.append(&part == parts.data() ? "" : between).append(part);
    return text;
}

string fixed(double value, int decimals) {
    std::array<char, 64> text{};
    return {text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr};
}

string counted(Count count, const string& noun) { return to_string(count) + ' ' + noun + (count == 1 ? "" : "s"); }
string name_of(Direction direction) { return direction == Direction::write ? "write" : "read"; }

double throughput(const Figures& figures) {
    return figures.seconds.all > 0 ? static_cast<double>(figures.bytes) / figures.seconds.all : 0;
}

Strings routes_of(const Figures& figures) {
    constexpr std::array names{"direct", "two-phase", "view", "forwarded"};
    Strings routes;
    for (std::size_t bit = 0; bit < names.size(); ++bit)
        if ((figures.routes >> bit & 1) != 0) routes.emplace_back(names[bit]);
    return routes;
}

std::vector<const Ledger::Row*> slowest_first(const Ledger& ledger) {
    std::vector<const Ledger::Row*> rows;
    for (const Ledger::Row& row : ledger.rows()) rows.push_back(&row);
    std::ranges::sort(rows, std::greater{}, [](const Ledger::Row* row) { return row->figures.seconds.all; });
    return rows;
}

/// Visits the notes among `bits`. A file's notes are numbered from 1.
void for_each_note(const Ledger& ledger, std::uint64_t bits, adio::FunctionRef<void(const string&, int bit)> visit) {
    const std::uint64_t in_file = ledger.total(Direction::write).notes | ledger.total(Direction::read).notes;
    for (int bit = 0, number = 0; bit < Ledger::most_notes; ++bit) {
        number += static_cast<int>(in_file >> bit & 1);
        if ((bits & in_file) >> bit & 1) visit(to_string(number), bit);
    }
}
constexpr auto all_notes = ~std::uint64_t{0};

string note_numbers(const Ledger& ledger, const Figures& figures) {
    Strings numbers;
    for_each_note(ledger, figures.notes, [&](const string& number, int) { numbers.push_back(number); });
    return joined(numbers, ",");
}

/// A rank may note a collective call that rank 0, who counts those, did not.
Count calls_of(const Ledger::Note& note) { return std::max<Count>(note.calls, 1); }

string size_text(double bytes) {
    constexpr std::array units{" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
    return fixed(bytes, unit == 0 ? 0 : 1) + units[unit];
}

Strings cells_of(const Ledger& ledger, Direction direction, const Figures& figures, std::string_view name) {
    const auto ms = [](double seconds) { return fixed(1000 * seconds, 1); };
    const Figures::Seconds& seconds = figures.seconds;
    return {name_of(direction),
            to_string(figures.calls),
            size_text(static_cast<double>(figures.bytes)),
            to_string(figures.runs),
            figures.routes != 0 ? joined(routes_of(figures), "+") : "-",
            figures.plans > 0 ? to_string(figures.plans_reused) + '/' + to_string(figures.plans) : "-",
            ms(seconds.plan),
            ms(seconds.copy),
            ms(seconds.io),
            ms(seconds.exchange),
            ms(seconds.all),
            size_text(throughput(figures)) + "/s",
            figures.notes != 0 ? note_numbers(ledger, figures) : "-",
            printable(name)};
}

/// The last column is left as it is, so names of any length and script keep the others in line.
string aligned(const std::vector<Strings>& lines) {
    std::vector<std::size_t> widths(lines.front().size());
    for (const Strings& cells : lines)
        for (std::size_t k = 0; k + 1 < cells.size(); ++k) widths[k] = std::max(widths[k], cells[k].size());
    string text;
    for (const Strings& cells : lines) {
        for (std::size_t k = 0; k < cells.size(); ++k)
            text.append(2 + widths[k] - std::min(widths[k], cells[k].size()), ' ').append(cells[k]);
        text += '\n';
    }
    return text;
}

using Members = std::initializer_list<std::pair<std::string_view, string>>;

string json_members(Members members) {
    Strings parts;
    for (const auto& [key, value] : members) parts.push_back(json_string(key) + ':' + value);
    return joined(parts, ",");
}
string json_object(Members members) { return '{' + json_members(members) + '}'; }
string json_array(const Strings& values) { return '[' + joined(values, ",") + ']'; }

string json_figures(const Ledger& ledger, Direction direction, const Figures& figures) {
    Strings routes = routes_of(figures);
    for (string& route : routes) route = json_string(route);
    const auto& [all, plan, copy, io, exchange] = figures.seconds;
    return json_members({{"direction", json_string(name_of(direction))},
                         {"calls", to_string(figures.calls)},
                         {"bytes", to_string(figures.bytes)},
                         {"runs", to_string(figures.runs)},
                         {"routes", json_array(routes)},
                         {"plans", to_string(figures.plans)},
                         {"plans_reused", to_string(figures.plans_reused)},
                         {"seconds", json_object({{"plan", fixed(plan, 6)},
                                                  {"copy", fixed(copy, 6)},
                                                  {"io", fixed(io, 6)},
                                                  {"exchange", fixed(exchange, 6)},
                                                  {"all", fixed(all, 6)}})},
                         {"bytes_per_second", fixed(throughput(figures), 0)},
                         {"notes", json_array({note_numbers(ledger, figures)})}});
}

string json_note(const string& number, int bit, const Ledger::Note& note) {
    const std::string_view text = explain_note(bit);
    const std::size_t cut = std::min(text.find("; "), text.size());
    return json_object({{"number", number},
                        {"kind", json_string(bit < first_slowness ? "forwarded" : "slow")},
                        {"calls", to_string(calls_of(note))},
                        {"first_dataset", json_string(note.first_dataset.text())},
                        {"reason", json_string(text.substr(0, cut))},
                        {"advice", json_string(text.substr(std::min(cut + 2, text.size())))}});
}

}  // namespace

string report_as_table(const ReportedFile& file) {
    const Ledger& ledger = file.ledger;
    std::vector<Strings> lines{{"", "calls", "bytes", "runs", "route", "reused", "plan", "copy", "io", "exchange",
                                "all ms", "throughput", "notes", "dataset"}};
    const auto rows = slowest_first(ledger);
    const std::size_t shown = std::min(rows.size(), rows_in_table);
    for (const Ledger::Row* row : std::span{rows}.first(shown))
        lines.push_back(cells_of(ledger, row->direction, row->figures, row->dataset.text()));
    for (const Direction direction : both_directions) {
        const auto count = std::ranges::count(rows, direction, &Ledger::Row::direction);
        const bool is_hidden = shown < rows.size() && ledger.total(direction).calls > 0;
        if (count > 1 || is_hidden) lines.push_back(cells_of(ledger, direction, ledger.total(direction), "(total)"));
    }

    string text = "spanio: " + printable(file.path) + " (" + counted(file.ranks, "rank") + "; file system: ";
    text.append(file.file_system).append("; back end: ").append(file.backend).append(")\n") += aligned(lines);
    if (shown < rows.size())
        text += "  Only the " + to_string(shown) + " slowest of " + (ledger.has_every_row() ? "" : "more than ") +
                to_string(rows.size()) + " rows are shown.\n";
    for_each_note(ledger, all_notes, [&](const string& number, int bit) {
        const Ledger::Note& note = ledger.note(bit);
        text += "  " + number + (bit < first_slowness ? ". Forwarded (" : ". Slow (") +
                counted(calls_of(note), "call") + ", first " + printable(note.first_dataset.text()) + "): ";
        text.append(explain_note(bit)).append(".\n");
    });
    return text;
}

string report_as_json(const ReportedFile& file) {
    const Ledger& ledger = file.ledger;
    Strings datasets;
    for (const Ledger::Row* row : slowest_first(ledger))
        datasets.push_back('{' + json_members({{"name", json_string(row->dataset.text())}}) + ',' +
                           json_figures(ledger, row->direction, row->figures) + '}');
    Strings totals;
    for (const Direction direction : both_directions)
        totals.push_back('{' + json_figures(ledger, direction, ledger.total(direction)) + '}');
    Strings notes;
    for_each_note(ledger, all_notes,
                  [&](const string& number, int bit) { notes.push_back(json_note(number, bit, ledger.note(bit))); });
    return json_object({{"file", json_string(file.path)},
                        {"ranks", to_string(file.ranks)},
                        {"file_system", json_string(file.file_system)},
                        {"backend", json_string(file.backend)},
                        {"datasets", json_array(datasets)},
                        {"has_every_dataset", ledger.has_every_row() ? "true" : "false"},
                        {"totals", json_array(totals)},
                        {"notes", json_array(notes)}}) +
           '\n';
}

}  // namespace spanio::vfd
