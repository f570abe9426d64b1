#pragma once

#include "adio/comm.hpp"
#include "adio/parcel.hpp"

namespace spanio::adio {

/// A parcel, and the one MPI request that moves it.
class Message : public Parcel {
public:
    Message(std::byte* memory, Bytes window) : Parcel{memory}, capacity_{room_for(window)} {}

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
        const auto count = static_cast<int>(start() + capacity_ - start_of(content));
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
    std::byte* start_of(Content content) const { return content == Content::everything ? start() : bytes(); }

    Bytes capacity_;
    MPI_Request request_ = MPI_REQUEST_NULL;
    MPI_Status status_{};
};

}  // namespace spanio::adio
