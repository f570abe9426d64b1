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

/// While it lives, each rank reads the metadata of a dataset's file by itself. HDF5 would wait for all ranks to load a
/// chunk index, even in an independent transfer.
class IndependentMetadataReads {
public:
    explicit IndependentMetadataReads(void* dataset) noexcept : file_{file_of(dataset)} { swap(); }
    ~IndependentMetadataReads() { swap(); }
    IndependentMetadataReads(const IndependentMetadataReads&) = delete;
    IndependentMetadataReads& operator=(const IndependentMetadataReads&) = delete;

    bool were_collective() const { return of_file_ > 0 || of_call_; }

private:
    void swap() noexcept;

    void* file_;
    int of_file_ = -1;  // off, whatever the call asks for
    bool of_call_ = false;
};

/// HDF5 remembers the place of the chunk that it stored last, even after its collective write has moved that chunk.
void forget_last_chunk(void* dataset) noexcept;

}  // namespace spanio::vfd::context
