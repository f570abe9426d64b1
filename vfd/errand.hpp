#pragma once

#include <utility>

#include "adio/comm.hpp"

namespace spanio::vfd {

/// While it lives, tells the file driver why HDF5 moves raw data. A failure in the middle of these would leave the file
/// damaged or the ranks apart, so the driver hides it from HDF5, and the connector reports it afterwards.
class Errand {
public:
    enum class Kind {
        /// Rank 0 alone fills a new contiguous dataset. The failure is kept here.
        filling,
        /// The ranks write filtered chunks, whose old places are free already. The file holds what fails.
        storing_chunks,
        /// Each rank by itself reads and writes the same chunks. The driver keeps them in step, and one writes.
        trimming_chunks,
    };

    explicit Errand(Kind kind) noexcept : kind_{kind}, outer_{std::exchange(current_, this)} {}
    ~Errand() { current_ = outer_; }
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;

    /// The running errand, if it is of this kind.
    static Errand* running(Kind kind) noexcept {
        return current_ != nullptr && current_->kind_ == kind ? current_ : nullptr;
    }

    adio::Failure failure;

private:
    static inline Errand* current_ = nullptr;  // NOLINT(readability-identifier-naming)

    Kind kind_;
    Errand* outer_;
};

}  // namespace spanio::vfd
