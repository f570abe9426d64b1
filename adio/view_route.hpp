#pragma once

#include "adio/survey.hpp"
#include "adio/view_handle.hpp"
#include "adio/view_packed.hpp"

namespace spanio::adio {

/// Hands collective transfers to MPI-IO as file views. They go in rounds, each with a view of its own, which bounds
/// the memory of the MPI library as well as ours.
class ViewRoute {
public:
    /// Borrows `file`. Costs nothing until the first transfer.
    explicit ViewRoute(OpenFile& file) : file_{file} {}

    /// Collective; throws on all ranks or on none. In `atomic` mode, overlapping writes take effect in one order.
    void transfer_all(Direction direction, const Request& request, const Survey& survey, bool atomic, Profile* profile);

    /// Collective. Both throw what this rank saw; the caller makes the ranks agree.
    void sync() {
        if (file_.writable() && file_.syncs_through_mpi()) handle_.sync();
    }
    void close() { handle_.close(); }

private:
    class Transfer;

    OpenFile& file_;
    ViewHandle handle_;
    PackedBytes packed_;
    PackedBytes read_back_;
};

}  // namespace spanio::adio
