// Layouts to MPI datatypes and back, with MPI_Pack as the judge of which bytes a type has.

#include "adio/datatype.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <climits>
#include <numeric>

#include "tests/support/random_layout.hpp"

namespace spanio::adio {
namespace {

constexpr auto pick = test::pick_shrinking;

int pick_int(int lowest, int highest) { return static_cast<int>(pick(lowest, highest)); }

/// The size, and the span of the bytes.
std::pair<Bytes, Extent> measure(MPI_Datatype type) {
    MPI_Count size = 0;
    MPI_Count begin = 0;
    MPI_Count span = 0;
    MPI_Type_size_x(type, &size);
    MPI_Type_get_true_extent_x(type, &begin, &span);
    return {size, {begin, begin + span}};
}

/// Packs memory in which each byte holds one digit of its own offset, for every digit.
std::vector<Bytes> packed_offsets(MPI_Datatype type, int count) {
    const auto [size, bytes] = measure(type);
    std::vector<Bytes> offsets(size * count);
    if (offsets.empty()) return offsets;
    MPI_Aint lower_bound = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    const Extent span = hull({0, 1}, hull(bytes, bytes.shifted((count - 1) * extent)));
    std::vector<unsigned char> memory(span.size());
    std::vector<unsigned char> packed(offsets.size());
    std::ranges::fill(offsets, span.begin);
    for (int bit = 0; (span.size() >> bit) != 0; bit += CHAR_BIT) {
        for (Bytes at = 0; at < span.size(); ++at) memory[at] = static_cast<unsigned char>(at >> bit);
        int position = 0;
        MPI_Pack(&memory[-span.begin], count, type, packed.data(), static_cast<int>(packed.size()), &position,
                 MPI_COMM_SELF);
        for (std::size_t k = 0; k < packed.size(); ++k) offsets[k] += Bytes{packed[k]} << bit;
    }
    return offsets;
}

std::vector<int> picks(int count, int lowest, int highest) {
    std::vector<int> values(count);
    for (int& value : values) value = pick_int(lowest, highest);
    return values;
}

template <class T>
std::vector<T> as(const std::vector<int>& values) {
    return {values.begin(), values.end()};
}

int any_array_order() { return pick(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN; }

void make_subarray(MPI_Datatype item, [[maybe_unused]] bool large, MPI_Datatype* made) {
    const int rank = pick_int(1, 3);
    const auto blocks = picks(rank, 1, 3);
    const auto starts = picks(rank, 0, 2);
    auto sizes = picks(rank, 0, 1);
    for (int k = 0; k < rank; ++k) sizes[k] += starts[k] + blocks[k];
#if MPI_VERSION >= 4
    if (large)
        return void(MPI_Type_create_subarray_c(rank, as<MPI_Count>(sizes).data(), as<MPI_Count>(blocks).data(),
                                               as<MPI_Count>(starts).data(), any_array_order(), item, made));
#endif
    MPI_Type_create_subarray(rank, sizes.data(), blocks.data(), starts.data(), any_array_order(), item, made);
}

void make_darray(MPI_Datatype item, [[maybe_unused]] bool large, MPI_Datatype* made) {
    const int rank = pick_int(1, 3);
    const auto sizes = picks(rank, 1, 9);
    auto grid = picks(rank, 1, 3);
    auto blocks = picks(rank, 1, 3);
    std::vector<int> ways(rank);
    for (int k = 0; k < rank; ++k) {
        ways[k] = std::array<int, 3>{MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}[pick(0, 2)];
        if (ways[k] == MPI_DISTRIBUTE_NONE) grid[k] = 1;
        if (ways[k] == MPI_DISTRIBUTE_BLOCK) blocks[k] += sizes[k] / grid[k];
        if (pick(0, 1) == 0) blocks[k] = MPI_DISTRIBUTE_DFLT_DARG;
    }
    const int processes = std::reduce(grid.begin(), grid.end(), 1, std::multiplies{});
    const int process = pick_int(0, processes - 1);
#if MPI_VERSION >= 4
    if (large)
        return void(MPI_Type_create_darray_c(processes, process, rank, as<MPI_Count>(sizes).data(), ways.data(),
                                             blocks.data(), grid.data(), any_array_order(), item, made));
#endif
    MPI_Type_create_darray(processes, process, rank, sizes.data(), ways.data(), blocks.data(), grid.data(),
                           any_array_order(), item, made);
}

/// Any nesting of constructors. `owned` keeps the derived types.
MPI_Datatype random_type(std::vector<Datatype>& owned, int depth) {
    if (depth == 0) return std::array{MPI_BYTE, MPI_INT, MPI_DOUBLE, MPI_SHORT_INT, MPI_DOUBLE_INT}[pick(0, 4)];
    MPI_Datatype item = random_type(owned, pick_int(0, depth - 1));
    if (measure(item).first == 0) item = MPI_INT;  // MPI libraries crash on some types of empty items
    const int count = pick_int(1, 4);
    const auto lengths = picks(count, 0, 3);
    const auto places = picks(count, -6, 12);
    const auto bytes = as<MPI_Aint>(picks(count, -50, 200));
    const int stride = 2 * places[0];  // Open MPI packs a stride of -1 bytes wrongly
    std::vector<MPI_Datatype> items(count, item);
    items.back() = random_type(owned, 0);

    MPI_Datatype* made = owned.emplace_back().out();
    switch (pick(0, MPI_VERSION >= 4 ? 15 : 11)) {
        case 0: MPI_Type_contiguous(count, item, made); break;
        case 1: MPI_Type_vector(count, lengths[0], stride, item, made); break;
        case 2: MPI_Type_create_hvector(count, lengths[0], MPI_Aint{9} * stride, item, made); break;
        case 3: MPI_Type_indexed(count, lengths.data(), places.data(), item, made); break;
        case 4: MPI_Type_create_hindexed(count, lengths.data(), bytes.data(), item, made); break;
        case 5: MPI_Type_create_indexed_block(count, lengths[0], places.data(), item, made); break;
        case 6: MPI_Type_create_hindexed_block(count, lengths[0], bytes.data(), item, made); break;
        case 7: MPI_Type_create_struct(count, lengths.data(), bytes.data(), items.data(), made); break;
        case 8: MPI_Type_create_resized(item, places[0], pick(1, 40), made); break;
        case 9: MPI_Type_dup(item, made); break;
        case 10: make_subarray(item, false, made); break;
        case 11: make_darray(item, false, made); break;
#if MPI_VERSION >= 4
        case 12: make_subarray(item, true, made); break;
        case 13: make_darray(item, true, made); break;
        case 14: MPI_Type_vector_c(count, lengths[0], stride, item, made); break;
        case 15:
            MPI_Type_create_struct_c(count, as<MPI_Count>(lengths).data(), as<MPI_Count>(places).data(), items.data(),
                                     made);
            break;
#endif
    }
    MPI_Type_commit(made);
    return *made;
}

int combiner_of(MPI_Datatype type) {
    int unused = 0;
    int combiner = 0;
    MPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
    return combiner;
}

RC_GTEST_PROP(Datatype, DecodesToTheBytesThatMpiPacks, ()) {
    std::vector<Datatype> owned;
    MPI_Datatype type = random_type(owned, 3);
    const int count = pick_int(0, 3);
    RC_PRE(measure(type).first < 20'000 && measure(type).second.size() < 200'000);
    const Layout layout = to_layout(type, count);
    RC_ASSERT(test::offsets_of(layout) == packed_offsets(type, count));
    RC_ASSERT((layout.positions() == Extent{0, layout.size()}));
}

RC_GTEST_PROP(Datatype, EncodesTheBytesOfALayoutAndDecodesThemAgain, ()) {
    const auto order = pick(0, 1) == 0 ? test::Order::ascending : test::Order::any;
    const test::ModelledLayout model = test::random_layout(pick, order);
    const Datatype type = to_datatype(model.layout);
    RC_ASSERT(packed_offsets(type.get(), 1) == model.offsets);
    RC_ASSERT(test::offsets_of(to_layout(type.get())) == model.offsets);
}

TEST(Datatype, UsesTheMostCompactConstructor) {
    const auto combiner = [](const std::vector<Extent>& extents) {
        return combiner_of(to_datatype(Layout::of_extents(extents)).get());
    };
    EXPECT_EQ(combiner({{0, 4}, {4, 9}}), MPI_COMBINER_CONTIGUOUS);
    EXPECT_EQ(combiner({{0, 4}, {8, 12}, {16, 20}}), MPI_COMBINER_HVECTOR);
    EXPECT_EQ(combiner({{0, 4}, {8, 12}, {20, 24}}), MPI_COMBINER_HINDEXED_BLOCK);
    EXPECT_EQ(combiner({{0, 4}, {8, 10}, {20, 24}}), MPI_COMBINER_HINDEXED);
}

TEST(Datatype, FindsStridedStretchesAndSharesEqualOnes) {
    std::vector<Extent> extents;
    for (const Bytes start : {0, 100'000, 300'000})
        for (Bytes k = 0; k < 5000; ++k) extents.push_back(Extent{0, 4}.shifted(start + 16 * k));
    EXPECT_EQ(combiner_of(to_datatype(Layout::of_extents(extents)).get()), MPI_COMBINER_HINDEXED_BLOCK);

    extents.insert(extents.begin() + 5000, {{90'000, 90'001}, {90'005, 90'012}});
    const Layout listed = Layout::of_extents(extents);
    const Layout decoded = to_layout(to_datatype(listed).get());
    EXPECT_EQ(test::offsets_of(decoded), test::offsets_of(listed));
    EXPECT_LT(decoded.memory_use(), 4 * kib);
}

/// The types that a derived type is made of.
std::vector<Datatype> parts_of(MPI_Datatype type) {
    int integers = 0;
    int addresses = 0;
    int count = 0;
    int combiner = 0;
    MPI_Type_get_envelope(type, &integers, &addresses, &count, &combiner);
    std::vector<MPI_Datatype> parts(count);
    MPI_Type_get_contents(type, integers, addresses, count, std::vector<int>(integers).data(),
                          std::vector<MPI_Aint>(addresses).data(), parts.data());
    return {parts.begin(), parts.end()};
}

TEST(Datatype, FollowsTheSpanTree) {
    const Layout row = Layout::of_extents(std::vector<Extent>{{0, 4}, {8, 10}, {20, 24}});
    const Layout rows{Layout::List{row.repeated(5, 32), row.repeated(9, 32).shifted({640, 5 * row.size()})}};
    const Datatype type = to_datatype(rows);
    ASSERT_EQ(combiner_of(type.get()), MPI_COMBINER_STRUCT);
    for (const Datatype& span : parts_of(type.get())) {
        ASSERT_EQ(combiner_of(span.get()), MPI_COMBINER_HVECTOR);
        EXPECT_EQ(combiner_of(parts_of(span.get()).front().get()), MPI_COMBINER_HINDEXED);
    }
}

TEST(Datatype, DecodesPredefinedTypes) {
    std::vector<MPI_Datatype> types{MPI_PACKED, MPI_C_DOUBLE_COMPLEX, MPI_2INT, MPI_LONG_INT, MPI_FLOAT_INT};
    MPI_Type_create_f90_integer(9, &types.emplace_back());
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &types.emplace_back());
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &types.emplace_back());
    for (MPI_Datatype type : types) {
        Datatype nested;
        MPI_Type_vector(2, 2, 3, type, nested.out());
        MPI_Type_commit(nested.out());
        EXPECT_EQ(test::offsets_of(to_layout(nested.get(), 2)), packed_offsets(nested.get(), 2));
    }
}

void expect_same_outline(const Layout& layout) {
    const Datatype type = to_datatype(layout);
    EXPECT_EQ(measure(type.get()), std::pair(layout.size(), layout.offsets()));
    const Layout decoded = to_layout(type.get());
    EXPECT_EQ(decoded.size(), layout.size());
    EXPECT_EQ(decoded.offsets(), layout.offsets());
    EXPECT_EQ(decoded.run_count(), layout.run_count());
    EXPECT_TRUE(decoded.ascending());
    EXPECT_LT(decoded.memory_use(), 4 * kib);
}

TEST(Datatype, ExpressesCountsAndBlocksAboveIntMax) {
    constexpr Bytes big = (Bytes{1} << 31) + 4096;
    for (const Bytes size : {Bytes{INT_MAX}, Bytes{INT_MAX} + 1, big, (Bytes{1} << 45) + 3}) {
        expect_same_outline(Layout::contiguous(size));
        expect_same_outline(Layout::contiguous(3).repeated(size, 8).shifted({5, 0}));
    }
    expect_same_outline(Layout::contiguous(big).repeated(3, big + 1));
    expect_same_outline(Layout::of_extents(std::vector<Extent>{{0, 5}, {8, 8 + big}, {big + 9, big + 16}}));
}

TEST(Datatype, KeepsHugeArraysCompact) {
    constexpr int side = 1 << 18;
    const std::array sizes{side, side, side};
    const std::array blocks{side - 2, side - 2, 1};
    const std::array starts{1, 1, 7};
    Datatype face;
    MPI_Type_create_subarray(3, sizes.data(), blocks.data(), starts.data(), MPI_ORDER_C, MPI_INT, face.out());
    const Layout layout = to_layout(face.get());
    EXPECT_EQ(measure(face.get()), std::pair(layout.size(), layout.offsets()));
    expect_same_outline(layout);
}

TEST(Datatype, KeepsHugeCyclicArraysCompact) {
    const std::array sizes{1 << 28, (1 << 28) + 5};
    const std::array<int, 2> ways{MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC};
    const std::array blocks{1, 4};
    const std::array grid{2, 2};
    Datatype share;
    MPI_Type_create_darray(4, 3, 2, sizes.data(), ways.data(), blocks.data(), grid.data(), MPI_ORDER_C, MPI_INT,
                           share.out());
    const Layout layout = to_layout(share.get());
    EXPECT_EQ(measure(share.get()), std::pair(layout.size(), layout.offsets()));
    expect_same_outline(layout);
}

TEST(Datatype, RefusesWhatNamesNoBytes) {
    EXPECT_THROW(to_layout(MPI_DATATYPE_NULL), Error);
    EXPECT_THROW(to_layout(MPI_INT, -1), Error);
    EXPECT_THROW(to_layout(MPI_DOUBLE, max_offset), Error);
}

}  // namespace
}  // namespace spanio::adio
