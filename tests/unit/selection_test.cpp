// Selections against HDF5's own iterator.

#include "driver/selection.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "driver/selection_reader.hpp"
#include "tests/support/random_layout.hpp"

namespace spanio::driver {
namespace {

using adio::Layout;
using test::Pick;

constexpr auto pick = test::pick_shrinking;

void select_box(const Id& space, H5S_seloper_t how, const Shape& start, const Shape& size) {
    checked(H5Sselect_hyperslab(space.get(), how, start.data(), nullptr, size.data(), nullptr), "select");
}

void select_points(const Id& space, const Shape& coordinates) {
    const std::size_t points = coordinates.size() / H5Sget_simple_extent_ndims(space.get());
    checked(H5Sselect_elements(space.get(), H5S_SELECT_SET, points, coordinates.data()), "select");
}

void set_offset(const Id& space, const std::vector<hssize_t>& offset) {
    checked(H5Soffset_simple(space.get(), offset.data()), "H5Soffset_simple");
}

Shape random_shape(std::size_t rank, Count longest) {
    Shape shape(rank);
    for (hsize_t& length : shape) length = pick(1, longest);
    return shape;
}

void select_random_lattice(const Id& space, const Shape& dims, H5S_seloper_t how) {
    Shape start = dims, stride = dims, count = dims, block = dims;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        const auto length = static_cast<Count>(dims[axis]);
        const bool is_whole = pick(0, 4) == 0;
        const Count first = is_whole ? 0 : pick(0, length / 2);
        const Count each = is_whole ? length : pick(1, std::min(length - first, pick(1, length)));
        start[axis] = first;
        block[axis] = each;
        stride[axis] = each + pick(0, 3);
        count[axis] = pick(1, 1 + (length - first - each) / static_cast<Count>(stride[axis]));
    }
    checked(H5Sselect_hyperslab(space.get(), how, start.data(), stride.data(), count.data(), block.data()), "select");
}

void move_at_random(const Id& space, const Shape& dims) {
    Shape low = dims;
    Shape high = dims;
    if (H5Sget_select_npoints(space.get()) == 0) return;
    checked(H5Sget_select_bounds(space.get(), low.data(), high.data()), "bounds");
    std::vector<hssize_t> offset;
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
        offset.push_back(pick(-static_cast<Count>(low[axis]), static_cast<Count>(dims[axis] - 1 - high[axis])));
    set_offset(space, offset);
}

Id random_space() {
    const Count rank = pick(1, 4);
    const Shape dims = random_shape(rank, std::array{200, 40, 12, 7}.at(rank - 1));
    Id space = simple_space(dims);
    const Count kind = pick(0, 9);
    if (kind == 0) return space;
    if (kind <= 3) {
        Shape coordinates;
        for (Count points = pick(1, 30); points > 0; --points) {
            Shape point;
            for (const hsize_t length : dims) point.push_back(pick(0, static_cast<Count>(length) - 1));
            for (Count more = pick(1, 3); more > 0 && point.back() < dims.back(); --more, ++point.back())
                coordinates.insert(coordinates.end(), point.begin(), point.end());
        }
        select_points(space, coordinates);
    } else {
        select_random_lattice(space, dims, H5S_SELECT_SET);
        constexpr std::array ways{H5S_SELECT_OR, H5S_SELECT_OR, H5S_SELECT_OR, H5S_SELECT_XOR, H5S_SELECT_NOTB};
        for (Count more = kind <= 5 ? 0 : pick(1, 6); more > 0; --more) {
            select_random_lattice(space, dims, ways.at(pick(0, ways.size() - 1)));
            // With a wrong regular form, the iterator is no oracle.
            drop_regular_form(space.get());
        }
    }
    if (pick(0, 1) == 0) move_at_random(space, dims);
    return space;
}

/// The row-major index of each element, in HDF5's order.
std::vector<Count> indices_of(const Id& space) {
    std::vector<Count> indices;
    const Id iterator{H5Ssel_iter_create(space.get(), 1, 0), "H5Ssel_iter_create"};
    while (std::ssize(indices) < H5Sget_select_npoints(space.get())) {
        std::array<hsize_t, 100> starts{};
        std::array<std::size_t, 100> lengths{};
        std::size_t runs = 0;
        std::size_t elements = 0;
        checked(H5Ssel_iter_get_seq_list(iterator.get(), starts.size(), SIZE_MAX, &runs, &elements, starts.data(),
                                         lengths.data()),
                "H5Ssel_iter_get_seq_list");
        for (std::size_t run = 0; run < runs; ++run)
            for (std::size_t k = 0; k < lengths.at(run); ++k) indices.push_back(static_cast<Count>(starts.at(run) + k));
    }
    return indices;
}

/// The chunk, offset and stream position of each element.
using Places = std::vector<std::array<Count, 3>>;

Places places_of(const std::vector<Tile>& tiles, Bytes size) {
    Places places;
    for (const Tile& tile : tiles)
        tile.layout.walk([&](const adio::Batch& batch) {
            batch.for_each([&](adio::Run run) {
                for (Bytes k = 0; k < run.length; k += size)
                    places.push_back({tile.chunk, run.offset + k, run.position + k});
            });
        });
    return places;
}

Places expected_places(const std::vector<Count>& indices, const Shape& dims, const Shape& chunk, Bytes size) {
    Places places;
    for (hsize_t index : indices) {
        hsize_t number = 0;
        hsize_t offset = 0;
        hsize_t chunks = 1;
        hsize_t pitch = size;
        for (std::size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) {
            number += index % dims[axis] / chunk[axis] * chunks;
            offset += index % dims[axis] % chunk[axis] * pitch;
            chunks *= (dims[axis] + chunk[axis] - 1) / chunk[axis];
            pitch *= chunk[axis];
        }
        places.push_back({static_cast<Count>(number), static_cast<Count>(offset), std::ssize(places) * size});
    }
    return places;
}

/// Keeps the order of an element's duplicates, which decides a write.
Places sorted(Places places) {
    std::ranges::stable_sort(places, {}, [](const auto& place) { return std::pair{place[0], place[1]}; });
    return places;
}

/// Names the first layout that is wrong, if any is.
std::string fault_of(const Id& space, const Shape& chunk, Bytes size) {
    const Selection selection{space.get()};
    const std::vector<Count> indices = indices_of(space);
    const Places in_order = expected_places(indices, selection.dims(), selection.dims(), size);
    const std::vector<Tile> tiles = selection.tiles(chunk, size);
    if (selection.count() != std::ssize(indices)) return "count";
    if (places_of({{0, selection.in_memory(size)}}, size) != in_order) return "in_memory";
    if (sorted(places_of({{0, selection.in_file(size)}}, size)) != sorted(in_order)) return "in_file";
    if (!selection.in_file(size).ascending()) return "order in the file";
    if (sorted(places_of(tiles, size)) != sorted(expected_places(indices, selection.dims(), chunk, size)))
        return "tiles";
    if (std::ranges::adjacent_find(tiles, std::greater_equal{}, &Tile::chunk) != tiles.end()) return "order of tiles";
    for (const Tile& tile : tiles)
        if (tile.layout.empty() || !tile.layout.ascending()) return "order in a tile";
    return "";
}

std::uint64_t identity_of(const Id& space) { return Selection{space.get()}.in_file(4).identity(); }

std::size_t distinct_layouts(const std::vector<Tile>& tiles) {
    std::set<std::uint64_t> identities;
    for (const Tile& tile : tiles) identities.insert(tile.layout.identity());
    return identities.size();
}

/// Rows of `height` with ragged runs: more blocks than any first page holds.
Id ragged(const Shape& dims, hsize_t height, unsigned seed) {
    const Pick draw = test::seeded_pick(seed);
    Id space = simple_space(dims);
    H5Sselect_none(space.get());
    for (hsize_t row = 0; row + height < dims[0]; row += height)
        for (hsize_t column = draw(1, 3); column + 4 < dims[1]; column += draw(4, 6))
            select_box(space, H5S_SELECT_OR, {row, column}, {height, static_cast<hsize_t>(draw(1, 3))});
    return space;
}

RC_GTEST_PROP(Selection, HasTheElementsOfHdf5sIterator, ()) {
    // The cache stays warm across cases, so a false hit shows too.
    for (int round = 0; round < 3; ++round) {
        const Id space = random_space();
        const Shape chunk = random_shape(H5Sget_simple_extent_ndims(space.get()), pick(1, 30));
        RC_ASSERT(fault_of(space, chunk, pick(1, 24)) == "");
    }
}

RC_GTEST_PROP(Selection, SharesLayoutsWithItsTranslations, ()) {
    const Id space = random_space();
    RC_PRE(H5Sget_select_type(space.get()) != H5S_SEL_ALL);
    const Shape dims = Selection{space.get()}.dims();
    const std::uint64_t identity = identity_of(space);
    set_offset(space, std::vector<hssize_t>(dims.size()));
    move_at_random(space, dims);
    RC_ASSERT(identity_of(space) == identity);
    RC_ASSERT(fault_of(space, random_shape(dims.size(), 9), 4) == "");
}

TEST(Selection, TakesScalarNullAndEmptySpaces) {
    const Id scalar{H5Screate(H5S_SCALAR), "H5Screate"};
    EXPECT_EQ(Selection{scalar.get()}.in_file(8), Layout::contiguous(8));
    EXPECT_EQ(Selection{scalar.get()}.in_memory(8), Layout::contiguous(8));
    H5Sselect_none(scalar.get());
    for (const Id& space :
         {Id{H5Screate(H5S_NULL), "H5Screate"}, Id{H5Scopy(scalar.get()), "H5Scopy"}, simple_space({3, 0})}) {
        const Selection selection{space.get()};
        EXPECT_EQ(selection.count(), 0);
        EXPECT_TRUE(selection.in_file(4).empty() && selection.in_memory(4).empty());
        EXPECT_TRUE(selection.tiles(Shape(selection.dims().size(), 2), 4).empty());
    }
}

TEST(Selection, KeepsTheBlocksThatHdf5sRegularFormLoses) {
    const Id space = simple_space({10});
    select_box(space, H5S_SELECT_SET, {2}, {1});
    H5Sselect_hyperslab(space.get(), H5S_SELECT_OR, Shape{0}.data(), Shape{2}.data(), Shape{3}.data(), nullptr);
    set_offset(space, {1});
    EXPECT_EQ(places_of({{0, Selection{space.get()}.in_file(1)}}, 1), (Places{{0, 1, 0}, {0, 3, 1}, {0, 5, 2}}));
}

TEST(Selection, KeepsAStridedHyperslabThatStartsAtAnEarlierBlock) {
    const Id space = simple_space({10});
    select_box(space, H5S_SELECT_SET, {1}, {2});
    H5Sselect_hyperslab(space.get(), H5S_SELECT_OR, Shape{1}.data(), Shape{4}.data(), Shape{2}.data(), Shape{2}.data());
    EXPECT_EQ(places_of({{0, Selection{space.get()}.in_file(1)}}, 1),
              (Places{{0, 1, 0}, {0, 2, 1}, {0, 5, 2}, {0, 6, 3}}));
}

TEST(Selection, TakesThirtyTwoAxes) {
    Shape dims(H5S_MAX_RANK, 1);
    dims[0] = dims[13] = dims[31] = 5;
    const Id space = simple_space(dims);
    Shape start(dims.size(), 0);
    Shape size(dims.size(), 1);
    size[0] = size[13] = size[31] = 3;
    select_box(space, H5S_SELECT_SET, start, size);
    EXPECT_EQ(fault_of(space, size, 2), "");
    start[0] = start[13] = start[31] = 2;
    select_box(space, H5S_SELECT_OR, start, size);
    EXPECT_EQ(fault_of(space, size, 2), "");
}

TEST(Selection, RefusesToLeaveTheExtent) {
    const QuietErrors quiet;
    const Id space = simple_space({10, 10});
    select_box(space, H5S_SELECT_SET, {8, 0}, {3, 1});
    EXPECT_THROW(Selection{space.get()}, Error);
    select_points(space, {1, 1, 5, 9});
    set_offset(space, {0, 1});
    EXPECT_THROW(Selection{space.get()}, Error);
    set_offset(space, {-2, 0});
    EXPECT_THROW(Selection{space.get()}, Error);
    set_offset(space, {0, 0});
    const Shape ones{1, 1};
    H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, ones.data(), nullptr, ones.data(), Shape{H5S_UNLIMITED, 1}.data());
    EXPECT_THROW(Selection{space.get()}, Error);
}

TEST(Selection, RefusesOffsetsThatOverflow) {
    const Id space = simple_space({hsize_t{1} << 31, hsize_t{1} << 31});
    select_box(space, H5S_SELECT_SET, {hsize_t{1} << 30, 5}, {2, 2});
    const Selection selection{space.get()};
    EXPECT_THROW(selection.in_file(8), Error);
    EXPECT_EQ(selection.tiles({1024, 1024}, 8).at(0).chunk, Count{1} << 41);
}

TEST(Selection, TellsApartSelectionsThatDifferInOneLateElement) {
    for (const hsize_t height : {1, 3}) {
        std::set<std::uint64_t> identities;
        for (const hsize_t row : {90, 93, 90}) {
            const Id space = ragged({100, 200}, height, 1);
            select_box(space, H5S_SELECT_OR, {0, 0}, {1, 1});
            select_box(space, H5S_SELECT_OR, {row, 0}, {1, 1});
            EXPECT_EQ(fault_of(space, {16, 48}, 4), "");
            identities.insert(identity_of(space));
        }
        EXPECT_EQ(identities.size(), 2);
    }
}

TEST(Selection, PagesThroughAHugeListOfBlocks) {
    const Id space = simple_space({1600, 1100});
    H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, Shape{0, 0}.data(), Shape{3, 2}.data(), Shape{520, 520}.data(),
                        Shape{2, 1}.data());
    select_box(space, H5S_SELECT_OR, {1599, 7}, {1, 1});
    const Layout layout = Selection{space.get()}.in_file(1);
    EXPECT_EQ(test::offsets_of(layout), indices_of(space));
    EXPECT_LT(layout.memory_use(), 10 * adio::mib);
    EXPECT_EQ(Selection{space.get()}.in_file(1).identity(), layout.identity());
}

TEST(Selection, SortsManyPointsAndSeesASwapInTheSameDataspace) {
    const Pick draw = test::seeded_pick(1);
    for (const Shape& dims : {Shape{9000}, Shape{90, 100}}) {
        const Id space = simple_space(dims);
        Shape coordinates(7000 * dims.size());
        for (std::size_t k = 0; k < coordinates.size(); ++k)
            coordinates[k] = draw(0, static_cast<Count>(dims[k % dims.size()]) - 1);
        for (int round = 0; round < 2; ++round) {
            select_points(space, coordinates);
            EXPECT_EQ(fault_of(space, Shape(dims.size(), 32), 12), "");
            std::swap(coordinates.back(), coordinates[coordinates.size() - 1 - dims.size()]);
        }
    }
}

TEST(Selection, StaysCompactOverManyChunks) {
    const Id line = simple_space({100'000'000});
    const std::array<hsize_t, 4> start_stride_count_block{2, 7, 14'000'000, 3};
    const auto& [start, stride, count, block] = start_stride_count_block;
    H5Sselect_hyperslab(line.get(), H5S_SELECT_SET, &start, &stride, &count, &block);
    const Selection strided{line.get()};
    EXPECT_LT(strided.in_file(8).memory_use(), 1024);
    EXPECT_EQ(strided.tiles({1000}, 8).size(), 98'000);
    EXPECT_LE(distinct_layouts(strided.tiles({1000}, 8)), 9);

    const Id plane = simple_space({10'000, 10'000});
    select_box(plane, H5S_SELECT_SET, {0, 0}, {9000, 5000});
    select_box(plane, H5S_SELECT_OR, {5000, 0}, {5000, 10'000});
    const std::vector<Tile> tiles = Selection{plane.get()}.tiles({100, 100}, 8);
    EXPECT_EQ(tiles.size(), 7500);
    EXPECT_LE(distinct_layouts(tiles), 150);
}

TEST(Selection, JoinsWholeRowsAndChunks) {
    const Id space = simple_space({40, 30, 20});
    EXPECT_EQ(Selection{space.get()}.in_file(4).run_count(), 1);
    for (const Tile& tile : Selection{space.get()}.tiles({10, 30, 20}, 4)) EXPECT_EQ(tile.layout.run_count(), 1);
    select_box(space, H5S_SELECT_SET, {1, 0, 0}, {20, 30, 20});
    select_box(space, H5S_SELECT_OR, {25, 0, 0}, {3, 30, 20});
    EXPECT_EQ(Selection{space.get()}.in_file(4).run_count(), 2);
}

TEST(Selection, ReusesTilesForEachAppendedRecord) {
    std::set<std::uint64_t> identities;
    for (hsize_t record = 0; record < 9; ++record) {
        const Id space = simple_space({record + 1, 50});
        select_box(space, H5S_SELECT_SET, {record, 3}, {1, 4});
        select_box(space, H5S_SELECT_OR, {record, 9}, {1, 30});
        EXPECT_EQ(fault_of(space, {4, 25}, 4), "");
        for (const Tile& tile : Selection{space.get()}.tiles({4, 25}, 4)) identities.insert(tile.layout.identity());
    }
    EXPECT_EQ(identities.size(), 2);
}

TEST(Selection, ForgetsOldLayoutsButKeepsLiveSelectionsWorking) {
    const Id space = simple_space({123});
    const Selection held{space.get()};
    const std::uint64_t first = identity_of(space);
    for (hsize_t length = 1000; length < 2000; ++length) identity_of(simple_space({length}));
    const std::uint64_t second = identity_of(space);
    EXPECT_NE(second, first);
    forget_selections();
    EXPECT_NE(identity_of(space), second);
    EXPECT_EQ(held.in_file(4).identity(), first);
}

}  // namespace
}  // namespace spanio::driver
