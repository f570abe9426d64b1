#pragma once

#include "adio/comm.hpp"

namespace spanio::adio {

enum class Wish { automatic, enable, disable };

/// The MPI-IO hints that a user or the file system has set. As in MPI, one that makes no sense is ignored.
struct Hints {
    /// `given` came from the user, and `in_effect` from the open file.
    static Hints read(MPI_Info given, MPI_Info in_effect);

    std::optional<Count> cb_nodes{};
    std::optional<Bytes> cb_buffer_size{};
    std::optional<Bytes> striping_unit{};
    std::optional<Count> striping_factor{};
    Wish cb_read{}, cb_write{}, ds_read{}, ds_write{};
    /// Ranks see each other's writes through MPI-IO only after a sync.
    bool needs_sync = false;
};

}  // namespace spanio::adio
