#include "vfd/context.hpp"

#include <dlfcn.h>

#include <array>

#include "driver/hdf5.hpp"

namespace spanio::vfd::context {
namespace {

struct Functions {
    template <class Signature>
    static Signature* find(const char* name) {
        return reinterpret_cast<Signature*>(dlsym(RTLD_DEFAULT, name));
    }
    static const Functions& get() {
        static const Functions functions;
        return functions;
    }

    herr_t (*mode)(H5FD_mpio_xfer_t*) = find<herr_t(H5FD_mpio_xfer_t*)>("H5CX_get_io_xfer_mode");
    herr_t (*datatypes)(MPI_Datatype*,
                        MPI_Datatype*) = find<herr_t(MPI_Datatype*, MPI_Datatype*)>("H5CX_get_mpi_coll_datatypes");
    herr_t (*prune)(void*, const hsize_t*) = find<herr_t(void*, const hsize_t*)>("H5D__chunk_prune_by_extent");
    void (*swap_reads)(void*, int*, bool*) = find<void(void*, int*, bool*)>("H5F_set_coll_metadata_reads");
    herr_t (*file)(void*, H5I_type_t, void**) = find<herr_t(void*, H5I_type_t, void**)>("H5VL_native_get_file_struct");
};

}  // namespace

bool is_available() noexcept {
    const Functions& functions = Functions::get();
    return functions.mode != nullptr && functions.datatypes != nullptr && functions.prune != nullptr &&
           functions.file != nullptr && functions.swap_reads != nullptr;
}

adio::Scope scope() {
    H5FD_mpio_xfer_t mode{};
    driver::checked(Functions::get().mode(&mode), "getting the transfer mode");
    return mode == H5FD_MPIO_COLLECTIVE ? adio::Scope::collective : adio::Scope::independent;
}

Datatypes datatypes() {
    Datatypes types{MPI_BYTE, MPI_BYTE};
    driver::checked(Functions::get().datatypes(&types.memory, &types.file), "getting the MPI datatypes");
    return types;
}

void* file_of(void* dataset) noexcept {
    void* file = nullptr;
    return Functions::get().file(dataset, H5I_DATASET, &file) >= 0 ? file : nullptr;
}

void IndependentMetadataReads::swap() noexcept { Functions::get().swap_reads(file_, &of_file_, &of_call_); }

void forget_last_chunk(void* dataset) noexcept {
    // Told that the dataset was empty before, it does nothing else, and cannot fail.
    const std::array<hsize_t, H5S_MAX_RANK> empty{};
    Functions::get().prune(dataset, empty.data());
}

}  // namespace spanio::vfd::context
