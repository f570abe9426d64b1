#pragma once

#include "adio/file.hpp"

/// All that spanio uses of HDF5's private functions: mostly what HDF5 tells a file driver through the context of the
/// running call, and not through arguments.
namespace spanio::vfd::context {

/// Without them the driver cannot work.
bool is_available() noexcept;

/// HDF5 changes this in the middle of a call, so the transfer list does not tell.
adio::Scope scope();

struct Datatypes {
    MPI_Datatype memory;
    MPI_Datatype file;
};
/// Of a collective call to the driver's scalar read or write.
Datatypes datatypes();

/// The native connector's object for the file of a dataset. Asking the connector would mark the file as having an id,
/// and one that has none would then never close.
void* file_of(void* dataset) noexcept;

/// HDF5 remembers the place of the chunk that it stored last, even after its collective write has moved that chunk.
void forget_last_chunk(void* dataset) noexcept;

}  // namespace spanio::vfd::context
