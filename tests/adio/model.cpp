#include "tests/adio/model.hpp"

#include <filesystem>
#include <fstream>

namespace spanio::test {
namespace {

using namespace adio;
using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

constexpr unsigned char untouched = 0xee;

/// Frees its communicator while MPI still runs.
struct World : testing::Environment {
    void SetUp() override { comm = Comm::duplicate(MPI_COMM_WORLD); }
    void TearDown() override { comm = {}; }

    static inline Comm comm;
};
[[maybe_unused]] const auto* const registered = testing::AddGlobalTestEnvironment(new World);

class ByteSwap : public Conversion {
public:
    explicit ByteSwap(Bytes size) : Conversion{{size, size}} {}

    std::byte* convert(Direction, Count count, std::byte* elements, std::byte*) override {
        const Bytes size = form().file_size;
        for (Count k = 0; k < count; ++k) std::reverse(elements + k * size, elements + (k + 1) * size);
        return elements;
    }
};

ModelledLayout modelled(Layout layout) {
    std::vector<Bytes> offsets = offsets_of(layout);
    return {std::move(layout), std::move(offsets)};
}

unsigned char byte_at(const Data& file, Bytes offset) { return offset < std::ssize(file) ? file[offset] : 0; }

}  // namespace

const Comm& world() { return World::comm; }

Data contents(const std::string& path) {
    world().barrier();
    Data data(std::filesystem::file_size(path));
    std::ifstream{path, std::ios::binary}.read(reinterpret_cast<char*>(data.data()), std::ssize(data));
    world().barrier();
    return data;
}

void store(const std::string& path, const Data& data) {
    world().barrier();
    if (world().rank() == 0) {
        // Emptying the file first would make ext4 write it to disk.
        std::ofstream{path, std::ios::app}.close();
        std::filesystem::resize_file(path, data.size());
        std::fstream{path}.write(reinterpret_cast<const char*>(data.data()), std::ssize(data));
    }
    world().barrier();
}

Data noise(Bytes size, unsigned seed) {
    Data data(size);
    std::uint64_t state = seed;
    for (unsigned char& byte : data) byte = 1 + ((state = state * 6364136223846793005U + 1442695040888963407U) >> 57);
    return data;
}

std::unique_ptr<File> Config::open(const std::string& path, Mode mode) const {
    Info info;
    MPI_Info_create(info.out());
    for (const auto& [key, value] : hints) MPI_Info_set(info.get(), key.c_str(), value.c_str());
    auto file = std::make_unique<File>(MPI_COMM_WORLD, prefix + path, mode, info.get(), options);
    if (atomic) file->set_atomic(true);
    return file;
}

std::ostream& operator<<(std::ostream& out, const Config& config) {
    const Options& options = config.options;
    out << "route " << (options.route ? std::array{"direct", "two-phase", "view"}[int(*options.route)] : "auto")
        << ", back end " << (options.backend ? std::array{"posix", "mpiio"}[int(*options.backend)] : "auto")
        << ", buffer " << options.buffer_size.value_or(0) << ", aggregators " << options.aggregators.value_or(0)
        << (options.shared_memory ? "" : ", no shared memory") << (config.atomic ? ", atomic " : " ") << config.prefix;
    for (const auto& [key, value] : config.hints) out << ' ' << key << '=' << value;
    return out;
}

std::vector<Config> every_route(std::optional<Bytes> buffer_size) {
    std::vector<Config> configs{{{Route::view, {}, buffer_size}}};
    for (const Backend backend : {Backend::posix, Backend::mpiio}) {
        configs.push_back({{Route::direct, backend, buffer_size}});
        configs.push_back({{Route::two_phase, backend, buffer_size}});
    }
    configs.push_back({{.route = Route::two_phase, .buffer_size = buffer_size, .shared_memory = false}});
    return configs;
}

Pattern dealt_runs(const Pick& pick, Bytes unit, Count units, Count longest, Count unowned_percent) {
    std::vector<std::vector<Extent>> runs(world().size());
    for (Count at = 0, length = 0; at < units; at += length) {
        length = std::min(pick(1, longest), units - at);
        const Count owner = pick(0, world().size() - 1);
        if (pick(1, 100) > unowned_percent) runs[owner].push_back({at * unit, (at + length) * unit});
    }
    Pattern pattern;
    for (const auto& extents : runs) pattern.push_back({modelled(Layout::of_extents(extents))});
    return pattern;
}

Pattern strided_runs(Bytes length, Count count, Bytes stride, Bytes lead) {
    const Layout first = Layout::contiguous(length).repeated(count, stride);
    Pattern pattern;
    for (int rank = 0; rank < world().size(); ++rank) pattern.push_back({modelled(first.shifted({rank * lead, 0}))});
    return pattern;
}

Pattern shifted(Pattern pattern, Bytes by) {
    for (auto& parts : pattern) {
        for (ModelledLayout& part : parts) {
            part.layout = part.layout.shifted({by, 0});
            for (Bytes& offset : part.offsets) offset += by;
        }
    }
    return pattern;
}

Transfer::Transfer(Direction direction, Pattern pattern, unsigned seed, MemoryForm form, Extent guarded)
    : direction_{direction}, pattern_{std::move(pattern)}, seed_{seed}, form_{form}, guarded_{guarded} {}

Data Transfer::stream_of(int rank, std::size_t part) const {
    return noise(std::ssize(pattern_[rank][part].offsets), seed_ * 1000 + rank * 100 + part);
}

Bytes Transfer::place_of(Bytes position, Bytes size) const {
    const Bytes each = form_.element_size;
    const Bytes inside = form_.swapped ? each - 1 - position % each : position % each;
    const Count element = position / each;
    return inside + (form_.scattered ? (size / each - 1 - element) * (each + 1) : element * each);
}

Data Transfer::initial_memory(std::size_t part) const {
    const Data stream = stream_of(world().rank(), part);
    Data memory(2 * stream.size(), untouched);
    if (direction_ == Direction::write)
        for (Bytes k = 0; k < std::ssize(stream); ++k) memory[place_of(k, std::ssize(stream))] = stream[k];
    return memory;
}

const Request& Transfer::request() {
    const auto& mine = pattern_[world().rank()];
    const Bytes each = form_.element_size;
    memory_.clear();
    buffers_.clear();
    buffers_.reserve(mine.size());
    std::vector<Part> parts;
    for (const ModelledLayout& part : mine) {
        const Count count = part.layout.size() / each;
        const Layout memory =
            form_.scattered ? Layout::contiguous(each).repeated(count, -each - 1).shifted({(count - 1) * (each + 1), 0})
                            : Layout::contiguous(count * each);
        memory_.push_back(initial_memory(memory_.size()));
        buffers_.emplace_back(memory_.back().data(), memory,
                              form_.swapped ? std::make_unique<ByteSwap>(each) : nullptr);
        parts.push_back({part.layout, &buffers_.back(), guarded_});
    }
    return request_ = Request{std::move(parts)};
}

void Transfer::run(File& file, Scope scope, Profile* profile) { file.transfer(direction_, scope, request(), profile); }

AssertionResult Transfer::took_place(const Data& before, const Data& after) const {
    AssertionResult file = check_file(before, after, true);
    return file ? check_memory(before, true) : file;
}

AssertionResult Transfer::did_no_harm(const Data& before, const Data& after) const {
    AssertionResult file = check_file(before, after, false);
    return file ? check_memory(before, false) : file;
}

AssertionResult Transfer::check_file(const Data& before, const Data& after, bool complete) const {
    enum State : char { unnamed, named, right };
    std::vector<State> states(after.size(), unnamed);
    Bytes size = std::ssize(before);
    for (int rank = 0; rank < world().size() && direction_ == Direction::write; ++rank) {
        for (std::size_t part = 0; part < pattern_[rank].size(); ++part) {
            const auto& [layout, offsets] = pattern_[rank][part];
            const Data stream = stream_of(rank, part);
            size = std::max(size, layout.offsets().end);
            std::vector<bool> seen(after.size());  // where a layout names a byte twice, the later one wins
            for (Bytes k = std::ssize(offsets) - 1; k >= 0; --k) {
                const Bytes offset = offsets[k];
                if (offset >= std::ssize(after) || seen[offset]) continue;
                seen[offset] = true;
                states[offset] = std::max(states[offset], after[offset] == stream[k] ? right : named);
            }
        }
    }
    if (std::ssize(after) > size || std::ssize(after) < (complete ? size : std::ssize(before)))
        return AssertionFailure() << "the file has " << after.size() << " bytes, not " << size;
    for (Bytes offset = 0; offset < std::ssize(after); ++offset) {
        const bool may_stay = states[offset] == unnamed || !complete;
        if (states[offset] != right && !(may_stay && after[offset] == byte_at(before, offset)))
            return AssertionFailure() << (states[offset] == named ? "selected" : "unselected") << " byte " << offset
                                      << " went from " << +byte_at(before, offset) << " to " << +after[offset];
    }
    return AssertionSuccess();
}

AssertionResult Transfer::check_memory(const Data& before, bool complete) const {
    for (std::size_t part = 0; part < memory_.size(); ++part) {
        const std::vector<Bytes>& offsets = pattern_[world().rank()][part].offsets;
        Data expected = initial_memory(part);
        for (Bytes k = 0; k < std::ssize(offsets) && direction_ == Direction::read; ++k) {
            const Bytes place = place_of(k, std::ssize(offsets));
            expected[place] = complete ? byte_at(before, offsets[k]) : memory_[part][place];
        }
        if (const auto [right, found] = std::ranges::mismatch(expected, memory_[part]); right != expected.end())
            return AssertionFailure() << "memory byte " << right - expected.begin() << " of part " << part << " is "
                                      << +*found << ", not " << +*right;
    }
    return AssertionSuccess();
}

AssertionResult runs_right(Transfer&& transfer, File& file, const std::string& path, Scope scope, Profile* profile) {
    const Data before = contents(path);
    const std::string error = error_of([&] { transfer.run(file, scope, profile); });
    const Data after = contents(path);
    return on_all_ranks(error.empty() ? transfer.took_place(before, after) : AssertionFailure() << error);
}

AssertionResult on_all_ranks(AssertionResult mine) {
    const bool all = world().reduce(mine ? 1 : 0, MPI_MIN) == 1;
    return all || !mine ? mine : AssertionFailure() << "failed on another rank";
}

std::string error_of(FunctionRef<void()> step) {
    try {
        step();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

}  // namespace spanio::test
