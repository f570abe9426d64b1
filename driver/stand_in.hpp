#pragma once

#include <exception>
#include <optional>

#include "driver/run_list.hpp"

namespace spanio::driver {

/// A pair of dataspaces that carries a ready selection through H5Dread or H5Dwrite to the connector, which saves
/// building HDF5's own form of it. Only one exists at a time.
class StandIn {
public:
    enum class Driver { spanio, stock };

    /// For the elements that `make` gives in a dataset of `extent`, paired with packed memory. If `make` throws,
    /// the rank can still take part in a collective call: the connector meets the error, and HDF5 an empty selection.
    StandIn(const Shape& extent, adio::FunctionRef<Selection()> make);
    ~StandIn();
    StandIn(const StandIn&) = delete;
    StandIn& operator=(const StandIn&) = delete;

    hid_t file_space() const { return file_.get(); }
    hid_t memory_space() const { return memory_.get(); }
    /// Throws what went wrong on this rank, if anything did.
    void check() const;

    /// The selection that `space` stands for, or null if it is an ordinary dataspace.
    static const Selection* selection_of(hid_t space);
    /// Turns the dataspaces of the current stand-in, if there is one, into ordinary ones that HDF5 can transfer.
    /// They name each element once, as the stock driver fails a collective read that does not.
    static void spell_out(Driver driver = Driver::spanio) noexcept;
    /// Selects the repetitions that `spell_out` left out, for an independent read. False if there are none.
    bool select_repetitions();

private:
    struct Pairs {
        RunList file;
        RunList memory;
    };

    void select_each_once(const Selection& selection);
    void select(const Pairs& pairs);

    Id file_;
    Id memory_;
    std::optional<Selection> selection_;
    Driver driver_ = Driver::spanio;
    Pairs repetitions_;
    std::exception_ptr error_;
};

}  // namespace spanio::driver
