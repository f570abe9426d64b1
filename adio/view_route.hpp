#pragma once

#include <memory>
#include <string>

#include "adio/comm.hpp"
#include "adio/profile.hpp"
#include "adio/request.hpp"
#include "adio/survey.hpp"

namespace spanio::adio {

class ViewHandle;

/// Hands requests to MPI-IO as file views.
class ViewRoute {
public:
    /// The file, which is open already. All of it outlives the route.
    struct Target {
        const Comm& comm;
        std::string path;  // with its prefix
        bool writable;
        MPI_File file;       // also serves contiguous calls, so it must be left with its default view
        MPI_Info hints;      // those that the user gave
        Bytes buffer_size;   // a window of the other routes
        bool gaps_are_safe;  // false where reads may be stale, so that no gap may be written back
        bool locks_work;     // ROMIO aborts the job when a lock is refused
    };

    explicit ViewRoute(Target target);
    ~ViewRoute();
    ViewRoute(const ViewRoute&) = delete;
    ViewRoute& operator=(const ViewRoute&) = delete;

    /// Collective; throws on all ranks or on none.
    void transfer_all(Direction direction, const Request& request, const Survey& survey, bool atomic, Profile* profile);
    void transfer(Direction direction, const Request& request, bool atomic, Profile* profile);

    /// Collective. Both throw what this rank saw; the caller makes the ranks agree.
    void sync();
    void close();

private:
    Target target_;
    std::unique_ptr<ViewHandle> handle_;  // opened by the first collective transfer
};

}  // namespace spanio::adio
