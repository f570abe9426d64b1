#pragma once

#include "adio/comm.hpp"
#include "adio/coverage.hpp"

namespace spanio::adio {

/// A window's coverage followed by the covered bytes, in memory that it borrows, and the one MPI request that moves it.
class Message {
public:
    static Bytes size_for(Bytes window) { return round_up(header_size(Grid::words_for(window)) + window, 64); }
    Message(std::byte* memory, Bytes window) : memory_{memory}, capacity_{size_for(window)} {}

    Coverage describe(const Mask& mask) {
        const Coverage coverage = mask.compress(patterns());
        pattern_count() = std::ssize(coverage.patterns);
        return coverage;
    }
    Coverage coverage(Grid grid) const { return {grid, {patterns(), static_cast<std::size_t>(pattern_count())}}; }
    /// Has room for a whole window.
    std::byte* bytes() const { return memory_ + header_size(pattern_count()); }

    struct Address {
        MPI_Comm comm;
        int rank;
        int tag;
    };
    enum class Content { everything, only_bytes };

    /// Sends the coverage, unless the receiver has it, and `size` bytes. Synchronous, so that a sender that runs ahead
    /// cannot flood a receiver.
    void send(Address to, Content content, Bytes size) {
        const auto count = static_cast<int>(bytes() + size - start_of(content));
        check_mpi(MPI_Issend(start_of(content), count, MPI_BYTE, to.rank, to.tag, to.comm, &request_), "MPI_Issend");
    }
    /// Tells the receiver that the bytes are lost.
    void send_nothing(Address to) { send(to, Content::only_bytes, 0); }
    void receive(Address from, Content content) {
        const auto count = static_cast<int>(memory_ + capacity_ - start_of(content));
        check_mpi(MPI_Irecv(start_of(content), count, MPI_BYTE, from.rank, from.tag, from.comm, &request_),
                  "MPI_Irecv");
    }

    bool arrived() {
        int done = 0;
        check_mpi(MPI_Test(&request_, &done, &status_), "MPI_Test");
        return done != 0;
    }
    bool received_nothing() const {
        int count = 0;
        check_mpi(MPI_Get_count(&status_, MPI_BYTE, &count), "MPI_Get_count");
        return count == 0;
    }

private:
    static Bytes header_size(Count patterns) { return (patterns + 1) * Bytes{sizeof(Pattern)}; }
    Count& pattern_count() const { return *reinterpret_cast<Count*>(memory_); }
    Pattern* patterns() const { return reinterpret_cast<Pattern*>(memory_ + header_size(0)); }
    std::byte* start_of(Content content) const { return content == Content::everything ? memory_ : bytes(); }

    std::byte* memory_;
    Bytes capacity_;
    MPI_Request request_ = MPI_REQUEST_NULL;
    MPI_Status status_{};
};

}  // namespace spanio::adio
