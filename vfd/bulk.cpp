// The bulk selections and decompositions of spanio.h.

#include <spanio.h>

#include <string_view>

#include "driver/bulk_select.hpp"
#include "driver/decomposition.hpp"
#include "driver/stand_in.hpp"
#include "vfd/guard.hpp"

struct spanio_decomposition : spanio::driver::Decomposition {
    using Decomposition::Decomposition;
};

namespace spanio::vfd {
namespace {

using driver::checked;
using driver::Direction;
using driver::Error;
using driver::Shape;

Shape dims_to_select_in(hid_t space) {
    Shape dims = driver::dims_of(space);
    if (dims.empty()) throw Error{"the dataspace is scalar or null, so it has no boxes or indices"};
    return dims;
}

adio::Comm duplicate(MPI_Comm comm) {
    if (!adio::mpi_is_running()) throw Error{"MPI is not running"};
    if (comm == MPI_COMM_NULL) throw Error{"the communicator is MPI_COMM_NULL"};
    return adio::Comm::duplicate(comm);
}

spanio_decomposition* decompose(MPI_Comm comm, int axes, const hsize_t* dims,
                                adio::FunctionRef<driver::RunList(const Shape&)> list_elements) noexcept {
    std::unique_ptr<spanio_decomposition> made;
    public_call([&] {
        const adio::Comm ranks = duplicate(comm);
        Shape shape;
        driver::RunList elements;
        ranks.all_or_none([&] {
            if (axes < 1 || axes > H5S_MAX_RANK || dims == nullptr) throw Error{"an array needs 1 to 32 dimensions"};
            shape.assign(dims, dims + axes);
            elements = list_elements(shape);
        });
        made = std::make_unique<spanio_decomposition>(ranks, std::move(shape), std::move(elements));
    });
    return made.release();
}

/// Other connectors know no stand-in, and a virtual dataset's mappings are intersected with real selections.
void spell_out_if_needed(hid_t dataset) {
    std::array<char, 16> connector{};
    checked(H5VLget_connector_name(dataset, connector.data(), connector.size()), "H5VLget_connector_name");
    if (std::string_view{connector.data()} != "spanio")
        return driver::StandIn::spell_out(driver::StandIn::Driver::stock);
    const driver::Id creation{H5Dget_create_plist(dataset), "H5Dget_create_plist"};
    if (H5Pget_layout(creation.get()) == H5D_VIRTUAL) driver::StandIn::spell_out();
}

herr_t transfer(Direction direction, hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition,
                std::optional<hsize_t> record, hid_t dxpl, const void* buffer) noexcept {
    return public_call([&] {
        const Shape extent = driver::dims_of(driver::Id{H5Dget_space(dataset), "H5Dget_space"}.get());
        driver::StandIn spaces{extent, [&] {
                                   if (decomposition == nullptr) throw Error{"the decomposition is NULL"};
                                   if (buffer == nullptr && decomposition->count() > 0)
                                       throw Error{"the buffer is NULL"};
                                   return decomposition->select(direction, extent, record);
                               }};
        spell_out_if_needed(dataset);
        const auto move_elements = [&](hid_t list) {
            const hid_t memory = spaces.memory_space();
            const hid_t file = spaces.file_space();
            checked(direction == Direction::write
                        ? H5Dwrite(dataset, memory_type, memory, file, list, buffer)
                        : H5Dread(dataset, memory_type, memory, file, list, const_cast<void*>(buffer)),
                    direction == Direction::write ? "H5Dwrite" : "H5Dread");
        };
        move_elements(dxpl);
        spaces.check();
        if (spaces.select_repetitions()) move_elements(driver::independent_copy(dxpl).get());
    });
}

}  // namespace
}  // namespace spanio::vfd

using namespace spanio::driver;
using namespace spanio::vfd;

herr_t spanio_select_boxes(hid_t space, size_t count, const hsize_t starts[], const hsize_t sizes[]) {
    return public_call([&] { select_union(space, Boxes{dims_to_select_in(space), count, starts, sizes}); });
}

herr_t spanio_select_indices(hid_t space, size_t count, const hsize_t indices[]) {
    return public_call([&] { select_in_order(space, runs_of(dims_to_select_in(space), count, indices)); });
}

spanio_decomposition* spanio_decompose_boxes(MPI_Comm comm, int axes, const hsize_t dims[], size_t count,
                                             const hsize_t starts[], const hsize_t sizes[]) {
    return decompose(comm, axes, dims, [&](const Shape& shape) {
        return runs_of(shape, Boxes{shape, count, starts, sizes});
    });
}

spanio_decomposition* spanio_decompose_indices(MPI_Comm comm, int axes, const hsize_t dims[], size_t count,
                                               const hsize_t indices[]) {
    return decompose(comm, axes, dims, [&](const Shape& shape) { return runs_of(shape, count, indices); });
}

size_t spanio_decomposition_size(const spanio_decomposition* decomposition) {
    return decomposition == nullptr ? 0 : decomposition->count();
}

void spanio_decomposition_free(spanio_decomposition* decomposition) { delete decomposition; }

herr_t spanio_write(hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition, hid_t dxpl,
                    const void* buffer) {
    return transfer(Direction::write, dataset, memory_type, decomposition, std::nullopt, dxpl, buffer);
}

herr_t spanio_read(hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition, hid_t dxpl,
                   void* buffer) {
    return transfer(Direction::read, dataset, memory_type, decomposition, std::nullopt, dxpl, buffer);
}

herr_t spanio_write_record(hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition, hsize_t record,
                           hid_t dxpl, const void* buffer) {
    return transfer(Direction::write, dataset, memory_type, decomposition, record, dxpl, buffer);
}

herr_t spanio_read_record(hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition, hsize_t record,
                          hid_t dxpl, void* buffer) {
    return transfer(Direction::read, dataset, memory_type, decomposition, record, dxpl, buffer);
}
