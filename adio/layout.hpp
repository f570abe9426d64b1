#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "adio/extent.hpp"
#include "adio/function_ref.hpp"

namespace spanio::adio {

/// `length` bytes that lie at `offset` in a file or in memory, and at `position` in a transfer's packed stream.
struct Run {
    Bytes offset = 0;
    Bytes position = 0;
    Bytes length = 0;

    bool operator==(const Run&) const = default;
};

/// A distance in both of a run's coordinates.
struct Step {
    Bytes offset = 0;
    Bytes position = 0;

    bool operator==(const Step&) const = default;
    friend Step operator+(Step a, Step b) { return {a.offset + b.offset, a.position + b.position}; }
    friend Step operator*(Step step, Count times) { return {step.offset * times, step.position * times}; }
};

/// What a walk yields: `runs` moved by `shift`, `count` times over, `stride` apart.
struct Batch {
    std::span<const Run> runs;
    Step shift{};
    Count count = 1;
    Step stride{};

    template <std::invocable<Run> Visit>
    [[gnu::always_inline]] void for_each(Visit visit) const {
        const Batch batch = *this;  // a local copy stays in registers while `visit` writes bytes
        Step at = batch.shift;
        for (Count k = 0; k < batch.count; ++k, at = at + batch.stride)
            for (const Run& run : batch.runs)
                visit(Run{run.offset + at.offset, run.position + at.position, run.length});
    }
};

/// A stretch of offsets that is worth one file call.
struct Cluster {
    Extent extent;
    bool has_gaps = false;
};

/// An immutable description of which stream bytes lie at which offsets: a tree of run lists, strided repeats and
/// lists, with equal subtrees shared. Its size follows the description and not the number of runs, and a copy is cheap.
///
/// A layout is *in order* when its positions count up from zero without a gap, as an MPI datatype's do, and
/// *ascending* when its offsets never step back. A hyperslab is both; `sorted` trades the first for the second.
class Layout {
public:
    struct Repeat;
    using Runs = std::vector<Run>;
    using List = std::vector<Layout>;
    using Shape = std::variant<Runs, Repeat, List>;

    Layout() = default;
    explicit Layout(Runs runs);
    explicit Layout(List items);

    static Layout contiguous(Bytes length);
    /// In order, from extents that may lie anywhere.
    static Layout of_extents(std::span<const Extent> extents);
    /// Ascending, from runs in any order. Where runs overlap, the one given later comes later, so it wins a write.
    static Layout sorting(Runs runs);

    Layout shifted(Step by) const;
    Layout repeated(Count count, Step stride) const;
    /// Copies `stride` bytes apart that follow each other in the stream.
    Layout repeated(Count count, Bytes stride) const { return repeated(count, Step{stride, size()}); }
    Layout sorted() const;

    bool empty() const { return node_ == nullptr; }
    Bytes size() const;
    /// Adjacent runs of different subtrees count separately.
    Count run_count() const;
    Extent offsets() const;
    Extent positions() const;
    /// Runs of an ascending layout are disjoint, or cover the very same offsets.
    bool ascending() const;
    bool repeats_offsets() const;
    /// Its lowest set bit divides each length, and the distance between any two runs.
    Bytes alignment_bits() const;
    /// Heap bytes held, with a shared subtree counted at each use.
    Bytes memory_use() const;

    /// The root of a layout that is not empty, to be moved by `shift`.
    const Shape& shape() const;
    Step shift() const { return shift_; }
    /// The same for two layouts only if they differ by nothing but their shift. Never used again in this process.
    std::uint64_t identity() const;
    /// Compares structure, so layouts of the same bytes can differ.
    bool operator==(const Layout& other) const;

    using Visitor = FunctionRef<void(const Batch&)>;
    void walk(Visitor visit) const;
    /// Visits the runs cut to `range`. The layout must be ascending.
    void walk_offsets(Extent range, Visitor visit) const;
    /// Visits the runs cut to `range`. The layout must be in order.
    void walk_positions(Extent range, Visitor visit) const;
    /// Covers an ascending layout with clusters that hold no gap above `max_gap`. Neighbours may be closer than that.
    void walk_clusters(Bytes max_gap, FunctionRef<void(Cluster)> visit) const;

private:
    struct Node;
    template <Bytes Run::*>
    friend class Walk;
    friend struct Summary;

    void adopt(Shape shape);

    std::shared_ptr<const Node> node_;
    Step shift_;
};

struct Layout::Repeat {
    Layout item;
    Count count = 0;
    Step stride;

    bool operator==(const Repeat&) const = default;
};

/// Collects runs and layouts into one. Joins what is adjacent and flattens what is small, so walks meet long batches.
class LayoutBuilder {
public:
    void add(Run run) {
        if (!runs_.empty() && runs_.back().offset + runs_.back().length == run.offset &&
            runs_.back().position + runs_.back().length == run.position)
            runs_.back().length += run.length;
        else if (run.length > 0)
            runs_.push_back(run);
    }
    void add(Layout layout);
    void reserve(std::size_t runs) { runs_.reserve(runs); }

    /// Leaves the builder empty.
    Layout finish();

private:
    void close_runs();

    Layout::List items_;
    Layout::Runs runs_;
};

}  // namespace spanio::adio
