#pragma once

#include "vfd/file.hpp"
#include "vfd/report_ledger.hpp"
#include "vfd/report_notes.hpp"

namespace spanio::vfd {

/// What one rank has seen of a file's transfers. A file has one only while the report is on.
class Report {
public:
    explicit Report(ReportFormat format) : format_{format} {}

    /// Collective. Rank 0 prints the sum over all ranks on the standard error stream, unless nothing was transferred.
    void print(const adio::File& file);

    /// For the connector's datasets. Finding a name may read metadata, so it has to be done while all ranks open the
    /// dataset, in a file that reads its metadata collectively.
    static void learn_name(void* dataset, hid_t id);
    static void forget_name(void* dataset) noexcept;

private:
    friend class Recording;

    ReportFormat format_;
    SlownessJudge judge_;
    Ledger ledger_;
};

/// One transfer on its way into a report. Without a report it does nothing, and reads no clock.
///
/// What the file driver moves during a transfer of the connector's belongs to that, and makes no entry of its own.
class Recording {
public:
    Recording(File& file, Direction direction) noexcept;
    ~Recording();
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    /// Null where nothing is to be measured.
    adio::Profile* profile(adio::Scope scope) noexcept;
    /// The connector's `dataset`, with `others` in the same call.
    void name(void* dataset, hid_t id, std::size_t others);
    void forward(driver::Obstacle obstacle) noexcept;
    /// For a call to the file driver that only a dataset transfer makes.
    void note_bypassed_connector() noexcept { notes_ |= note_of(Slowness::no_connector); }
    /// A transfer that fails is left out.
    void finish() noexcept;

private:
    using Clock = std::chrono::steady_clock;

    const adio::File& file_;
    Report* report_;  // null inside another recording
    Direction direction_;
    adio::Scope scope_{};
    adio::Profile profile_;
    std::string name_;
    std::uint64_t notes_ = 0;
    bool forwarded_ = false;
    Clock::time_point start_;
};

}  // namespace spanio::vfd
