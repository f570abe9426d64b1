// Random transfers against an array model. All ranks pick the same numbers, so each knows what the others do.

#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <sstream>

#include "tests/hdf5/random_selection.hpp"

namespace spanio::test {
namespace {

using testing::PrintToString;
/// Elements of some type, side by side.
using Raw = std::string;

const Pick pick = pick_shrinking;

// Types

using Member = std::pair<const char*, hid_t>;

Id compound(const std::vector<Member>& members) {
    std::size_t size = 0;
    for (const auto& [name, type] : members) size += H5Tget_size(type);
    Id whole = H5Tcreate(H5T_COMPOUND, size);
    for (const auto& [name, type] : members) ok(H5Tinsert(whole, name, size -= H5Tget_size(type), type));
    return whole;
}

Id triple(hid_t type) { return H5Tarray_create2(type, 1, Dims{3}.data()); }

/// Types that HDF5 converts into each other.
struct Family {
    /// Made of doubles, for making up values.
    Id source;
    std::vector<Id> types;

    void add(Id type) { types.push_back(std::move(type)); }
    hid_t any() const { return types[pick(0, std::ssize(types) - 1)]; }
};

std::vector<Family> make_families() {
    const hid_t real = H5T_NATIVE_DOUBLE;
    std::vector<Family> all(3);
    all[0].source = H5Tcopy(real);
    for (const hid_t type : {H5T_STD_I32LE, H5T_STD_U8LE, H5T_STD_I16LE, H5T_STD_I32BE, H5T_STD_I64LE, H5T_STD_U16BE,
                             H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_IEEE_F32BE, H5T_IEEE_F64BE})
        all[0].add(H5Tcopy(type));

    all[1].source = triple(real);
    for (const hid_t type : {H5T_STD_U8LE, H5T_STD_I32BE, H5T_IEEE_F32LE, H5T_IEEE_F64LE}) all[1].add(triple(type));

    all[2].source = compound({{"a", real}, {"b", real}, {"c", triple(real)}, {"z", real}});
    all[2].add(compound({{"c", triple(H5T_STD_I32LE)}, {"b", real}, {"a", H5T_STD_I32LE}}));
    all[2].add(compound({{"b", real}, {"a", H5T_STD_I32LE}}));
    all[2].add(compound({{"b", H5T_IEEE_F32BE}}));
    all[2].add(compound({{"a", H5T_STD_I64BE}, {"z", H5T_STD_U8LE}, {"c", triple(H5T_STD_I16LE)}}));
    return all;
}

/// Answers an overflow with a value that HDF5 would not choose.
H5T_conv_ret_t on_exception(H5T_conv_except_t kind, hid_t, hid_t type, void*, void* result, void*) {
    if (kind != H5T_CONV_EXCEPT_RANGE_HI) return H5T_CONV_UNHANDLED;
    std::memset(result, 1, H5Tget_size(type));
    return H5T_CONV_HANDLED;
}

/// `background` holds the elements that the result will replace.
Raw converted(Raw elements, hid_t from, hid_t to, Raw background, hid_t transfer = H5P_DEFAULT) {
    const std::size_t size = background.size();
    const std::size_t count = size / H5Tget_size(to);
    elements.resize(std::max(elements.size(), size));
    if (count > 0) ok(H5Tconvert(from, to, count, elements.data(), background.data(), transfer));
    elements.resize(size);
    return elements;
}

/// An element's value follows from its index, so ranks that overlap write the same.
Raw made_up(const Family& family, hid_t type, const Indices& indices, hsize_t salt) {
    const std::size_t fields = H5Tget_size(family.source) / sizeof(double);
    std::vector<double> values;
    for (const hsize_t index : indices) {
        for (std::size_t field = 0; field < fields; ++field) {
            const hsize_t hash = ((index * 8 + field + 1) * 0x9e3779b97f4a7c15 ^ salt * 0x2545f4914f6cdd1d) >> 20;
            values.push_back(hash % 8 == 0 ? double(hash % 400'001) / 4 - 30'000 : double(hash % 251));
        }
    }
    const Raw source(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
    return converted(source, family.source, type, Raw(indices.size() * H5Tget_size(type), '\0'));
}

Raw gather(const Raw& array, const Indices& indices, std::size_t size) {
    Raw packed;
    for (const hsize_t index : indices) packed.append(array, index * size, size);
    return packed;
}

void scatter(const Raw& packed, Raw& array, const Indices& indices, std::size_t size) {
    for (std::size_t k = 0; k < indices.size(); ++k) packed.copy(&array[indices[k] * size], size, k * size);
}

// Datasets

constexpr H5Z_filter_t own_filter = H5Z_FILTER_RESERVED + 7;

/// Inverts a chunk and makes it a byte longer. Where it is optional, it declines some chunks.
std::size_t apply_own_filter(unsigned flags, std::size_t, const unsigned*, std::size_t size, std::size_t* room,
                             void** data) {
    if ((flags & (H5Z_FLAG_OPTIONAL | H5Z_FLAG_REVERSE)) == H5Z_FLAG_OPTIONAL && *static_cast<char*>(*data) % 2 != 0)
        return 0;
    const std::size_t new_size = (flags & H5Z_FLAG_REVERSE) != 0 ? size - 1 : size + 1;
    auto* bytes = static_cast<unsigned char*>(*data = H5resize_memory(*data, *room = size + 1));
    bytes[size] = 0;
    for (std::size_t k = 0; k < size; ++k) bytes[k] = ~bytes[k];
    return new_size;
}

Dims random_dims(Count room) {
    Dims dims(once_in(pick, 10) ? pick(6, H5S_MAX_RANK) : pick(1, 4), 1);
    for (std::size_t step = 0; step < std::min<std::size_t>(dims.size(), 6); ++step) {
        hsize_t& size = dims[dims.size() <= 4 ? step : pick(0, std::ssize(dims) - 1)];
        const Count factor = pick(1, std::min(room, dims.size() == 1 ? room : dims.size() == 2 ? 60 : 9));
        size *= factor;
        room /= factor;
    }
    return dims;
}

struct Dataset {
    std::string name;
    const Family* family;
    hid_t type;
    Dims dims;
    Dims max_dims;
    Id creation;
    Raw fill;
    Raw model;
    Id id{};
    /// Of each rank, in the last transfer.
    std::vector<Selection> selections{};

    std::size_t element_size() const { return H5Tget_size(type); }
    bool is_chunked() const { return H5Pget_layout(creation) == H5D_CHUNKED; }
    bool is_filtered() const { return H5Pget_nfilters(creation) > 0; }

    void create(hid_t file) { id = create_dataset(file, space_of(dims, max_dims), creation, name.c_str(), type); }

    void resize_model(const Dims& new_dims) {
        Raw resized;
        for (hsize_t index = 0; index < product(new_dims); ++index) {
            const Dims at = coordinates(new_dims, index);
            hsize_t old_index = 0;
            for (std::size_t axis = 0; axis < at.size(); ++axis) old_index = old_index * dims[axis] + at[axis];
            const bool kept = !model.empty() && std::ranges::equal(at, dims, std::less{});
            resized += kept ? model.substr(old_index * fill.size(), fill.size()) : fill;
        }
        model = resized;
        dims = new_dims;
    }
};

void add_random_filters(hid_t creation, std::ostream& log) {
    const Count filters = pick(1, 15);
    if ((filters & 2) != 0) ok(H5Pset_shuffle(creation));
    // HDF5 does not note that a chunk has skipped a filter unless its size changes, which deflate could hide.
    const unsigned need = (filters & 1) == 0 && once_in(pick, 2) ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY;
    if ((filters & 8) != 0) ok(H5Pset_filter(creation, own_filter, need, 0, nullptr));
    if ((filters & 1) != 0) ok(H5Pset_deflate(creation, one_of(pick, {1, 0, 6})));
    if ((filters & 4) != 0) ok(H5Pset_fletcher32(creation));
    const bool raw_edges = once_in(pick, 5) && need == H5Z_FLAG_MANDATORY;
    if (raw_edges) ok(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
    log << ", filters " << filters << (raw_edges ? ", raw edges" : "");
}

Dataset random_dataset(std::string name, const Family& family, const Dims& dims, std::ostream& log) {
    Dataset data{std::move(name), &family, family.any(), dims, dims, contiguous(), {}, {}};
    log << "dataset " << data.name << ": " << PrintToString(dims) << " of " << data.element_size() << " bytes";
    if (pick(0, 2) > 0) {
        Dims chunk = dims;
        const bool grows = once_in(pick, 2);
        for (std::size_t axis = 0; axis < dims.size(); ++axis) {
            if (grows && once_in(pick, std::ssize(dims)))
                data.max_dims[axis] = one_of(pick, {H5S_UNLIMITED, dims[axis] + 3});
            if (dims[axis] > 1) chunk[axis] -= pick(0, Count(dims[axis] - 1 - dims[axis] / 40));
        }
        data.creation = chunked(chunk);
        log << ", at most " << PrintToString(data.max_dims) << ", chunks " << PrintToString(chunk);
        if (once_in(pick, 2)) add_random_filters(data.creation, log);
        if (once_in(pick, 4)) {
            ok(H5Pset_alloc_time(data.creation, H5D_ALLOC_TIME_EARLY));
            log << ", allocated early";
        }
    }
    data.fill.assign(data.element_size(), '\0');
    // Without a fill value, a new chunk holds whatever a freed one left in its place.
    if (data.is_chunked() || once_in(pick, 2)) {
        data.fill = made_up(family, data.type, {0}, pick(0, 9));
        ok(H5Pset_fill_value(data.creation, data.type, data.fill.data()));
    }
    data.resize_model(dims);
    log << "\n";
    return data;
}

// Transfers

/// One rank's arguments for one dataset.
struct Arguments {
    hid_t type = H5I_INVALID_HID;
    Id memory_space;
    Id file_space;
    Raw buffer;
    /// What the buffer holds afterwards.
    Raw expected;
};

bool has_repeats(Indices indices) {
    std::ranges::sort(indices);
    return std::ranges::adjacent_find(indices) != indices.end();
}

/// Does a transfer on the model, and gives the arguments that do it on the file.
Arguments modelled(Dataset& data, bool writing, const Selection& selection, hid_t type, hid_t transfer, hsize_t salt,
                   std::ostream& log) {
    const Indices in_file = selection.elements();
    const Count form = pick(0, 5);
    const bool is_alike = form >= 4 && !has_repeats(in_file);
    const Selection memory = is_alike && form == 4 ? selection
                             : is_alike            ? with_margins(pick, selection)
                             : form == 0           ? Selection{{in_file.size()}, Selection::Kind::all}
                                                   : random_selection_of(pick, in_file.size());
    const Indices in_memory = memory.elements();
    const std::size_t size = H5Tget_size(type);
    log << "  " << data.name << " " << selection << "\n    memory " << form << " of " << size << " bytes " << memory
        << "\n";

    Arguments arguments{type, {}, {}, Raw(product(memory.dims) * size, '\x11'), {}};
    arguments.memory_space = form == 0 ? Id{H5S_BLOCK} : is_alike && form == 4 ? Id{H5S_ALL} : memory.space();
    arguments.file_space = selection.kind == Selection::Kind::all && salt % 2 == 0 ? Id{H5S_ALL} : selection.space();
    const Raw stored = gather(data.model, in_file, data.element_size());
    if (writing) {
        const Raw values = made_up(*data.family, type, in_file, salt);
        scatter(values, arguments.buffer, in_memory, size);
        scatter(converted(values, type, data.type, stored, transfer), data.model, in_file, data.element_size());
    }
    arguments.expected = arguments.buffer;
    if (!writing) {
        const Raw background = gather(arguments.buffer, in_memory, size);
        scatter(converted(stored, data.type, type, background, transfer), arguments.expected, in_memory, size);
    }
    return arguments;
}

Settings random_settings() {
    Settings settings;
    const auto maybe = [&](const char* key, std::initializer_list<const char*> values) {
        if (pick(0, 2) > 0) settings.emplace_back(key, one_of(pick, values));
    };
    maybe("spanio_route", {"direct", "two-phase", "two-phase", "view"});
    maybe("spanio_backend", {"posix", "posix", "mpiio"});
    maybe("spanio_buffer_size", {"4096", "1000", "512", "256", "61"});
    maybe("spanio_aggregators", {"1", "2", "3"});
    maybe("spanio_shared_memory", {"on", "on", "off"});
    return settings;
}

/// One file from its creation to the serial driver's check.
class Scenario {
public:
    explicit Scenario(const std::vector<Family>& families) {
        const Settings settings = random_settings();
        const bool latest = once_in(pick, 2);
        const bool collective_metadata = once_in(pick, 3);
        const hsize_t user_block = once_in(pick, 5) ? 512 : 0;
        log_ << PrintToString(settings) << ", latest format " << latest << ", collective metadata "
             << collective_metadata << ", user block " << user_block << "\n";
        access_ = parallel_access(settings);
        ok(H5Pset_all_coll_metadata_ops(access_, collective_metadata));
        ok(H5Pset_coll_metadata_write(access_, collective_metadata));
        for (const Id* access : {&access_, &serial_})
            ok(H5Pset_libver_bounds(*access, latest ? H5F_LIBVER_LATEST : H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST));
        ok(H5Pset_userblock(creation_, user_block));

        // A large dataset would take thousands of rounds with a tiny buffer.
        const bool has_tiny_buffer =
            std::ranges::count(settings, "spanio_buffer_size", &Settings::value_type::first) > 0;
        const Count room = has_tiny_buffer ? 150 : once_in(pick, 5) ? 8000 : 400;
        Dims dims = random_dims(room);
        for (Count count = pick(1, 3); count > 0; --count) {
            datasets_.push_back(
                random_dataset(std::to_string(count), families[std::max<Count>(0, pick(-3, 2))], dims, log_));
            if (once_in(pick, 2)) dims = random_dims(room);
        }
    }

    /// Collective. Gives the number of transfers.
    Count run() {
        if (once_in(pick, 3))
            create_with_holes();
        else
            create();
        Count transfers = 0;
        for (Count steps = pick(1, 48); steps > 0 && is_right(); --steps) {
            const Count step = pick(0, 23);
            if (step == 23)
                reopen();
            else if (step >= 21 && writable_)
                resize(any_dataset());
            else
                transfer(step % 2 == 0 && writable_), ++transfers;
        }
        close();
        if (is_right()) check_serially();
        return transfers;
    }

    /// Collective.
    bool is_right() const { return sum_over_ranks(wrong_ ? 1 : 0) == 0; }
    std::string log() const { return log_.str(); }

private:
    Dataset& any_dataset() { return datasets_[pick(0, std::ssize(datasets_) - 1)]; }

    void note_wrong(const std::string& what) {
        wrong_ = true;
        log_ << "WRONG on rank " << rank() << ": " << what << "\n";
    }

    void compare(const Raw& found, const Raw& expected, const Dataset& data) {
        const auto at = std::ranges::mismatch(found, expected).in1;
        if (at != found.end()) note_wrong("byte " + std::to_string(at - found.begin()) + " of dataset " + data.name);
    }

    void create() {
        file_ = H5Fcreate(path, H5F_ACC_TRUNC, creation_, access_);
        for (Dataset& data : datasets_) data.create(file_);
    }

    void create_with_holes() {
        log_ << "serial writes\n";
        std::vector<Arguments> writes;
        for (Dataset& data : datasets_) {
            Selection selection = random_selection(pick, data.dims);
            // Serial HDF5 mistakes repeated points for covering a chunk, ignores the offset of a lone point, and
            // crashes on 32 axes.
            const Indices elements = selection.elements();
            if (elements.size() == 1 || has_repeats(elements) || data.dims.size() == H5S_MAX_RANK)
                selection = {data.dims};
            writes.push_back(modelled(data, true, selection, data.type, H5P_DEFAULT, 1, log_));
        }
        const auto write_all = [&](hid_t file) {
            for (std::size_t k = 0; k < writes.size(); ++k) {
                const Arguments& mine = writes[k];
                datasets_[k].create(file);
                ok(H5Dwrite(datasets_[k].id, mine.type, mine.memory_space, mine.file_space, H5P_DEFAULT,
                            mine.buffer.data()));
            }
            close();
        };
        create_serially(write_all, serial_, creation_);
        has_holes_ = true;
        reopen();
    }

    void close() {
        for (Dataset& data : datasets_) data.id = {};
        file_ = {};
    }

    void reopen() {
        close();
        writable_ = !once_in(pick, 4);
        const bool atomic = once_in(pick, 8);
        log_ << "open, writable " << writable_ << ", atomic " << atomic << "\n";
        file_ = open_file(writable_ ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access_);
        if (atomic) ok(H5Fset_mpi_atomicity(file_, true));
        for (Dataset& data : datasets_) data.id = open_dataset(file_, data.name.c_str());
    }

    void resize(Dataset& data) {
        // HDF5 fails to grow a dataset that has raw edges and no chunk index yet.
        if (!data.is_chunked() || (data.is_filtered() && H5Dget_storage_size(data.id) == 0)) return;
        Dims dims = data.dims;
        const std::size_t axis = pick(0, std::ssize(dims) - 1);
        dims[axis] = pick(1, Count(std::min(dims[axis] + 3, data.max_dims[axis])));
        log_ << "resize " << data.name << " to " << PrintToString(dims) << "\n";
        if (H5Dset_extent(data.id, dims.data()) < 0) return note_wrong(error_stack());
        data.resize_model(dims);
    }

    /// New selections, or for the sake of plan reuse those of an earlier transfer on all ranks or on some.
    void choose_selections(Dataset& data) {
        const std::vector<Selection> earlier = any_dataset().selections;
        const Count reuse = !earlier.empty() && earlier[0].dims == data.dims ? pick(0, 3) : 0;
        data.selections.clear();
        for (int each = 0; each < ranks(); ++each) {
            const bool same = reuse == 3 || (reuse == 2 && once_in(pick, 2));
            data.selections.push_back(same ? earlier[each] : random_selection(pick, data.dims));
        }
    }

    void transfer(bool writing) {
        std::vector<Dataset*> chosen{&any_dataset()};
        if (once_in(pick, 3))
            for (Dataset& data : datasets_)
                if (&data != chosen[0]) chosen.push_back(&data);
        const auto may_allocate = [&](Dataset* data) {
            return data->is_filtered() || (has_holes_ && data->is_chunked());
        };
        const bool needs_all_ranks = writing && ranks() > 1 && std::ranges::any_of(chosen, may_allocate);
        const bool together = !once_in(pick, 3) || needs_all_ranks;
        const bool handles_overflow = once_in(pick, 6);
        const Id transfer = together ? collective() : independent();
        if (handles_overflow) ok(H5Pset_type_conv_cb(transfer, on_exception, nullptr));
        log_ << (writing ? "write" : "read") << ", collective " << together << ", callback " << handles_overflow
             << "\n";

        std::vector<Arguments> mine;
        for (Dataset* data : chosen) {
            choose_selections(*data);
            hid_t type = once_in(pick, 3) ? data->family->any() : data->type;
            const hsize_t salt = pick(2, 1000);
            for (int each = 0; each < ranks(); ++each) {
                if (!writing && once_in(pick, 8)) type = data->family->any();
                Arguments arguments = modelled(*data, writing, data->selections[each], type, transfer, salt, log_);
                if (each == rank()) mine.push_back(std::move(arguments));
            }
        }
        if (call(writing, chosen, mine, transfer) < 0) return note_wrong(error_stack());
        for (std::size_t k = 0; k < mine.size(); ++k) compare(mine[k].buffer, mine[k].expected, *chosen[k]);
    }

    static herr_t call(bool writing, const std::vector<Dataset*>& chosen, std::vector<Arguments>& mine,
                       hid_t transfer) {
        std::vector<hid_t> ids;
        std::vector<hid_t> types;
        std::vector<hid_t> in_memory;
        std::vector<hid_t> in_file;
        std::vector<void*> buffers;
        for (Arguments& each : mine) {
            ids.push_back(chosen[ids.size()]->id);
            types.push_back(each.type);
            in_memory.push_back(each.memory_space);
            in_file.push_back(each.file_space);
            buffers.push_back(each.buffer.data());
        }
        const auto with = [&](auto function, auto data) {
            return function(ids.size(), ids.data(), types.data(), in_memory.data(), in_file.data(), transfer, data);
        };
        return writing ? with(H5Dwrite_multi, const_cast<const void**>(buffers.data()))
                       : with(H5Dread_multi, buffers.data());
    }

    void check_serially() {
        if (!is_last_rank()) return;
        const Id file = open_file(H5F_ACC_RDONLY, serial_);
        for (const Dataset& data : datasets_) {
            Raw found(data.model.size(), '\x11');
            const Id id = open_dataset(file, data.name.c_str());
            if (H5Dread(id, data.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()) < 0) note_wrong(error_stack());
            compare(found, data.model, data);
        }
    }

    std::ostringstream log_;
    Id access_;
    Id serial_ = serial_access();
    Id creation_ = H5Pcreate(H5P_FILE_CREATE);
    Id file_;
    std::vector<Dataset> datasets_;
    bool writable_ = true;
    bool has_holes_ = false;
    bool wrong_ = false;
};

using Random = Hdf5Test;

TEST_F(Random, TransfersAgreeWithAnArrayModel) {
    const char* given = std::getenv("RC_PARAMS");  // without a seed, each rank would choose its own
    setenv("RC_PARAMS", (std::string{"seed=1 max_success=30 "} + (given != nullptr ? given : "")).c_str(), 1);
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, own_filter, 1, 1, "inverse", nullptr, nullptr, apply_own_filter};
    ok(H5Zregister(&filter));
    const std::vector<Family> families = make_families();

    Count transfers = 0;
    const auto result = rc::detail::checkTestable([&] {
        if (rank() == 0) std::remove(path);
        barrier();
        Scenario scenario{families};
        transfers += scenario.run();
        if (!scenario.is_right()) RC_FAIL(scenario.log());
    });
    if (rank() == 0) std::cout << transfers << " random transfers\n";
    rc::detail::FailureResult failure;
    EXPECT_FALSE(result.match(failure)) << failure.description;
}

}  // namespace
}  // namespace spanio::test
