// Errors that name options. what() names each by its field in the library's options. The command
// and the Python module spell the same message with their own names.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/support/check.h"

namespace reaxis {

enum class Setting : uint8_t {
  AfterLayout,
  AllowExternalLinks,
  Assume,
  BeforeLayout,
  Dim,
  Format,
  Input,
  InputLayout,
  InputShape,
  InputType,
  Layout,
  Mean,
  Output,
  OutputLayout,
  OutputType,
  Rename,
  Report,
  ReverseChannels,
  StartAt,
  Std,
  StopAt,
  Strict,
  Target,
  To,
  Verify,
  Weights,
};

/// Text with settings in it.
using Phrase = std::vector<std::variant<std::string, Setting>>;
using SettingNamer = std::string (*)(Setting);

class OptionError : public ComposedError {
 public:
  explicit OptionError(Phrase phrase);
  const Phrase& phrase() const { return *phrase_; }
  void throwAt(const std::string& place) const override;

 private:
  /// Shared, so that the error can be copied without throwing.
  std::shared_ptr<const Phrase> phrase_;
};

/// An option is at fault, rather than the model.
class UsageError : public OptionError {
 public:
  using OptionError::OptionError;
};

/// The message of any error, with `name` for the settings in it.
std::string messageOf(const std::exception& error, SettingNamer name);

/// `subject`, a colon, and the message of `error`.
Phrase introduced(Phrase subject, const Error& error);

/// Runs `body`, and turns an Error from it into a UsageError about `subject`.
template <class Body>
decltype(auto) blameOption(const Phrase& subject, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw UsageError(introduced(subject, error));
  }
}

}  // namespace reaxis
