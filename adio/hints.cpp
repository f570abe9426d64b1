#include "adio/hints.hpp"

#include <strings.h>

#include <charconv>
#include <climits>

namespace spanio::adio {
namespace {

constexpr Bytes romio_default_buffer_size = 16 * mib;

std::optional<Count> number(MPI_Info info, const char* key) {
    const std::string text = hint(info, key).value_or("");
    Count value = 0;
    const auto* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
    return *end == '\0' && value > 0 && value <= UINT_MAX ? std::optional{value} : std::nullopt;
}

}  // namespace

Hints Hints::read(MPI_Info given, MPI_Info in_effect) {
    const auto source = [&](const char* key) { return hint(given, key) ? given : in_effect; };
    const auto is = [&](const char* key, const char* value) {
        return strcasecmp(hint(source(key), key).value_or("").c_str(), value) == 0;
    };
    const auto wish = [&](const char* key) {
        return is(key, "enable") ? Wish::enable : is(key, "disable") ? Wish::disable : Wish::automatic;
    };
    // An existing file keeps its stripes, whatever was asked for.
    const auto striping = [&](const char* key) { return number(number(in_effect, key) ? in_effect : given, key); };

    Hints hints{.cb_nodes = number(given, "cb_nodes"),
                .cb_buffer_size = number(given, "cb_buffer_size"),
                .striping_unit = striping("striping_unit"),
                .striping_factor = striping("striping_factor"),
                .cb_read = wish("romio_cb_read"),
                .cb_write = wish("romio_cb_write"),
                .ds_read = wish("romio_ds_read"),
                .ds_write = wish("romio_ds_write"),
                .needs_sync = hint(in_effect, "romio_visibility_immediate") == "false"};
    // ROMIO reports its defaults too, so only another value can have come from a file of hints.
    const auto buffer_size = number(in_effect, "cb_buffer_size");
    if (!hints.cb_buffer_size && hint(in_effect, "romio_cb_alltoall") && buffer_size != romio_default_buffer_size)
        hints.cb_buffer_size = buffer_size;
    return hints;
}

}  // namespace spanio::adio
