#include "vfd/report_escape.hpp"

#include <array>
#include <bit>
#include <cstdio>
#include <optional>

namespace spanio::vfd {
namespace {

struct Character {
    std::string_view bytes;
    /// None for a byte that starts no valid UTF-8.
    std::optional<char32_t> code;
};

Character first_character(std::string_view text) {
    constexpr std::array<char32_t, 5> lowest_of_length{0, 0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<unsigned char>(text.front());
    const Character invalid{text.substr(0, 1), std::nullopt};
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0) return {text.substr(0, 1), lead};
    if (length == 1 || length > 4 || length > text.size()) return invalid;
    char32_t code = lead & (0x7FU >> length);
    for (const unsigned char next : text.substr(1, length - 1)) {
        if (std::countl_one(next) != 1) return invalid;
        code = code << 6 | (next & 0x3FU);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < lowest_of_length[length] || code > 0x10FFFF || is_surrogate) return invalid;
    return {text.substr(0, length), code};
}

/// With the separators of lines, and the marks that turn text around.
bool is_control(char32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

std::string hexadecimal(const char* prefix, int digits, unsigned value) {
    std::array<char, 16> text{};
    std::snprintf(text.data(), text.size(), "%s%0*x", prefix, digits, value);
    return text.data();
}

std::string rewritten(std::string_view bytes, std::string (*rewrite)(const Character&)) {
    std::string text;
    while (!bytes.empty()) {
        const Character character = first_character(bytes);
        text += rewrite(character);
        bytes.remove_prefix(character.bytes.size());
    }
    return text;
}

std::string for_terminal(const Character& character) {
    if (character.code == U'\\') return R"(\\)";
    if (character.code && !is_control(*character.code)) return std::string{character.bytes};
    std::string text;
    for (const unsigned char byte : character.bytes) text += hexadecimal(R"(\x)", 2, byte);
    return text;
}

std::string for_json(const Character& character) {
    if (!character.code) return '\\' + for_terminal(character);
    if (is_control(*character.code)) return hexadecimal(R"(\u)", 4, *character.code);
    return std::string{character.code == U'\\' || character.code == U'"' ? "\\" : ""}.append(character.bytes);
}

}  // namespace

std::string printable(std::string_view bytes) { return rewritten(bytes, for_terminal); }

std::string json_string(std::string_view bytes) { return '"' + rewritten(bytes, for_json) + '"'; }

}  // namespace spanio::vfd
