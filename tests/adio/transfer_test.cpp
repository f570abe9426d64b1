// Random transfers through random set-ups, against the model. SPANIO_TEST_FILES=N makes the run longer.

#include <cstdlib>

#include "tests/adio/model.hpp"

namespace spanio::test {
namespace {

using namespace adio;

template <class T>
T one_of(const Pick& pick, std::initializer_list<T> values) {
    return values.begin()[pick(0, std::ssize(values) - 1)];
}

bool one_in(const Pick& pick, Count times) { return pick(1, times) == 1; }

Config random_config(const Pick& pick) {
    Config config;
    Options& options = config.options;
    options.route =
        one_of<std::optional<Route>>(pick, {{}, Route::direct, Route::two_phase, Route::two_phase, Route::view});
    options.backend = one_of<std::optional<Backend>>(pick, {{}, Backend::posix, Backend::mpiio});
    options.buffer_size = one_of<std::optional<Bytes>>(pick, {{}, 61, 256, 1000, 4096, 8192});
    if (one_in(pick, 2)) options.aggregators = static_cast<int>(pick(1, 5));
    options.shared_memory = !one_in(pick, 3);
    config.atomic = one_in(pick, 6);
    if (one_in(pick, 6)) config.prefix = one_of(pick, {"ufs:", "nfs:"});

    for (const char* key : {"romio_cb_read", "romio_cb_write", "romio_ds_read", "romio_ds_write"})
        if (one_in(pick, 6)) config.hints[key] = one_of(pick, {"enable", "disable", "automatic"});
    for (const char* key : {"cb_nodes", "striping_factor"})
        if (one_in(pick, 6)) config.hints[key] = std::to_string(pick(1, 5));
    for (const char* key : {"cb_buffer_size", "striping_unit"})
        if (one_in(pick, 6)) config.hints[key] = one_of(pick, {"512", "3000", "4096", "65536"});
    return config;
}

Pattern random_trees(const Pick& pick, Bytes unit) {
    const Order order = one_of(pick, {Order::ascending, Order::any});
    const bool all_alike = one_in(pick, 4);
    Pattern pattern;
    for (int rank = 0; rank < world().size(); ++rank)
        pattern.push_back(all_alike && rank > 0 ? pattern[0] : std::vector{random_layout(pick, order, unit, 2)});
    return pattern;
}

Pattern random_part(const Pick& pick, Bytes unit) {
    const Bytes length = unit * pick(1, 4);
    const Count count = pick(1, 60);
    if (one_in(pick, 400))
        return dealt_runs(pick, unit, 400'000 / unit, 3, one_of(pick, {0, 30, 97}));  // fills the limits
    switch (pick(0, 5)) {
        case 0: return dealt_runs(pick, unit, pick(1, 1500), one_of(pick, {1, 4, 200}), 0);
        case 1: return dealt_runs(pick, unit, pick(1, 1500), one_of(pick, {1, 16}), one_of(pick, {30, 95}));
        case 2: return strided_runs(length, count, length * (world().size() + pick(0, 1)), length);
        case 3: {  // one rank after another, with gaps too wide to sieve or with narrow ones
            const Bytes stride = length + unit * one_of<Count>(pick, {0, 1, 5000 / unit});
            return strided_runs(length, count % 8 + 1, stride, 8 * stride);
        }
        default: return random_trees(pick, unit);
    }
}

/// Several parts a rank, as for chunks, which may interleave and overlap. Some ranks have nothing.
Pattern random_pattern(const Pick& pick, Bytes unit) {
    Pattern pattern(world().size());
    Pattern part = random_part(pick, unit);
    for (Count parts = one_of(pick, {1, 1, 2, 4}); parts > 0; --parts) {
        const Pattern placed = shifted(part, unit * pick(0, 12'000 / unit));
        for (int rank = 0; rank < world().size(); ++rank) pattern[rank].push_back(placed[rank].front());
        if (one_in(pick, 2)) part = random_part(pick, unit);
    }
    for (auto& parts : pattern)
        if (one_in(pick, 8)) parts.clear();
    return pattern;
}

/// Each rank keeps its bounds and the sizes and number of its runs, which change places.
Pattern mirrored(Pattern pattern, Bytes unit) {
    for (auto& parts : pattern) {
        for (auto& [layout, offsets] : parts) {
            const Extent bounds = layout.offsets();
            std::vector<Extent> extents;
            for (Bytes k = std::ssize(offsets) - unit; k >= 0; k -= unit)
                extents.push_back(Extent{-unit, 0}.shifted(bounds.begin + bounds.end - offsets[k]));
            layout = Layout::of_extents(extents);
            offsets = offsets_of(layout);
        }
    }
    return pattern;
}

void transfer_at_random(unsigned seed, Count& transfers) {
    const std::string path = "random";
    const Pick pick = seeded_pick(seed);
    const Config config = random_config(pick);
    SCOPED_TRACE(testing::Message{} << "seed " << seed << ": " << config);
    store(path, noise(one_of(pick, {0, 777, 20'000}), seed));
    const auto file = config.open(path);

    const Bytes unit = one_of(pick, {1, 1, 3, 4, 8, 24});
    Pattern pattern = random_pattern(pick, unit);
    for (unsigned step = 0; step < 8; ++step, ++transfers) {
        switch (pick(0, 5)) {  // a plan is reused, or looks as if it could be
            case 0: pattern = random_pattern(pick, unit); break;
            case 1: pattern = mirrored(pattern, unit); break;
            case 2: pattern = shifted(pattern, one_of<Bytes>(pick, {1, 8, 4096, pick(0, 3000)})); break;
            case 3: {
                const Count rank = pick(0, world().size() - 1);
                pattern[rank] = (one_in(pick, 2) ? shifted(pattern, unit) : mirrored(pattern, unit))[rank];
            }
        }
        const Direction direction = one_of(pick, {Direction::read, Direction::write});
        const Scope scope = one_in(pick, 4) ? Scope::independent : Scope::collective;
        const MemoryForm form{unit, one_in(pick, 3), one_in(pick, 4)};
        const Extent guarded = one_in(pick, 2) ? Extent{0, 16 * mib} : Extent{};
        const auto result = runs_right({direction, pattern, seed + step, form, guarded}, *file, path, scope);
        EXPECT_TRUE(result) << "step " << step << (scope == Scope::collective ? ", collective " : ", independent ")
                            << (direction == Direction::read ? "read" : "write");
        if (!result) break;
    }
    file->close();
}

unsigned number_in(const char* variable, unsigned otherwise) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::stoul(text) : otherwise;
}

TEST(Transfers, MatchTheModel) {
    const unsigned first = number_in("SPANIO_TEST_SEED", 1);
    Count transfers = 0;
    for (unsigned k = 0; k < number_in("SPANIO_TEST_FILES", 60); ++k) {
        transfer_at_random(first + k, transfers);
        if (world().reduce(HasFailure() ? 1 : 0, MPI_MAX) == 1) break;
    }
    if (world().rank() == 0) std::cout << transfers << " random transfers\n";
}

}  // namespace
}  // namespace spanio::test
