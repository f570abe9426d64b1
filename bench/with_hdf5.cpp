// Makes one pass of a workload with HDF5's ordinary calls. It knows of spanio only to open the file in two of the ways
// in, and to report who made the transfers.
#include <spanio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <source_location>
#include <stdexcept>
#include <utility>

#include "bench/workload.hpp"

namespace spanio::bench {
namespace {

template <class Result>
Result ok(Result result, std::source_location at = std::source_location::current()) {
    if (result < 0) throw std::runtime_error{"HDF5 failed in line " + std::to_string(at.line())};
    return result;
}

/// Stays open after a failure, since closing may be collective.
class Id {
public:
    Id(hid_t id, std::source_location at = std::source_location::current()) : id_{ok(id, at)} {}
    Id(Id&& from) noexcept : id_{std::exchange(from.id_, H5I_INVALID_HID)} {}
    ~Id() {
        if (id_ >= 0 && std::uncaught_exceptions() == 0) H5Idec_ref(id_);
    }
    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

/// Record, row and column.
struct Axes : std::array<hsize_t, 3> {
    Axes(Index record, Index row, Index column) : array{hsize_t(record), hsize_t(row), hsize_t(column)} {}
    operator const hsize_t*() const { return data(); }
};

/// Joins halves, because adding slabs one by one takes quadratic time.
Id select_slabs(const Axes& shape, Index record, std::span<const Slab> slabs) {
    if (slabs.size() > 32) {
        const std::size_t half = slabs.size() / 2;
        return H5Scombine_select(select_slabs(shape, record, slabs.first(half)), H5S_SELECT_OR,
                                 select_slabs(shape, record, slabs.subspan(half)));
    }
    Id space = H5Screate_simple(3, shape, nullptr);
    ok(H5Sselect_none(space));
    for (const auto& [rows, columns] : slabs)
        ok(H5Sselect_hyperslab(space, H5S_SELECT_OR, Axes{record, rows.start, columns.start},
                               Axes{1, rows.stride, columns.stride}, Axes{1, rows.count, columns.count},
                               Axes{1, rows.block, columns.block}));
    return space;
}

Id select_in_file(const Part& part, Index record, Index records) {
    const Axes shape{records, part.rows, part.columns};
    if (!part.is_point_list) return select_slabs(shape, record, part.slabs);
    std::vector<Axes> points;
    for (const Box& point : part.runs()) points.emplace_back(record, point.row, point.column);
    Id space = H5Screate_simple(3, shape, nullptr);
    ok(H5Sselect_elements(space, H5S_SELECT_SET, points.size(), points.front()));
    return space;
}

Id select_in_memory(const Part& part, hid_t in_file) {
    if (part.halo == 0) return H5Screate_simple(1, Axes{ok(H5Sget_select_npoints(in_file)), 0, 0}, nullptr);
    const auto [rows, columns] = part.slabs.front();
    const Slab inside{{part.halo, rows.block}, {part.halo, columns.block}};
    return select_slabs({1, rows.block + 2 * part.halo, columns.block + 2 * part.halo}, 0, {&inside, 1});
}

Id memory_type(const Workload& work) {
    switch (work.element_size) {
        case 1: return H5Tcopy(H5T_NATIVE_UINT8);
        case 2: return H5Tcopy(H5T_NATIVE_UINT16);
        case 4: return H5Tcopy(H5T_NATIVE_UINT32);
        case 8: return H5Tcopy(H5T_NATIVE_DOUBLE);
        default: break;
    }
    Id compound = H5Tcreate(H5T_COMPOUND, work.element_size);
    for (Index offset = 0; offset < work.element_size; offset += 8)
        ok(H5Tinsert(compound, std::to_string(offset).c_str(), offset, H5T_NATIVE_DOUBLE));
    return compound;
}

Id file_type(const Workload& work) {
    if (work.is("convert", "float")) return H5Tcopy(H5T_NATIVE_FLOAT);
    Id type = memory_type(work);
    if (work.is("convert", "big-endian")) ok(H5Tset_order(type, H5T_ORDER_BE));
    return type;
}

Id access_list(const Workload& work) {
    Id list = H5Pcreate(H5P_FILE_ACCESS);
    ok((work.is("access", "spanio") ? H5Pset_fapl_spanio : H5Pset_fapl_mpio)(list, MPI_COMM_WORLD, work.hints));
    if (work.is("access", "by-name")) ok(H5Pset_driver_by_name(list, "spanio", nullptr));
    return list;
}

Id creation_list(const Workload& work) {
    Id list = H5Pcreate(H5P_DATASET_CREATE);
    if (work.is("storage", "contiguous")) return list;
    const Index elements = std::max<Index>(work.number("chunk") / work.element_size, 1);
    const Index height = std::min<Index>(work.parts[0].rows, std::llround(std::sqrt(elements)));
    ok(H5Pset_chunk(list, 3, Axes{1, height, std::min(work.parts[0].columns, elements / height)}));
    if (work.is("storage", "deflate")) ok(H5Pset_deflate(list, 1));
    return list;
}

/// All that a program prepares once, and the pass that uses it.
class Pass {
public:
    explicit Pass(Workload& work) : work_{work} {
        if (!work.is("independent")) ok(H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE));
        for (const Part& part : work.parts) {
            for (Index record = 0; record < work.records; ++record)
                in_file_.push_back(select_in_file(part, record, appending_ ? record + 1 : work.records));
            in_memory_.push_back(select_in_memory(part, in_file_.back()));
        }
        // The first file of a process also pays for starting MPI-IO.
        const Id first = open();
    }

    void operator()() const {
        const Id file = open();
        const Index batch = work_.is("multi") || work_.records > 1 ? work_.variables : 1;
        for (Index first = 0; first < work_.variables; first += batch) {
            std::vector<Id> datasets;
            for (Index variable = first; variable < first + batch; ++variable) datasets.push_back(open(file, variable));
            for (Index record = 0; record < work_.records; ++record) transfer(datasets, first, record);
        }
        if (work_.writing && work_.is("fsync")) ok(H5Fflush(file, H5F_SCOPE_GLOBAL));
    }

private:
    Axes shape(Index records) const { return {records, work_.parts[0].rows, work_.parts[0].columns}; }

    Id open() const {
        const char* path = work_.path.c_str();
        return work_.writing ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access_)
                             : H5Fopen(path, H5F_ACC_RDONLY, access_);
    }

    Id open(hid_t file, Index variable) const {
        const std::string name = Workload::name_of(variable);
        if (!work_.writing) return H5Dopen2(file, name.c_str(), H5P_DEFAULT);
        const Id space = appending_ ? H5Screate_simple(3, shape(0), shape(H5S_UNLIMITED))
                                    : H5Screate_simple(3, shape(work_.records), nullptr);
        return H5Dcreate2(file, name.c_str(), file_type_, space, H5P_DEFAULT, creation_, H5P_DEFAULT);
    }

    /// One record of `datasets`, which are the variables from `first` on.
    void transfer(std::span<const Id> datasets, Index first, Index record) const {
        std::vector<hid_t> ids, types, in_memory, in_file;
        std::vector<void*> buffers;
        for (Index variable = first; const hid_t dataset : datasets) {
            if (appending_) ok(H5Dset_extent(dataset, shape(record + 1)));
            ids.push_back(dataset);
            types.push_back(memory_type_);
            in_memory.push_back(in_memory_[work_.part_of(variable)]);
            in_file.push_back(in_file_[work_.part_of(variable) * work_.records + record]);
            buffers.push_back(work_.buffer(variable++, record));
        }
        if (!work_.is("multi")) {
            for (std::size_t k = 0; k < ids.size(); ++k)
                ok(work_.writing ? H5Dwrite(ids[k], types[k], in_memory[k], in_file[k], transfer_, buffers[k])
                                 : H5Dread(ids[k], types[k], in_memory[k], in_file[k], transfer_, buffers[k]));
        } else if (work_.writing) {
            ok(H5Dwrite_multi(ids.size(), ids.data(), types.data(), in_memory.data(), in_file.data(), transfer_,
                              const_cast<const void**>(buffers.data())));
        } else {
            ok(H5Dread_multi(ids.size(), ids.data(), types.data(), in_memory.data(), in_file.data(), transfer_,
                             buffers.data()));
        }
    }

    Workload& work_;
    bool appending_ = work_.writing && work_.is("append");
    Id access_ = access_list(work_), creation_ = creation_list(work_), transfer_ = H5Pcreate(H5P_DATASET_XFER);
    Id memory_type_ = memory_type(work_), file_type_ = file_type(work_);
    std::vector<Id> in_file_, in_memory_;
};

void check_with_serial_driver(const Workload& work) {
    const Id access = H5Pcreate(H5P_FILE_ACCESS), type = memory_type(work);
    ok(H5Pset_vol(access, H5VL_NATIVE, nullptr));
    ok(H5Pset_fapl_sec2(access));
    ok(H5Pset_file_locking(access, false, true));
    const Id file = H5Fopen(work.path.c_str(), H5F_ACC_RDONLY, access);
    work.check_file([&](Index variable, Index record, Box box, void* into) {
        const Slab slab{{box.row, box.height}, {box.column, box.width}};
        const Id dataset = H5Dopen2(file, Workload::name_of(variable).c_str(), H5P_DEFAULT);
        const Id in_file = select_slabs({work.records, work.parts[0].rows, work.parts[0].columns}, record, {&slab, 1});
        const Id in_memory = H5Screate_simple(3, Axes{1, box.height, box.width}, nullptr);
        ok(H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, into));
    });
}

void run(Workload& work) {
    const Pass pass{work};
    work.measure(std::cref(pass));
    if (work.writing) check_with_serial_driver(work);
    work.report(spanio_transfer_count());
}

}  // namespace
}  // namespace spanio::bench

int main(int argc, char** argv) { return spanio::bench::run_workload(argc, argv, spanio::bench::run); }
