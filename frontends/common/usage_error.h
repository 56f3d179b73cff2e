#pragma once

#include "reaxis/error.h"

namespace reaxis {

/// An option is at fault, rather than the model.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Runs `body`, and turns an Error from it into a UsageError about `flag`.
template <class Body>
decltype(auto) blameFlag(const std::string& flag, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw UsageError(flag + ": " + error.what());
  }
}

}  // namespace reaxis
