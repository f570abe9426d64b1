#pragma once

#include <concepts>
#include <utility>

namespace spanio::adio {

template <class Signature>
class FunctionRef;

/// A callback parameter that borrows its target, so passing one never allocates.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
public:
    template <std::invocable<Arguments...> Target>
    FunctionRef(const Target& target) noexcept  // NOLINT(google-explicit-constructor): lambdas are the arguments
        : target_{&target}, call_{[](const void* erased, Arguments... arguments) -> Result {
              return (*static_cast<const Target*>(erased))(std::forward<Arguments>(arguments)...);
          }} {}

    Result operator()(Arguments... arguments) const { return call_(target_, std::forward<Arguments>(arguments)...); }

private:
    const void* target_;
    Result (*call_)(const void*, Arguments...);
};

}  // namespace spanio::adio
