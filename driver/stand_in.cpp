#include "driver/stand_in.hpp"

#include "driver/bulk_select.hpp"

namespace spanio::driver {
namespace {

StandIn* current = nullptr;

}  // namespace

StandIn::StandIn(const Shape& extent, adio::FunctionRef<Selection()> make) : file_{simple_space(extent)} {
    try {
        selection_ = make();
    } catch (...) {
        error_ = std::current_exception();
    }
    // As the counts differ, HDF5 would refuse the pair rather than move the wrong elements.
    memory_ = simple_space({selection_ ? static_cast<hsize_t>(selection_->count()) : 0});
    checked(H5Sselect_none(file_.get()), "H5Sselect_none");
    current = this;
}

StandIn::~StandIn() { current = nullptr; }

void StandIn::check() const {
    if (error_) std::rethrow_exception(error_);
}

const Selection* StandIn::selection_of(hid_t space) {
    if (current == nullptr || space != current->file_space()) return nullptr;
    current->check();
    return current->selection_ ? &*current->selection_ : nullptr;
}

void StandIn::spell_out(Driver driver) noexcept {
    if (current == nullptr || !current->selection_) return;
    current->driver_ = driver;
    try {
        current->select_each_once(*current->selection_);
    } catch (...) {
        current->error_ = std::current_exception();
        H5Sselect_none(current->file_space());
        H5Sselect_none(current->memory_space());
    }
    current->selection_.reset();
}

bool StandIn::select_repetitions() {
    if (repetitions_.file.runs.empty()) return false;
    select(repetitions_);
    return true;
}

void StandIn::select_each_once(const Selection& selection) {
    // The disorder goes to the memory side, as HDF5 takes quadratic time to sort the points of a file.
    Pairs once{.file = {row_major_pitches(selection.dims()), {}}, .memory = {{1}, {}}};
    repetitions_ = once;
    Count end = 0;
    selection.in_file(1).walk([&](const adio::Batch& batch) {
        batch.for_each([&](adio::Run run) {
            Pairs& pairs = run.offset < end ? repetitions_ : once;
            pairs.file.add({run.offset, run.length});
            pairs.memory.add({run.position, run.length});
            end = run.offset + run.length;
        });
    });
    select(once);
}

void StandIn::select(const Pairs& pairs) {
    // ROMIO rejects some of the datatypes that the stock driver makes of unions with several axes.
    if (driver_ == Driver::stock && pairs.file.pitches.size() > 1)
        select_points(file_.get(), pairs.file);
    else
        select_in_order(file_.get(), pairs.file);
    select_in_order(memory_.get(), pairs.memory);
}

}  // namespace spanio::driver
