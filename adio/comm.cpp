#include "adio/comm.hpp"

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>
#include <new>
#include <numeric>

namespace spanio::adio {

void check_mpi(int status, const char* call) {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw Error{std::string{call} + ": " + text.data()};
}

bool mpi_is_running() noexcept {
    int started = 0;
    int finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started != 0 && finished == 0;
}

std::optional<std::string> hint(MPI_Info info, const char* key) {
    if (info == MPI_INFO_NULL) return std::nullopt;
    std::array<char, MPI_MAX_INFO_VAL + 1> value{};
    int found = 0;
    check_mpi(MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value.data(), &found), "MPI_Info_get");
    return found != 0 ? std::optional<std::string>{value.data()} : std::nullopt;
}

void for_each_hint(MPI_Info info, FunctionRef<void(const char* key, const char* value)> visit) {
    int count = 0;
    if (info != MPI_INFO_NULL) check_mpi(MPI_Info_get_nkeys(info, &count), "MPI_Info_get_nkeys");
    for (int k = 0; k < count; ++k) {
        std::array<char, MPI_MAX_INFO_KEY + 1> key{};
        check_mpi(MPI_Info_get_nthkey(info, k, key.data()), "MPI_Info_get_nthkey");
        visit(key.data(), hint(info, key.data()).value_or("").c_str());
    }
}

const char* Failure::cause() const noexcept {
    try {
        std::rethrow_exception(error_);
    } catch (const std::bad_alloc&) {
        return "out of memory";
    } catch (const std::exception& error) {
        return error.what();  // `error_` keeps the exception alive
    } catch (...) {
        return "unknown exception";
    }
}

Comm::Comm(MPI_Comm owned) : handle_{owned} {
    if (!handle_) return;
    check_mpi(MPI_Comm_rank(owned, &rank_), "MPI_Comm_rank");
    check_mpi(MPI_Comm_size(owned, &size_), "MPI_Comm_size");
    known_as_ = rank_;
}

Comm Comm::duplicate(MPI_Comm comm) {
    MPI_Comm copy = MPI_COMM_NULL;
    check_mpi(MPI_Comm_dup(comm, &copy), "MPI_Comm_dup");
    return Comm{copy};
}

void Comm::barrier() const { check_mpi(MPI_Barrier(get()), "MPI_Barrier"); }

void Comm::agree(const Failure& failure) const { agree(failure, 0); }

unsigned Comm::agree(const Failure& failure, unsigned flags) const {
    const std::int64_t all = reduce(std::int64_t{flags} << 1 | (failure ? 1 : 0), MPI_BOR);
    if ((all & 1) != 0) raise(failure);
    return static_cast<unsigned>(all >> 1);
}

void Comm::raise(const Failure& failure) const {
    const auto first = static_cast<int>(reduce(failure ? rank_ : size_, MPI_MIN));
    std::array<char, 1024> cause{};  // of fixed size, as the failure may be a lack of memory
    if (first == rank_) {
        const bool is_named = std::string_view{failure.cause()}.starts_with("rank ");
        const int used = is_named ? 0 : std::snprintf(cause.data(), cause.size(), "rank %d: ", known_as_);
        std::strncpy(cause.data() + used, failure.cause(), cause.size() - 1 - used);
    }
    check_mpi(MPI_Bcast(cause.data(), cause.size(), MPI_CHAR, first, get()), "MPI_Bcast");
    throw Error{cause.data()};
}

void Comm::reduce(std::span<std::int64_t> values, MPI_Op operation) const {
    if (size_ == 1) return;
    const auto count = static_cast<int>(values.size());
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_INT64_T, operation, get()), "MPI_Allreduce");
}

std::int64_t Comm::reduce(std::int64_t value, MPI_Op operation) const {
    reduce({&value, 1}, operation);
    return value;
}

void Comm::broadcast_bytes(void* data, std::size_t size) const {
    if (size > INT_MAX) throw Error{"a list to broadcast is above 2 GiB"};
    check_mpi(MPI_Bcast(data, static_cast<int>(size), MPI_BYTE, 0, get()), "MPI_Bcast");
}

std::vector<int> Comm::gather_counts(std::size_t mine, std::vector<int>& starts) const {
    std::vector<int> counts;
    all_or_none([&] {
        counts.resize(size_);
        starts.resize(size_ + 1);
    });
    const int count = static_cast<int>(std::min<std::size_t>(mine, INT_MAX));
    check_mpi(MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, get()), "MPI_Allgather");
    if (std::accumulate(counts.begin(), counts.end(), Count{0}) >= INT_MAX)
        throw Error{"a list to gather has more than 2^31 entries"};
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    return counts;
}

void Comm::gather_items(const void* mine, void* all, int item_size, const std::vector<int>& counts,
                        const std::vector<int>& starts) const {
    Datatype item;
    check_mpi(MPI_Type_contiguous(item_size, MPI_BYTE, item.out()), "MPI_Type_contiguous");
    check_mpi(MPI_Type_commit(item.out()), "MPI_Type_commit");
    check_mpi(MPI_Allgatherv(mine, counts[rank_], item.get(), all, counts.data(), starts.data(), item.get(), get()),
              "MPI_Allgatherv");
}

}  // namespace spanio::adio
