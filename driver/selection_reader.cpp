#include "driver/selection_reader.hpp"

#include "driver/selection_stream.hpp"

namespace spanio::driver {
namespace {

using Coordinates = std::array<hsize_t, H5S_MAX_RANK>;
using Row = std::array<Span, H5S_MAX_RANK>;

/// Whether the runs of a node, whose first index is `start`, come next.
bool skip_node(RunStream& runs, const SpanTree& tree, std::span<const Count> pitches, std::size_t axis,
               std::size_t number, Count start) {
    const SpanTree::Level& level = tree.levels()[axis];
    const SpanTree::Node& node = level.nodes[number];
    if (axis + 1 == pitches.size())
        return std::ranges::all_of(level.spans_of(node), [&](Span span) {
            return runs.skip({start + span.start, span.length});
        });
    for (std::size_t k = node.first_span; k < node.end_span; ++k)
        for (Count index = level.spans[k].start; index < level.spans[k].end(); ++index)
            if (!skip_node(runs, tree, pitches, axis + 1, level.children[k], start + index * pitches[axis]))
                return false;
    return true;
}

/// Compares a tree with blocks, whatever their translation.
class BlockMatcher {
public:
    BlockMatcher(BlockStream& blocks, const SpanTree& tree) : blocks_{blocks}, levels_{tree.levels()} {}

    bool matches() {
        blocks_.rewind();
        const BlockStream::Block first = blocks_.next();
        for (std::size_t axis = 0; axis < levels_.size(); ++axis)
            shift_[axis] = first[axis].start - levels_[axis].spans.front().start;
        blocks_.rewind();
        return skip_node(0, 0) && blocks_.done();
    }

private:
    bool skip_node(std::size_t axis, std::size_t number) {
        const SpanTree::Level& level = levels_[axis];
        for (std::size_t k = level.nodes[number].first_span; k < level.nodes[number].end_span; ++k) {
            expected_[axis] = {level.spans[k].start + shift_[axis], level.spans[k].length};
            if (!(axis + 1 == levels_.size() ? skip_block() : skip_node(axis + 1, level.children[k]))) return false;
        }
        return true;
    }

    bool skip_block() {
        if (blocks_.done()) return false;
        const BlockStream::Block block = blocks_.next();
        for (std::size_t axis = 0; axis < levels_.size(); ++axis)
            if (block[axis] != expected_[axis]) return false;
        return true;
    }

    BlockStream& blocks_;
    const std::vector<SpanTree::Level>& levels_;
    std::array<Count, H5S_MAX_RANK> shift_{};
    Row expected_{};
};

SpanTree tree_of(BlockStream& blocks, std::size_t rank) {
    SpanTree::Builder builder{rank, blocks.size()};
    Row row;
    for (blocks.rewind(); !blocks.done();) {
        const BlockStream::Block block = blocks.next();
        for (std::size_t axis = 0; axis + 1 < rank; ++axis) row[axis] = block[axis];
        builder.start_row({row.data(), rank - 1});
        builder.add(block[rank - 1]);
    }
    return std::move(builder).finish();
}

SpanTree tree_of(RunStream& runs, std::span<const Count> pitches, Count blocks) {
    const std::size_t last = pitches.size() - 1;
    SpanTree::Builder builder{pitches.size(), blocks};
    Row row;
    Span in_row{0, last == 0 ? adio::max_offset : 0};  // the indices of the current row
    for (runs.rewind(); !runs.done();) {
        for (Span run = runs.next(); run.length > 0;) {
            if (run.start >= in_row.end()) {
                Count rest = run.start;
                for (std::size_t axis = 0; axis < last; rest %= pitches[axis++]) row[axis] = {rest / pitches[axis], 1};
                in_row = {run.start - rest, pitches[last - 1]};
                builder.start_row({row.data(), last});
            }
            const Count length = std::min(run.length, in_row.end() - run.start);
            builder.add({run.start - in_row.start, length});
            run = {run.start + length, run.length - length};
        }
    }
    return std::move(builder).finish();
}

/// Compares a selection with the cached patterns as HDF5 yields it, so that a hit stores nothing.
class Reader {
public:
    Reader(hid_t space, const Shape& dims, Count elements)
        : space_{space}, dims_{dims}, elements_{elements}, origin_(dims.size()), size_{dims} {}

    /// Gives no pattern if HDF5's description of a regular hyperslab is at odds with its count.
    PlacedPattern read() && {
        const H5S_sel_type type = checked(H5Sget_select_type(space_), "H5Sget_select_type");
        if (type != H5S_SEL_ALL) read_bounds();
        fingerprint_.add(elements_);
        for (const hsize_t length : size_) fingerprint_.add(length);
        std::shared_ptr<Pattern> pattern = type == H5S_SEL_ALL      ? read_all()
                                           : type == H5S_SEL_POINTS ? read_points()
                                                                    : read_hyperslab();
        return {std::move(pattern), std::move(origin_)};
    }

private:
    std::size_t rank() const { return dims_.size(); }

    void read_bounds() {
        if (H5Sget_select_bounds(space_, origin_.data(), size_.data()) < 0) throw_outside();
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            if (size_[axis] >= dims_[axis] || origin_[axis] > size_[axis]) throw_outside();
            size_[axis] += 1 - origin_[axis];
        }
    }

    [[noreturn]] static void throw_outside() {
        throw Error{"the selection, with its offset, is not within the extent of its dataspace"};
    }

    template <class Form>
    std::shared_ptr<Pattern> find(std::predicate<const Form&> auto matches) {
        return cache_.find(fingerprint_.value(), [&](const Pattern& pattern) {
            const Form* form = std::get_if<Form>(&pattern.form());
            return form != nullptr && pattern.size() == size_ && matches(*form);
        });
    }

    template <class Form>
    std::shared_ptr<Pattern> find_or_add(Form form) {
        if (auto known = find<Form>([&](const Form& other) { return other == form; })) return known;
        return cache_.add(fingerprint_.value(), std::move(form), size_);
    }

    RunStream open_runs(std::span<const Count> pitches) const {
        Count origin = 0;
        for (std::size_t axis = 0; axis < rank(); ++axis) origin += static_cast<Count>(origin_[axis]) * pitches[axis];
        return {space_, elements_, origin};
    }

    std::shared_ptr<Pattern> read_points() {
        RunList list{.pitches = row_major_pitches(dims_), .runs = {}};
        RunStream runs = open_runs(list.pitches);
        runs.sample(fingerprint_);
        const auto matches = [&](const RunList& other) {
            runs.rewind();
            return other.pitches == list.pitches &&
                   std::ranges::all_of(other.runs, [&](Span run) { return runs.skip(run); }) && runs.done();
        };
        if (auto known = find<RunList>(matches)) return known;

        list.runs.reserve(elements_);
        for (runs.rewind(); !runs.done();) list.add(runs.next());
        release_spare(list.runs);
        return cache_.add(fingerprint_.value(), std::move(list), size_);
    }

    std::shared_ptr<Pattern> read_hyperslab() {
        if (checked(H5Sis_regular_hyperslab(space_), "H5Sis_regular_hyperslab") > 0) return read_lattice();
        BlockStream blocks{space_, rank(), elements_};
        return blocks.pays() ? read_blocks(blocks) : read_rows();
    }

    std::shared_ptr<Pattern> read_all() {
        Lattice box{std::vector<Lattice::Axis>(rank())};
        for (std::size_t axis = 0; axis < rank(); ++axis)
            box.axes[axis].block = box.axes[axis].stride = static_cast<Count>(size_[axis]);
        return find_or_add(std::move(box));
    }

    std::shared_ptr<Pattern> read_lattice() {
        Coordinates stride, count, block;
        checked(H5Sget_regular_hyperslab(space_, nullptr, stride.data(), count.data(), block.data()),
                "H5Sget_regular_hyperslab");
        Lattice lattice{std::vector<Lattice::Axis>(rank())};
        Count elements = 1;
        for (std::size_t k = 0; k < rank(); ++k) {
            const auto indices = static_cast<Count>(count[k] * block[k]);
            if (count[k] == 1 || stride[k] == block[k])
                lattice.axes[k] = {.block = indices, .stride = indices};
            else
                lattice.axes[k] = {static_cast<Count>(block[k]), static_cast<Count>(count[k]),
                                   static_cast<Count>(stride[k])};
            fingerprint_.add(lattice.axes[k].block);
            elements = adio::checked_product(elements, indices);
        }
        if (elements != elements_) return nullptr;
        return find_or_add(std::move(lattice));
    }

    std::shared_ptr<Pattern> read_blocks(BlockStream& blocks) {
        blocks.sample(fingerprint_);
        if (auto known = find<SpanTree>([&](const SpanTree& tree) { return BlockMatcher{blocks, tree}.matches(); }))
            return known;
        // Blocks ignore the selection's offset, but bounds do not: the tree's low corner is that of the bounds.
        SpanTree tree = tree_of(blocks, rank());
        if (tree.move_to_origin() != size_) return read_rows();
        // HDF5 leaves some equal neighbours apart, so the blocks can differ where the trees do not.
        return find_or_add(std::move(tree));
    }

    std::shared_ptr<Pattern> read_rows() {
        const std::vector<Count> pitches = row_major_pitches(dims_);
        RunStream runs = open_runs(pitches);
        runs.sample(fingerprint_);
        const auto matches = [&](const SpanTree& tree) {
            runs.rewind();
            return skip_node(runs, tree, pitches, 0, 0, 0) && runs.done();
        };
        if (auto known = find<SpanTree>(matches)) return known;
        const Count blocks = checked(H5Sget_select_hyper_nblocks(space_), "H5Sget_select_hyper_nblocks");
        return cache_.add(fingerprint_.value(), tree_of(runs, pitches, blocks), size_);
    }

    PatternCache& cache_ = PatternCache::instance();
    hid_t space_;
    const Shape& dims_;
    Count elements_;
    Shape origin_;
    Shape size_;
    Hash fingerprint_;
};

}  // namespace

PlacedPattern read_pattern(hid_t space, const Shape& dims, Count elements) {
    if (PlacedPattern placed = Reader{space, dims, elements}.read(); placed.pattern != nullptr) return placed;
    const Id copy{H5Scopy(space), "H5Scopy"};
    drop_regular_form(copy.get());
    if (PlacedPattern placed = Reader{copy.get(), dims, elements}.read(); placed.pattern != nullptr) return placed;
    throw Error{"HDF5 describes the selection with another number of elements than it counts"};
}

void drop_regular_form(hid_t space) {
    // Taking away an element that no array has changes nothing else.
    Coordinates nowhere{};
    Coordinates ones{};
    nowhere.fill(2 * adio::max_offset);
    ones.fill(1);
    checked(H5Sselect_hyperslab(space, H5S_SELECT_NOTB, nowhere.data(), nullptr, ones.data(), nullptr),
            "H5Sselect_hyperslab");
}

}  // namespace spanio::driver
