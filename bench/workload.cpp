#include "bench/workload.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stdexcept>

namespace spanio::bench {
namespace {

Index over_ranks(MPI_Op operation, Index value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, operation, MPI_COMM_WORLD);
    return value;
}

Index memory_kib(std::string_view field) {
    std::ifstream status{"/proc/self/status"};
    for (std::string line; std::getline(status, line);)
        if (line.starts_with(field)) return std::stoll(line.substr(field.size()));
    return 0;
}

/// Returns the resident memory, from which the peak now starts again.
Index reset_peak_memory() {
#ifdef __GLIBC__
    malloc_trim(0);  // or the pass could hide its needs in what the set-up has freed
#endif
    std::ofstream{"/proc/self/clear_refs"} << 5;
    return memory_kib("VmRSS:");
}

Index area(std::span<const Box> boxes) {
    Index sum = 0;
    for (const Box& box : boxes) sum += box.height * box.width;
    return sum;
}

template <class Value>
void store(Value value, char* to) {
    std::memcpy(to, &value, sizeof value);
}

}  // namespace

Workload::Workload(std::span<char*> arguments) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Info_create(&hints);
    for (const std::string argument : arguments) {
        constexpr std::string_view hint = "hint.";
        const std::string name = argument.substr(0, argument.find('='));
        const std::string& value = settings_[name] = argument.substr(std::min(name.size() + 1, argument.size()));
        if (name.starts_with(hint)) MPI_Info_set(hints, name.c_str() + hint.size(), value.c_str());
    }
    path = text("file");
    writing = is("direction", "write");
    variables = number("variables");
    records = number("records");
    element_size = number("element");
    for (Index k = 0; k < (is("fresh") ? variables : 1); ++k)
        parts.push_back(decompose(text("pattern"), number("bytes") / element_size, rank, ranks, number("seed") + k));
    allocate();
}

const std::string& Workload::text(const std::string& setting) const {
    if (!settings_.contains(setting)) throw std::invalid_argument{"no " + setting + "=VALUE; start me with compare.py"};
    return settings_.at(setting);
}

void Workload::put_value(Index variable, Index record, Index row, Index column, char* element) const {
    const Index place = ((variable * records + record) * parts[0].rows + row) * parts[0].columns + column;
    // Never zero, exact as a float, and about as compressible as measured data.
    const auto value = static_cast<std::uint16_t>(scramble(place) | 1);
    switch (element_size) {
        case 1: return store<std::uint8_t>(value, element);
        case 2: return store<std::uint16_t>(value, element);
        case 4: return store<std::uint32_t>(value, element);
        default:
            for (Index offset = 0; offset < element_size; offset += 8) store<double>(value + offset, element + offset);
    }
}

std::vector<char> Workload::contents(Index variable, Index record) const {
    const Part& part = parts[part_of(variable)];
    const std::vector<Box>& runs = runs_[part_of(variable)];
    const Index margin = 2 * part.halo;
    const Index padded_width = part.slabs[0].columns.block + margin;
    const Index elements = area(runs) + margin * (padded_width + part.slabs[0].rows.block);
    std::vector<char> contents(elements * element_size);
    Index next = part.halo * (padded_width + 1);
    for (const Box& run : runs) {
        for (Index column = run.column; column < run.column + run.width; ++column)
            put_value(variable, record, run.row, column, &contents[next++ * element_size]);
        next += margin;
    }
    return contents;
}

void Workload::allocate() {
    for (const Part& part : parts) runs_.push_back(part.runs());
    for (Index variable = 0; variable < variables; ++variable) {
        for (Index record = 0; record < records; ++record) {
            buffers_.push_back(contents(variable, record));
            if (!writing) std::ranges::fill(buffers_.back(), 0);
        }
        elements_ += records * area(runs_[part_of(variable)]);
    }
    elements_ = over_ranks(MPI_SUM, elements_);
}

void Workload::measure(const std::function<void()>& pass) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (writing && rank == 0) std::remove(path.c_str());  // ext4 would flush a file that replaces another
    const Index resident = reset_peak_memory();
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    pass();
    MPI_Barrier(MPI_COMM_WORLD);
    seconds_ = MPI_Wtime() - start;
    extra_kib_ = over_ranks(MPI_MAX, memory_kib("VmHWM:") - resident);

    for (Index k = 0; k < std::ssize(buffers_); ++k)
        if (buffers_[k] != contents(k / records, k % records))
            throw std::runtime_error{"wrong values in the buffer of " + name_of(k / records)};
}

void Workload::check_file(const std::function<void(Index, Index, Box, void*)>& read) const {
    const Index rows = parts[0].rows, columns = parts[0].columns;
    const auto cut = [&](Index length, int at) { return length * at / ranks; };
    const Box share = rows >= ranks ? Box{cut(rows, rank), 0, cut(rows, rank + 1) - cut(rows, rank), columns}
                                    : Box{0, cut(columns, rank), rows, cut(columns, rank + 1) - cut(columns, rank)};
    std::vector<char> found(share.height * share.width * element_size), expected(element_size);
    Index right = 0;
    for (Index k = 0; k < variables * records; ++k) {
        read(k / records, k % records, share, found.data());
        const char* next = found.data();
        for (Index row = share.row; row < share.row + share.height; ++row)
            for (Index column = share.column; column < share.column + share.width; ++column, next += element_size) {
                put_value(k / records, k % records, row, column, expected.data());
                right += std::ranges::equal(expected, std::span{next, expected.size()});
            }
    }
    if (over_ranks(MPI_SUM, right) < elements_) throw std::runtime_error{"wrong values in the file"};
}

void Workload::report(unsigned long long spanio_transfers) const {
    const bool used = over_ranks(MPI_MAX, spanio_transfers > 0) != 0;
    if (rank == 0)
        std::printf("{\"seconds\": %.6f, \"mib\": %.6f, \"extra_mib\": %.1f, \"used_spanio\": %s}\n", seconds_,
                    elements_ * element_size / 1048576.0, extra_kib_ / 1024.0, used ? "true" : "false");
}

int run_workload(int argc, char** argv, void (*run)(Workload&)) {
    MPI_Init(&argc, &argv);
    try {
        Workload work{std::span{argv + 1, argv + argc}};
        run(work);
        MPI_Info_free(&work.hints);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return MPI_Finalize();
}

}  // namespace spanio::bench
