// Errors with formatted messages, and formatters for the IR's small types.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "reaxis/error.h"
#include "reaxis/type.h"

namespace reaxis {

/// Reports bad input.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> message,
                                                 Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
[[gnu::always_inline]] inline void check(bool holds, fmt::format_string<Args...> message,
                                         Args&&... args) {
  if (!holds) fail(message, std::forward<Args>(args)...);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void failInvariant(const char* invariant) {
  throw InternalError(fmt::format("broken invariant: {}", invariant));
}

/// Guards an invariant that no input should be able to break.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) failInvariant(invariant);
}

/// An Error that holds more than its text, and keeps that when it is given a place.
class ComposedError : public Error {
 public:
  using Error::Error;
  virtual void throwAt(const std::string& place) const = 0;
};

/// Throws `error` with `place` in front of its message.
[[noreturn]] inline void rethrowAt(const std::string& place, const Error& error) {
  if (const auto* composed = dynamic_cast<const ComposedError*>(&error)) composed->throwAt(place);
  fail("{}: {}", place, error.what());
}

/// Runs `body`, and puts `place()` in front of the message of any Error from it.
template <class Place, class Body>
decltype(auto) withContext(Place&& place, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    rethrowAt(fmt::to_string(place()), error);
  }
}

template <class T>
struct ToStringFormatter : fmt::formatter<fmt::string_view> {
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(toString(value), context);
  }
};

}  // namespace reaxis

template <>
struct fmt::formatter<reaxis::Dim> : reaxis::ToStringFormatter<reaxis::Dim> {};
template <>
struct fmt::formatter<reaxis::Dims> : reaxis::ToStringFormatter<reaxis::Dims> {};
template <>
struct fmt::formatter<reaxis::Ints> : reaxis::ToStringFormatter<reaxis::Ints> {};
template <>
struct fmt::formatter<reaxis::DType> : reaxis::ToStringFormatter<reaxis::DType> {};
template <>
struct fmt::formatter<reaxis::Type> : reaxis::ToStringFormatter<reaxis::Type> {};
