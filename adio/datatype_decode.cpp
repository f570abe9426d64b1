#include <map>

#include "adio/datatype.hpp"

namespace spanio::adio {
namespace {

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
constexpr int unnamed_pair = MPI_COMBINER_VALUE_INDEX;
#else
constexpr int unnamed_pair = -1;
#endif

/// How a type was made, and how many arguments of each kind that took.
struct Envelope {
    int combiner = MPI_COMBINER_NAMED;
#if MPI_VERSION >= 4
    MPI_Count integers = 0, addresses = 0, large_counts = 0, types = 0;
#else
    int integers = 0, addresses = 0, large_counts = 0, types = 0;
#endif

    explicit Envelope(MPI_Datatype type) {
#if MPI_VERSION >= 4
        const int status = MPI_Type_get_envelope_c(type, &integers, &addresses, &large_counts, &types, &combiner);
#else
        const int status = MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
#endif
        check_mpi(status, "MPI_Type_get_envelope");
    }

    bool predefined() const {
        return combiner == MPI_COMBINER_NAMED || combiner == unnamed_pair || combiner == MPI_COMBINER_F90_REAL ||
               combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
    }
};

/// The arguments of a derived type's constructor.
class Arguments {
public:
    Arguments(MPI_Datatype type, const Envelope& envelope) : types_(envelope.types) {
        std::vector<int> integers(envelope.integers);
        std::vector<MPI_Aint> addresses(envelope.addresses);
        std::vector<MPI_Count> large_counts(envelope.large_counts);
#if MPI_VERSION >= 4
        const int status =
            MPI_Type_get_contents_c(type, envelope.integers, envelope.addresses, envelope.large_counts, envelope.types,
                                    integers.data(), addresses.data(), large_counts.data(), types_.data());
#else
        const int status = MPI_Type_get_contents(type, envelope.integers, envelope.addresses, envelope.types,
                                                 integers.data(), addresses.data(), types_.data());
#endif
        check_mpi(status, "MPI_Type_get_contents");
        numbers_.assign(integers.begin(), integers.end());
        numbers_.insert(numbers_.end(), addresses.begin(), addresses.end());
        const int before_large = envelope.combiner == MPI_COMBINER_SUBARRAY ? 1
                                 : envelope.combiner == MPI_COMBINER_DARRAY ? 3
                                                                            : 0;
        numbers_.insert(numbers_.begin() + before_large, large_counts.begin(), large_counts.end());
    }

    std::span<const MPI_Datatype> types() const { return types_; }

    /// The numbers come in the order of the constructor's parameters, whatever their C types.
    Count next() { return next(1).front(); }
    std::span<const Count> next(Count count) { return std::span{numbers_}.subspan((taken_ += count) - count, count); }

private:
    std::vector<MPI_Datatype> types_;
    std::vector<Count> numbers_;
    Count taken_ = 0;
};

/// Goes through a builder so that a few runs become one batch of the walk.
Layout repeat(const Layout& item, Count count, Bytes stride) {
    if (count == 1) return item;
    LayoutBuilder builder;
    builder.add(item);
    return builder.finish().repeated(count, stride);
}

/// A layout and the distance to its next copy.
struct Item {
    Layout layout;
    Bytes extent = 0;

    Layout times(Count count) const { return repeat(layout, count, extent); }
};

/// Blocks that follow each other in the stream.
class Blocks {
public:
    void add(const Item& item, Count count, Bytes displacement) {
        const Bytes size = checked_product(item.layout.size(), count);
        if (item.layout.run_count() == 1 && item.layout.size() == item.extent)
            builder_.add({checked_sum(displacement, item.layout.offsets().begin), position_, size});
        else
            builder_.add(item.times(count).shifted({displacement, position_}));
        position_ = checked_sum(position_, size);
    }
    Layout finish() { return builder_.finish(); }

private:
    LayoutBuilder builder_;
    Bytes position_ = 0;
};

/// What an array type takes from an axis of `size` items: `block` of them in every `period`, from `first` on.
struct Axis {
    Count size = 0;
    Count first = 0;
    Count block = 0;
    Count period = 0;

    Item select(const Item& item) const {
        Blocks blocks;
        if (first < size && block > 0) {
            const Count whole = (size - first + period - block) / period;
            const Count tail = first + whole * period;
            blocks.add({item.times(block), checked_product(period, item.extent)}, whole,
                       checked_product(first, item.extent));
            if (tail < size) blocks.add(item, size - tail, checked_product(tail, item.extent));
        }
        return {blocks.finish(), checked_product(size, item.extent)};
    }
};

Layout decode_array(std::vector<Axis> axes, Count order, Item item) {
    if (order == MPI_ORDER_C) std::ranges::reverse(axes);
    for (const Axis& axis : axes) item = axis.select(item);
    return item.layout;
}

Layout decode_subarray(Arguments& arguments, const Item& item) {
    const Count rank = arguments.next();
    const auto sizes = arguments.next(rank);
    const auto blocks = arguments.next(rank);
    const auto starts = arguments.next(rank);
    std::vector<Axis> axes(rank);
    for (Count k = 0; k < rank; ++k) axes[k] = {sizes[k], starts[k], blocks[k], sizes[k]};
    return decode_array(std::move(axes), arguments.next(), item);
}

Layout decode_darray(Arguments& arguments, const Item& item) {
    Count process = arguments.next(2).back();
    const Count rank = arguments.next();
    const auto sizes = arguments.next(rank);
    const auto distributions = arguments.next(rank);
    const auto blocks = arguments.next(rank);
    const auto grid = arguments.next(rank);
    std::vector<Axis> axes(rank);
    for (Count k = rank - 1; k >= 0; --k) {  // the process grid is in C order, whatever the array's
        Count block = blocks[k];
        if (distributions[k] == MPI_DISTRIBUTE_NONE || block == MPI_DISTRIBUTE_DFLT_DARG)
            block = distributions[k] == MPI_DISTRIBUTE_CYCLIC ? 1 : divide_up(sizes[k], grid[k]);
        axes[k] = {sizes[k], checked_product(process % grid[k], block), block, checked_product(grid[k], block)};
        process /= grid[k];
    }
    return decode_array(std::move(axes), arguments.next(), item);
}

Layout decode_vector(Arguments& arguments, const Item& item, Bytes unit) {
    const Count count = arguments.next();
    const Layout block = item.times(arguments.next());
    return repeat(block, count, checked_product(arguments.next(), unit));
}

enum class Lengths { one_for_all, one_each };

/// The indexed types, which have one item for all blocks, and structs.
Layout decode_blocks(Arguments& arguments, std::span<const Item> items, Lengths given, Bytes unit) {
    const Count count = arguments.next();
    const auto lengths = arguments.next(given == Lengths::one_each ? count : 1);
    const auto displacements = arguments.next(count);
    Blocks blocks;
    for (Count k = 0; k < count; ++k)
        blocks.add(items[items.size() == 1 ? 0 : k], lengths[lengths.size() == 1 ? 0 : k],
                   checked_product(displacements[k], unit));
    return blocks.finish();
}

Layout decode_derived(int combiner, Arguments& arguments, std::span<const Item> items) {
    if (items.empty()) return {};
    const Item& item = items.front();
    switch (combiner) {
        case MPI_COMBINER_DUP:
        case MPI_COMBINER_RESIZED: return item.layout;
        case MPI_COMBINER_CONTIGUOUS: return item.times(arguments.next());
        case MPI_COMBINER_VECTOR: return decode_vector(arguments, item, item.extent);
        case MPI_COMBINER_HVECTOR: return decode_vector(arguments, item, 1);
        case MPI_COMBINER_INDEXED: return decode_blocks(arguments, items, Lengths::one_each, item.extent);
        case MPI_COMBINER_INDEXED_BLOCK: return decode_blocks(arguments, items, Lengths::one_for_all, item.extent);
        case MPI_COMBINER_HINDEXED_BLOCK: return decode_blocks(arguments, items, Lengths::one_for_all, 1);
        case MPI_COMBINER_HINDEXED:
        case MPI_COMBINER_STRUCT: return decode_blocks(arguments, items, Lengths::one_each, 1);
        case MPI_COMBINER_SUBARRAY: return decode_subarray(arguments, item);
        case MPI_COMBINER_DARRAY: return decode_darray(arguments, item);
        default: throw Error{"an MPI datatype has the unknown combiner " + std::to_string(combiner)};
    }
}

Layout decode_predefined(MPI_Datatype type, const Envelope& envelope) {
    MPI_Count size = 0;
    MPI_Count lower_bound = 0;
    MPI_Count span = 0;
    check_mpi(MPI_Type_size_x(type, &size), "MPI_Type_size_x");
    check_mpi(MPI_Type_get_true_extent_x(type, &lower_bound, &span), "MPI_Type_get_true_extent_x");
    if (size == 0 || size == span) return Layout::contiguous(size);
    // Only pairs of a value and an index, such as MPI_SHORT_INT, have a gap.
    const Bytes index =
        to_layout(envelope.combiner == unnamed_pair ? Arguments{type, envelope}.types().back() : MPI_INT).size();
    return Layout::of_extents(std::vector<Extent>{{0, size - index}, {span - index, span}});
}

/// Decodes each type once, so that the layouts of types that share a part share it too.
class Decoder {
public:
    const Item& decode(MPI_Datatype type) {
        if (const auto known = items_.find(type); known != items_.end()) return known->second;
        MPI_Count lower_bound = 0;
        MPI_Count extent = 0;
        check_mpi(MPI_Type_get_extent_x(type, &lower_bound, &extent), "MPI_Type_get_extent_x");
        return items_.emplace(type, Item{layout_of(type), extent}).first->second;
    }

private:
    Layout layout_of(MPI_Datatype type) {
        const Envelope envelope{type};
        if (envelope.predefined()) return decode_predefined(type, envelope);
        Arguments arguments{type, envelope};
        for (MPI_Datatype part : arguments.types())
            if (!Envelope{part}.predefined()) held_.emplace_back(part);
        std::vector<Item> items;
        items.reserve(arguments.types().size());
        for (MPI_Datatype part : arguments.types()) items.push_back(decode(part));
        return decode_derived(envelope.combiner, arguments, items);
    }

    std::map<MPI_Datatype, Item> items_;
    std::vector<Datatype> held_;  // until the end, as MPI may give a freed handle to another type
};

}  // namespace

Layout to_layout(MPI_Datatype type, Count count) {
    if (type == MPI_DATATYPE_NULL) throw Error{"an MPI datatype is MPI_DATATYPE_NULL"};
    if (count < 0) throw Error{"a count of MPI items is negative"};
    if (type == MPI_BYTE) return Layout::contiguous(count);
    return Decoder{}.decode(type).times(count);
}

}  // namespace spanio::adio
