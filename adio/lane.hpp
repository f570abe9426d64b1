#pragma once

#include <algorithm>
#include <coroutine>
#include <optional>
#include <span>
#include <utility>

#include "adio/function_ref.hpp"

namespace spanio::adio {

/// A line of work that reads from top to bottom, and lets others run while it waits: `co_await Until{condition}`.
class Lane {
public:
    struct promise_type {
        Lane get_return_object() { return Lane{std::coroutine_handle<promise_type>::from_promise(*this)}; }
        static std::suspend_always initial_suspend() noexcept { return {}; }
        static std::suspend_always final_suspend() noexcept { return {}; }
        static void return_void() {}
        [[noreturn]] static void unhandled_exception() { throw; }

        std::optional<FunctionRef<bool()>> condition;
    };

    Lane(Lane&& from) noexcept : handle_{std::exchange(from.handle_, {})} {}
    Lane& operator=(Lane&&) = delete;
    ~Lane() {
        if (handle_) handle_.destroy();
    }

    /// Runs all `lanes` to their ends, always the first one that can go on. Calls `idle` while none can.
    static void run(std::span<const Lane> lanes, FunctionRef<void(bool is_new_wait)> idle) {
        for (bool waiting = false; !std::ranges::all_of(lanes, &Lane::finished);) {
            if (const auto lane = std::ranges::find_if(lanes, &Lane::can_go_on); lane != lanes.end()) {
                lane->handle_.resume();
                waiting = false;
            } else {
                idle(!std::exchange(waiting, true));
            }
        }
    }

private:
    explicit Lane(std::coroutine_handle<promise_type> handle) : handle_{handle} {}

    bool finished() const { return handle_.done(); }
    bool can_go_on() const {
        const auto& condition = handle_.promise().condition;
        return !finished() && (!condition || (*condition)());
    }

    std::coroutine_handle<promise_type> handle_;
};

/// The condition is not asked again once it has held, so it may act when it does.
template <std::predicate Condition>
struct Until {
    Condition condition;

    bool await_ready() const { return condition(); }
    void await_suspend(std::coroutine_handle<Lane::promise_type> lane) const { lane.promise().condition = condition; }
    static void await_resume() {}
};
template <class Condition>
Until(Condition) -> Until<Condition>;

}  // namespace spanio::adio
