#pragma once

#include "adio/mpi_file.hpp"
#include "adio/view_cover.hpp"
#include "adio/view_route.hpp"

namespace spanio::adio {

enum class Effort {
    alone,     ///< MPI-IO moves exactly the bytes of this rank's view
    together,  ///< MPI-IO's aggregators move windows, gaps included
};

enum class Hint { automatic, enable, disable };
struct Wishes {
    Hint cb_read, cb_write, ds_read, ds_write;
};

/// A second MPI-IO handle of the file, which carries the views and the hints that make them safe.
class ViewHandle {
public:
    /// What MPI-IO's aggregators get through in a single cycle. A failure in any cycle but the last one of a call
    /// leaves the other ranks waiting.
    struct Capacity {
        Bytes window = 0;
        /// Windows end at multiples of it; 0 if anywhere.
        Bytes stripe = 0;
        /// Of all ranks.
        Count extents = 0;
        /// Ranks may name the same bytes in a collective read.
        bool shares_reads = false;
    };

    /// Collective. Throws what this rank saw.
    explicit ViewHandle(const ViewRoute::Target& target);

    const Capacity& capacity() const { return capacity_; }
    /// The user's hints, which the route follows in MPI-IO's place.
    const Wishes& wishes() const { return wishes_; }
    PackedBytes& packed() { return packed_; }

    /// Makes the view of one of a transfer's rounds. Returns whether the last transfer's could be used again.
    bool prepare(std::size_t round, const Extents& extents);
    /// Collective. Sets the view that was prepared last.
    void set_view();
    /// Moves the first `size` bytes of the view.
    void move(Direction direction, Effort effort, std::byte* packed, Bytes size);

    Bytes file_size() const;
    /// Both are collective.
    void sync();
    void close() { file_.close(); }

private:
    /// MPI-IO keeps its flattened list with the type, so a type that is kept saves more than its making.
    struct View {
        Extents extents;  // from the first one's offset
        Datatype type;
    };

    MpiFile file_;
    Capacity capacity_;
    Wishes wishes_;
    PackedBytes packed_;
    std::vector<View> kept_;  // by round
    Count kept_extents_ = 0;
    View passing_;  // one that there was no room to keep
    Bytes displacement_ = 0;
    MPI_Datatype type_ = MPI_BYTE;
};

}  // namespace spanio::adio
