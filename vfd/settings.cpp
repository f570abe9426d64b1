#include "vfd/settings.hpp"

#include <unistd.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <set>

#include "adio/comm.hpp"

namespace spanio::vfd {
namespace {

using adio::Bytes;
using adio::Error;

constexpr std::string_view prefix = "spanio_";

/// In lower case, without the blanks and quotes around it.
std::string plain(std::string_view text) {
    constexpr std::string_view noise = " \t\r\n\"'";
    text.remove_prefix(std::min(text.find_first_not_of(noise), text.size()));
    std::string result{text.substr(0, text.find_last_not_of(noise) + 1)};
    for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return result;
}

template <class Value>
using Choices = std::initializer_list<std::pair<std::string_view, Value>>;

/// Sets `target` to the value of `word`, if that is among the choices.
template <class Value>
bool choose(Value& target, std::string_view word, Choices<std::type_identity_t<Value>> choices) {
    const auto* found = std::ranges::find(choices, word, &std::pair<std::string_view, Value>::first);
    if (found != choices.end()) target = found->second;
    return found != choices.end();
}

bool parse_size(std::optional<Bytes>& size, std::string_view text) {
    double number = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed).ptr;
    std::string unit = plain(text.substr(end - text.data()));
    if (unit.ends_with('b')) unit.resize(unit.size() - (unit.size() == 3 && unit[1] == 'i' ? 2 : 1));
    double scale = 0;
    if (!choose(scale, unit, {{"", 1}, {"k", adio::kib}, {"m", adio::mib}, {"g", 1024 * adio::mib}})) return false;
    if (!(number * scale >= 1 && number * scale <= adio::max_buffer_size)) return false;
    size = static_cast<Bytes>(number * scale);
    return true;
}

bool parse_count(std::optional<int>& count, std::string_view text) {
    return std::from_chars(text.begin(), text.end(), count.emplace()).ptr == text.end() && *count > 0;
}

struct Setting {
    std::string_view name;
    std::string_view allowed;
    bool (*parse)(Settings& settings, std::string_view value);
};

const auto all_settings = std::to_array<Setting>({
    {"SPANIO_ROUTE", "auto, direct, two-phase or view",
     [](Settings& to, std::string_view value) {
         using enum adio::Route;
         return choose(to.options.route, value,
                       {{"auto", {}},
                        {"direct", direct},
                        {"two-phase", two_phase},
                        {"two_phase", two_phase},
                        {"twophase", two_phase},
                        {"view", view}});
     }},
    {"SPANIO_BACKEND", "auto, posix or mpiio",
     [](Settings& to, std::string_view value) {
         using enum adio::Backend;
         return choose(to.options.backend, value,
                       {{"auto", {}}, {"posix", posix}, {"mpiio", mpiio}, {"mpi-io", mpiio}});
     }},
    {"SPANIO_BUFFER_SIZE", "auto, or a size from 1 byte to 256MiB, such as 65536, 512K or 16MiB",
     [](Settings& to, std::string_view value) {
         return choose(to.options.buffer_size, value, {{"auto", {}}}) || parse_size(to.options.buffer_size, value);
     }},
    {"SPANIO_AGGREGATORS", "auto, or a whole number from 1 up",
     [](Settings& to, std::string_view value) {
         return choose(to.options.aggregators, value, {{"auto", {}}}) || parse_count(to.options.aggregators, value);
     }},
    {"SPANIO_SHARED_MEMORY", "on or off",
     [](Settings& to, std::string_view value) {
         return choose(to.options.shared_memory, value,
                       {{"on", true},
                        {"1", true},
                        {"true", true},
                        {"yes", true},
                        {"auto", true},
                        {"off", false},
                        {"0", false},
                        {"false", false},
                        {"no", false}});
     }},
    {"SPANIO_REPORT", "off, table or json",
     [](Settings& to, std::string_view value) {
         using enum ReportFormat;
         return choose(to.report, value,
                       {{"off", off},
                        {"0", off},
                        {"false", off},
                        {"no", off},
                        {"table", table},
                        {"on", table},
                        {"1", table},
                        {"true", table},
                        {"yes", table},
                        {"json", json}});
     }},
});

const Setting* find_setting(std::string_view name) {
    const auto* found =
        std::ranges::find(all_settings, plain(name), [](const Setting& one) { return plain(one.name); });
    return found != all_settings.end() ? found : nullptr;
}

/// Visits the hints, and then the variables, whose names start as spanio's do.
void for_each_entry(MPI_Info info, adio::FunctionRef<void(std::string_view name, std::string_view value)> visit) {
    const auto offer = [&](std::string_view name, std::string_view value) {
        if (plain(name.substr(0, prefix.size())) == prefix) visit(name, value);
    };
    adio::for_each_hint(info, [&](const char* key, const char* value) { offer(key, value); });
    for (char** variable = environ; *variable != nullptr; ++variable) {
        const std::string_view entry = *variable;
        if (const auto equals = entry.find('='); equals != std::string_view::npos)
            offer(entry.substr(0, equals), entry.substr(equals + 1));
    }
}

}  // namespace

Settings Settings::read(MPI_Info info) {
    Settings settings;
    for_each_entry(info, [&](std::string_view name, std::string_view given) {
        const Setting* setting = find_setting(name);
        if (const std::string value = plain(given);
            setting != nullptr && !value.empty() && !setting->parse(settings, value))
            throw Error{std::string{name} + " is '" + std::string{given} + "', but must be " +
                        std::string{setting->allowed}};
    });
    return settings;
}

void Settings::warn_of_unknown_names(MPI_Info info) {
    // Module files and build systems set these for any package.
    static std::set<std::string> silent{"spanio_root", "spanio_dir", "spanio_home", "spanio_prefix", "spanio_version"};
    for_each_entry(info, [](std::string_view name, std::string_view /*value*/) {
        if (find_setting(name) != nullptr || !silent.insert(plain(name)).second) return;
        std::string message = "spanio: " + std::string{name} + " is not a setting. The settings are";
        for (const Setting& setting : all_settings) (message += ' ') += setting.name;
        std::fprintf(stderr, "%s.\n", message.c_str());
    });
}

}  // namespace spanio::vfd
