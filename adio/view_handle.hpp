#pragma once

#include "adio/open_file.hpp"
#include "adio/view_cover.hpp"

namespace spanio::adio {

/// A second MPI-IO handle of a file, which carries the views and the hints that make them safe.
class ViewHandle {
public:
    /// Collective; throws on all ranks or on none. The handle stays closed where MPI-IO would go through a cache that
    /// may be stale, or where the file's name no longer leads to it.
    void open(OpenFile& file);
    explicit operator bool() const { return static_cast<bool>(file_); }

    /// The other library in use, OMPIO, hides the failure of a collective write, and garbles a short read of a view.
    bool is_romio() const { return file_ && is_romio_; }
    /// Where a window that starts at `begin` has to end, for the aggregators to get through it in a single cycle. A
    /// failure in any cycle but the last one leaves the other ranks waiting.
    Bytes window_end(Bytes begin) const;

    /// Makes the view of one of a transfer's rounds, which starts at `begin` if it is empty. Returns whether the last
    /// transfer's could be used again.
    bool prepare(std::size_t round, const Extents& extents, Bytes begin);
    /// Collective. Sets the view that was prepared last.
    void set_view();

    enum class Call {
        read_all,   ///< without aggregators, since the others would wait for one that fails
        write,      ///< exactly the bytes of the view
        write_all,  ///< through aggregators; together the views must leave no gap, for the same reason
    };
    /// Throws if the file system failed this rank. Returns false if some bytes may not have moved for another reason,
    /// such as a signal or another rank's failure.
    bool move(Call call, std::span<std::byte> packed);

    /// Collective. Both throw what this rank saw.
    void sync() {
        if (file_) file_.sync();
    }
    void close() { file_.close(); }

private:
    /// MPI-IO keeps its flattened list with the type, so a type that is kept saves more than its making.
    struct View {
        Extents extents;  // from the first one's offset
        Datatype type;
    };

    void measure(const Tuning& tuning);

    MpiFile file_;
    bool is_romio_ = false;
    Bytes window_ = 0;
    Bytes stripe_ = 1;

    std::vector<View> kept_;  // by round
    Count kept_extents_ = 0;
    View passing_;  // one that there was no room to keep
    Bytes displacement_ = 0;
    MPI_Datatype type_ = MPI_BYTE;
};

}  // namespace spanio::adio
