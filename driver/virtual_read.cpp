#include "driver/virtual_read.hpp"

#include "driver/transfer.hpp"
#include "driver/virtual_pick.hpp"
#include "driver/virtual_target.hpp"

namespace spanio::driver {
namespace {

using adio::Layout;

/// A dataset that is among its own sources ends here.
constexpr int deepest_nesting = 16;

/// The selection in an array of `dims`, which may be larger than its own.
Layout laid_out(const Selection& selection, const Shape& dims, Bytes element_size) {
    return selection.count() > 0 ? selection.tiles(dims, element_size).front().layout : Layout{};
}

/// The elements that a read wants of one virtual dataset.
class Wanted {
public:
    using Make = adio::FunctionRef<Layout(const Shape& dims, Bytes element_size)>;

    /// They are among those of `selection`. Borrows both.
    Wanted(const Selection& selection, Make make) : dims_{selection.dims()}, bounds_{selection.bounds()}, make_{make} {}

    const Box& bounds() const { return bounds_; }

    /// At their offsets in an array of at least `dims`, and their positions in the read's stream.
    const Layout& in(const Shape& dims, Bytes element_size) {
        if (std::pair key{larger_of(dims_, dims), element_size}; key != latest_key_) {
            latest_ = make_(key.first, element_size);
            latest_key_ = std::move(key);
        }
        return latest_;
    }
    /// Those that `hyperslab` selects, at their places among its elements.
    Layout among(const Selection& hyperslab, Bytes element_size) {
        return into_hyperslab(in(hyperslab.dims(), element_size),
                              laid_out(hyperslab, larger_of(dims_, hyperslab.dims()), element_size));
    }

private:
    const Shape& dims_;
    Box bounds_;
    Make make_;
    std::pair<Shape, Bytes> latest_key_;
    Layout latest_;
};

/// Finds the wanted elements that no source has given.
class Coverage {
public:
    void add(const Box& bounds, Layout given) {
        size_ += given.size();
        parts_.push_back({bounds, std::move(given)});
    }

    /// Visits layouts whose positions are those of the missing elements. All have `unit` bytes for an element.
    void for_each_gap(const Layout& wanted, Bytes unit, adio::FunctionRef<void(const Layout&)> visit) const {
        if (parts_.empty()) return visit(wanted);
        if (size_ == wanted.size() && !may_overlap()) return;
        const Bytes first = wanted.positions().begin;
        std::vector<bool> missing(wanted.positions().size() / unit);
        const auto mark = [&](const Layout& layout, bool value) {
            layout.walk([&](const adio::Batch& batch) {
                batch.for_each([&](adio::Run run) {
                    const auto begin = missing.begin() + (run.position - first) / unit;
                    std::fill(begin, begin + run.length / unit, value);
                });
            });
        };
        mark(wanted, true);
        for (const Part& part : parts_) mark(part.given, false);

        constexpr std::size_t runs_at_a_time = 65536;
        for (auto next = missing.begin(); next != missing.end();) {
            Layout::Runs gaps;
            while (next != missing.end() && gaps.size() < runs_at_a_time) {
                const auto begin = std::find(next, missing.end(), true);
                next = std::find(begin, missing.end(), false);
                gaps.push_back({0, first + (begin - missing.begin()) * unit, (next - begin) * unit});
            }
            visit(Layout{std::move(gaps)});
        }
    }

private:
    struct Part {
        Box bounds;
        Layout given;
    };

    bool may_overlap() const {
        for (auto part = parts_.begin(); part != parts_.end(); ++part)
            if (std::any_of(parts_.begin(), part, [&](const Part& other) { return other.bounds.meets(part->bounds); }))
                return true;
        return false;
    }

    std::vector<Part> parts_;
    Bytes size_ = 0;
};

/// Narrows both sides of a link to the elements that lie in a source of `dims`.
void keep_inside(const Shape& dims, Id& in_virtual, Id& in_source) {
    const Id inside{H5Scopy(in_source.get()), "H5Scopy"};
    const Shape origin(dims.size());
    checked(H5Sselect_hyperslab(inside.get(), H5S_SELECT_AND, origin.data(), nullptr, dims.data(), nullptr),
            "H5Sselect_hyperslab");
    in_virtual = {H5Sselect_project_intersection(in_source.get(), in_virtual.get(), inside.get()),
                  "H5Sselect_project_intersection"};
    checked(H5Sset_extent_simple(inside.get(), static_cast<int>(dims.size()), dims.data(), nullptr),
            "H5Sset_extent_simple");
    in_source = Id::shared(inside.get());
}

/// What stays the same down through nested virtual datasets.
struct Read {
    const Call& call;
    const Target& target;
    SourceFiles& files;
};

class Reader {
public:
    Reader(const Read& read, hid_t id, const Dataset& dataset, Shape dims, Wanted& wanted, int depth)
        : read_{read}, id_{id}, dataset_{dataset}, dims_{std::move(dims)}, wanted_{wanted}, depth_{depth} {}

    void run() {
        if (depth_ > deepest_nesting) throw Error{"virtual datasets are nested more than 16 deep, or in a circle"};
        const Box& bounds = wanted_.bounds();
        for (const Link& link : dataset_.as_virtual()->links()) {
            if (!link.bounds().meets(bounds)) continue;
            std::pair<hsize_t, hsize_t> blocks{0, 1};
            if (const auto& slab = link.unlimited(); slab && link.is_patterned())
                blocks = slab->blocks_in(bounds.first[slab->axis()], bounds.end[slab->axis()]);
            const hsize_t end = std::min(blocks.second, dataset_.as_virtual()->blocks_found(link));
            for (hsize_t block = blocks.first; block < end; ++block) follow(link, block);
        }
        coverage_.for_each_gap(wanted_.in(dims_, unit()), unit(),
                               [&](const Layout& gaps) { read_.target.fill(dataset_.creation_list(), gaps, unit()); });
    }

private:
    Bytes unit() const { return dataset_.element_size(); }

    Layout wanted_of(const Selection& in_virtual, Bytes element_size) {
        const adio::PhaseTimer timer{read_.call.profile, &adio::Profile::plan_seconds};
        return wanted_.among(in_virtual, element_size);
    }

    void follow(const Link& link, hsize_t block) {
        Id virtual_space = link.in_virtual(dims_, block);
        Selection in_virtual{virtual_space.get()};
        Layout wanted = wanted_of(in_virtual, unit());
        if (wanted.empty()) return;
        const std::optional<Source> source = open(link, block);
        if (!source) return;

        naming_source(link, block, [&] {
            const auto narrow = [&] {
                in_virtual = Selection{virtual_space.get()};
                wanted = wanted_of(in_virtual, unit());
            };
            const Box bounds = in_virtual.bounds();
            const auto& slab = link.unlimited();
            Id source_space = link.in_source(source->dims, slab ? slab->slices_in(dims_) : 0);
            if (const auto& source_slab = link.unlimited_source()) {
                virtual_space = link.in_virtual(dims_, block, source_slab->slices_in(source->dims));
                narrow();
            }
            if (const hssize_t count = H5Sget_select_npoints(source_space.get()); count != in_virtual.count())
                throw Error{"the mapping has " + std::to_string(in_virtual.count()) + " elements, and the source " +
                            std::to_string(count)};
            coverage_.add(bounds, wanted);
            if (dims_of(source_space.get()) != source->dims) {
                // As with chunks that do not exist yet.
                const Dataset& filler = source->dataset.has_chunks() ? source->dataset : dataset_;
                read_.target.fill(filler.creation_list(), wanted, unit());
                keep_inside(source->dims, virtual_space, source_space);
                narrow();
            }
            if (wanted.empty()) return;
            const auto wanted_as = [&](Bytes size) { return size == unit() ? wanted : wanted_of(in_virtual, size); };
            read_source(*source, source_space.get(), wanted_as);
        });
    }

    std::optional<Source> open(const Link& link, hsize_t block) const {
        const adio::PhaseTimer timer{read_.call.profile, &adio::Profile::io_seconds};
        return Source::open(read_.files, id_, *dataset_.as_virtual(), link, block);
    }

    /// `wanted` gives the places among the elements that `space` selects.
    void read_source(const Source& source, hid_t space, adio::FunctionRef<Layout(Bytes element_size)> wanted) const {
        const Selection selection{space};
        const auto in_source = [&](const Shape& dims, Bytes element_size) {
            return out_of_hyperslab(wanted(element_size), laid_out(selection, dims, element_size));
        };
        if (source.dataset.as_virtual() != nullptr) {
            Wanted nested{selection, in_source};
            return Reader{read_, source.id.get(), source.dataset, source.dims, nested, depth_ + 1}.run();
        }
        const auto& [call, target, files] = read_;
        if (adio::File* engine = files.engine_of(source.id.get())) {
            const Subset subset{target.selection, wanted(source.dataset.element_size())};
            const Access access{source.id.get(), &source.dataset, target.type, H5S_ALL, space, target.data, &subset};
            const Call alone{*engine, Direction::read, adio::Scope::independent, call.transfer_list, call.profile};
            if (!transfer(alone, [&] { return std::span{&access, 1}; })) return;
        }
        const Layout elements = in_source(source.dims, 1);
        const adio::PhaseTimer timer{call.profile, &adio::Profile::io_seconds};
        target.read_through_hdf5(source.id.get(), source.dims, elements, call.transfer_list);
        if (call.profile != nullptr)
            call.profile->add(adio::Route::direct, elements.size() * source.dataset.element_size(),
                              elements.run_count());
    }

    const Read& read_;
    hid_t id_;
    const Dataset& dataset_;
    Shape dims_;
    Wanted& wanted_;
    int depth_;
    Coverage coverage_;
};

}  // namespace

void transfer_virtual(const Call& call, Access access, SourceFiles& files) {
    if (call.writing()) throw Error{"a virtual dataset cannot be written in a parallel file; write to its sources"};
    if (access.file_space == H5S_PLIST)
        throw Error{"a virtual dataset cannot be read with H5S_PLIST in a parallel file; pass a file dataspace"};
    const Id whole = access.dataset->space(access.id);
    if (access.file_space == H5S_ALL) access.file_space = whole.get();
    Selections selections;
    const Mapping checked_arguments{call, access, selections};

    const Selection& in_file = selections.of(access.file_space);
    if (in_file.count() == 0) return;
    Shape dims = dims_of(whole.get());
    if (larger_of(dims, in_file.bounds().end) != dims) throw_outside_extent();
    const Id packed = simple_space({static_cast<hsize_t>(in_file.count())});
    if (access.memory_space == H5S_BLOCK) access.memory_space = packed.get();
    const Target target{access.memory_space == H5S_ALL ? in_file : selections.of(access.memory_space),
                        access.memory_type, const_cast<void*>(access.data)};

    const auto lay_out = [&](const Shape& array, Bytes element_size) { return laid_out(in_file, array, element_size); };
    Wanted wanted{in_file, lay_out};
    const Read read{call, target, files};
    Reader{read, access.id, *access.dataset, std::move(dims), wanted, 0}.run();
}

}  // namespace spanio::driver
