// Makes one pass of a workload with PnetCDF, as a peer to compare with. Its files are big-endian and have no chunks.
#include <pnetcdf.h>

#include <array>
#include <stdexcept>

#include "bench/workload.hpp"

namespace spanio::bench {
namespace {

void ok(int status) {
    if (status != NC_NOERR) throw std::runtime_error{ncmpi_strerror(status)};
}

/// Record, row and column.
using Axes = std::array<MPI_Offset, 3>;

struct Types {
    MPI_Datatype in_memory;
    nc_type in_file;
};

Types types_of(const Workload& work) {
    switch (work.element_size) {
        case 1: return {MPI_UNSIGNED_CHAR, NC_UBYTE};
        case 2: return {MPI_UNSIGNED_SHORT, NC_USHORT};
        case 4: return {MPI_UNSIGNED, NC_UINT};
        case 8: return {MPI_DOUBLE, work.is("convert", "float") ? NC_FLOAT : NC_DOUBLE};
        default: throw std::invalid_argument{"PnetCDF has no compound types"};
    }
}

/// The arguments of a `varn` call: runs in file order, which PnetCDF takes faster than whole boxes.
struct Requests {
    Requests(const Part& part, Index record, MPI_Datatype element) : type{element} {
        const std::vector<Box> runs = part.runs();
        axes.reserve(2 * runs.size());
        for (const Box& run : runs) {
            starts.push_back(axes.emplace_back(Axes{record, run.row, run.column}).data());
            counts.push_back(axes.emplace_back(Axes{1, 1, run.width}).data());
            items += run.width;
        }
        if (part.halo == 0) return;
        const auto [rows, columns] = part.slabs.front();
        MPI_Type_vector(rows.block, columns.block, columns.block + 2 * part.halo, element, &type);
        MPI_Type_commit(&type);
        items = 1;
        skipped = part.halo * (columns.block + 2 * part.halo + 1);
    }

    std::vector<Axes> axes;
    std::vector<MPI_Offset*> starts, counts;
    MPI_Datatype type;
    MPI_Offset items = 0;
    Index skipped = 0;  // elements of the buffer
};

class Pass {
public:
    explicit Pass(Workload& work) : work_{work} {
        if (work.is("storage", "deflate")) throw std::invalid_argument{"PnetCDF does not compress"};
        for (const Part& part : work.parts)
            for (Index record = 0; record < work.records; ++record)
                requests_.emplace_back(part, record, types_.in_memory);
        // The first file of a process also pays for starting MPI-IO.
        ok(ncmpi_close(open()));
    }

    void operator()() const {
        const int file = open();
        const bool independent = work_.is("independent"), multi = work_.is("multi");
        if (independent) ok(ncmpi_begin_indep_data(file));
        for (Index record = 0; record < work_.records; ++record) {
            for (int variable = 0; variable < work_.variables; ++variable) {
                const Requests& list = requests_[work_.part_of(variable) * work_.records + record];
                char* buffer = work_.buffer(variable, record) + list.skipped * work_.element_size;
                const auto call = [&](auto put, auto get, auto... more) {
                    const auto with = [&](auto function) {
                        return function(file, variable, list.starts.size(), list.starts.data(), list.counts.data(),
                                        buffer, list.items, list.type, more...);
                    };
                    ok(work_.writing ? with(put) : with(get));
                };
                if (multi)
                    call(ncmpi_iput_varn, ncmpi_iget_varn, nullptr);
                else if (independent)
                    call(ncmpi_put_varn, ncmpi_get_varn);
                else
                    call(ncmpi_put_varn_all, ncmpi_get_varn_all);
            }
            if (multi) ok((independent ? ncmpi_wait : ncmpi_wait_all)(file, NC_REQ_ALL, nullptr, nullptr));
        }
        if (work_.writing && work_.is("fsync")) ok(ncmpi_sync(file));
        ok(ncmpi_close(file));
    }

private:
    int open() const {
        int file = 0;
        if (!work_.writing) {
            ok(ncmpi_open(MPI_COMM_WORLD, work_.path.c_str(), NC_NOWRITE, work_.hints, &file));
            return file;
        }
        ok(ncmpi_create(MPI_COMM_WORLD, work_.path.c_str(), NC_CLOBBER | NC_64BIT_DATA, work_.hints, &file));
        ok(ncmpi_set_fill(file, NC_NOFILL, nullptr));
        std::array<int, 3> axes{};
        ok(ncmpi_def_dim(file, "record", work_.is("append") ? NC_UNLIMITED : work_.records, &axes[0]));
        ok(ncmpi_def_dim(file, "row", work_.parts[0].rows, &axes[1]));
        ok(ncmpi_def_dim(file, "column", work_.parts[0].columns, &axes[2]));
        for (int variable = 0, id = 0; variable < work_.variables; ++variable)
            ok(ncmpi_def_var(file, Workload::name_of(variable).c_str(), types_.in_file, 3, axes.data(), &id));
        ok(ncmpi_enddef(file));
        return file;
    }

    Workload& work_;
    Types types_ = types_of(work_);
    std::vector<Requests> requests_;
};

void check_with_one_process(const Workload& work) {
    int file = 0;
    ok(ncmpi_open(MPI_COMM_SELF, work.path.c_str(), NC_NOWRITE, MPI_INFO_NULL, &file));
    work.check_file([&](Index variable, Index record, Box box, void* into) {
        const Axes start{record, box.row, box.column}, count{1, box.height, box.width};
        ok(ncmpi_get_vara_all(file, variable, start.data(), count.data(), into, box.height * box.width,
                              types_of(work).in_memory));
    });
    ok(ncmpi_close(file));
}

void run(Workload& work) {
    const Pass pass{work};
    work.measure(std::cref(pass));
    if (work.writing) check_with_one_process(work);
    work.report(0);
}

}  // namespace
}  // namespace spanio::bench

int main(int argc, char** argv) { return spanio::bench::run_workload(argc, argv, spanio::bench::run); }
