#pragma once

#include <mpi.h>

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "adio/extent.hpp"
#include "adio/function_ref.hpp"

namespace spanio::adio {

/// Throws MPI's own description of a failed call.
void check_mpi(int status, const char* call);

bool mpi_is_running() noexcept;

/// Owns an MPI object whose release does not wait for other ranks.
template <class Traits>
class MpiHandle {
public:
    using Raw = decltype(Traits::null());

    MpiHandle() = default;
    explicit MpiHandle(Raw owned) noexcept : raw_{owned} {}
    MpiHandle(MpiHandle&& from) noexcept : raw_{std::exchange(from.raw_, Traits::null())} {}
    MpiHandle& operator=(MpiHandle from) noexcept {
        std::swap(raw_, from.raw_);
        return *this;
    }
    ~MpiHandle() {
        if (*this && mpi_is_running()) Traits::release(&raw_);
    }

    explicit operator bool() const noexcept { return raw_ != Traits::null(); }
    Raw get() const noexcept { return raw_; }
    /// For the MPI call that makes the object.
    Raw* out() noexcept { return &raw_; }

private:
    Raw raw_ = Traits::null();
};

struct CommTraits {
    static MPI_Comm null() { return MPI_COMM_NULL; }
    static void release(MPI_Comm* comm) { MPI_Comm_free(comm); }
};
struct DatatypeTraits {
    static MPI_Datatype null() { return MPI_DATATYPE_NULL; }
    static void release(MPI_Datatype* type) { MPI_Type_free(type); }
};
struct InfoTraits {
    static MPI_Info null() { return MPI_INFO_NULL; }
    static void release(MPI_Info* info) { MPI_Info_free(info); }
};
struct OperationTraits {
    static MPI_Op null() { return MPI_OP_NULL; }
    static void release(MPI_Op* operation) { MPI_Op_free(operation); }
};
using Datatype = MpiHandle<DatatypeTraits>;
using Info = MpiHandle<InfoTraits>;
using Operation = MpiHandle<OperationTraits>;

/// The value of a hint; `info` may be MPI_INFO_NULL.
std::optional<std::string> hint(MPI_Info info, const char* key);
void for_each_hint(MPI_Info info, FunctionRef<void(const char* key, const char* value)> visit);

/// The first failure of a rank that must go on with a protocol, because its peers wait for it.
class Failure {
public:
    /// Runs `step` unless an earlier one failed.
    void attempt(std::invocable auto step) noexcept {
        if (!error_) attempt_anyway(step);
    }
    /// For a step that peers take part in.
    void attempt_anyway(std::invocable auto step) noexcept {
        try {
            step();
        } catch (...) {
            if (!error_) error_ = std::current_exception();
        }
    }

    explicit operator bool() const noexcept { return error_ != nullptr; }
    const char* cause() const noexcept;

private:
    std::exception_ptr error_;
};

/// One list from each rank of a communicator, end to end.
template <class T>
struct Gathered {
    std::vector<T> items;
    std::vector<int> starts;  // one more than there are ranks

    int lists() const { return static_cast<int>(starts.size()) - 1; }
    std::span<const T> of(int rank) const { return {items.begin() + starts[rank], items.begin() + starts[rank + 1]}; }
};

/// An owned communicator. Everything but the accessors is collective, and throws on all ranks or on none.
class Comm {
public:
    Comm() = default;
    explicit Comm(MPI_Comm owned);
    /// Some of the ranks of `whole`, whose numbers they keep in errors.
    Comm(MPI_Comm owned, const Comm& whole) : Comm{owned} { known_as_ = whole.known_as_; }
    static Comm duplicate(MPI_Comm comm);

    explicit operator bool() const { return static_cast<bool>(handle_); }
    MPI_Comm get() const { return handle_.get(); }
    int rank() const { return rank_; }
    int size() const { return size_; }

    void barrier() const;

    /// Throws the cause of the lowest rank that failed, if any did.
    void agree(const Failure& failure) const;
    /// Also returns the bitwise or of all ranks' `flags`, from the same reduction.
    unsigned agree(const Failure& failure, unsigned flags) const;
    /// Throws the cause of the lowest rank that failed, when all know that one did.
    [[noreturn]] void raise(const Failure& failure) const;
    /// Runs `step`, which must not communicate.
    void all_or_none(std::invocable auto step) const {
        Failure failure;
        failure.attempt(step);
        agree(failure);
    }

    /// Combines all ranks' `values`, in place.
    void reduce(std::span<std::int64_t> values, MPI_Op operation) const;
    std::int64_t reduce(std::int64_t value, MPI_Op operation) const;

    /// Gives every rank the `value` of rank 0.
    template <class T>
    requires std::is_trivially_copyable_v<T>
    void broadcast(T& value) const { broadcast_bytes(&value, sizeof value); }

    template <class T>
    void broadcast(std::vector<T>& values) const {
        std::size_t count = values.size();
        broadcast(count);
        all_or_none([&] { values.resize(count); });
        broadcast_bytes(values.data(), count * sizeof(T));
    }

    template <class T>
    requires std::is_trivially_copyable_v<T> Gathered<T> gather_all(std::span<const T> mine)
    const {
        Gathered<T> all;
        const std::vector<int> counts = gather_counts(mine.size(), all.starts);
        all_or_none([&] { all.items.resize(all.starts.back()); });
        gather_items(mine.data(), all.items.data(), sizeof(T), counts, all.starts);
        return all;
    }

private:
    void broadcast_bytes(void* data, std::size_t size) const;
    std::vector<int> gather_counts(std::size_t mine, std::vector<int>& starts) const;
    void gather_items(const void* mine, void* all, int item_size, const std::vector<int>& counts,
                      const std::vector<int>& starts) const;

    MpiHandle<CommTraits> handle_;
    int rank_ = 0;
    int size_ = 0;
    int known_as_ = 0;
};

}  // namespace spanio::adio
