#pragma once

#include "adio/view_handle.hpp"

namespace spanio::adio {

/// A collective transfer through views. It goes in rounds, each with a view of its own, which bounds the memory of the
/// MPI library as well as ours.
struct ViewJob {
    Direction direction;
    const Request& request;
    const Survey& survey;
    bool atomic;
    Profile* profile;
};

/// Collective; throws on all ranks or on none.
void transfer_in_rounds(const ViewJob& job, const ViewRoute::Target& target, ViewHandle& handle);

}  // namespace spanio::adio
