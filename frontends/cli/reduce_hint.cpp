#include "frontends/cli/reduce_hint.h"

#include "core/support/check.h"
#include "frontends/cli/shell.h"
#include "frontends/driver/formats.h"
#include "frontends/driver/verification.h"
#include "frontends/report/wording.h"

namespace reaxis::cli {
namespace {

namespace fs = std::filesystem;

/// A bug in a reader leaves no graph to shrink.
bool breaksItsReader(const fs::path& model) {
  try {
    load(model);
    return false;
  } catch (const std::logic_error&) {
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// The part of the message that a smaller model would give too, if the failure is worth reducing.
std::optional<std::string> lastingPart(const std::exception& error, const fs::path& model) {
  const std::string_view message = error.what();
  if (dynamic_cast<const std::logic_error*>(&error) != nullptr) {
    if (breaksItsReader(model)) return std::nullopt;
    // Names and numbers change as the model shrinks.
    return std::string(message.substr(0, message.find_first_of("`[0123456789\n")));
  }
  for (const std::string_view verdict : {kResultDiffers, kResultCannotRun}) {
    if (message.find(verdict) != std::string_view::npos) return std::string(verdict);
  }
  return std::nullopt;
}

/// The same command on the model in $1. What it writes goes beside that file.
std::string testScript(const Invocation& failed) {
  std::string script = report::commandLine({failed.program, failed.command}) + " \"$1\"";
  for (const auto& [flag, file] : failed.outputs) {
    const std::string ending = ".out" + fs::path(file).extension().string();
    script += fmt::format(" {}={}", flag,
                          isStandardStream(file) ? file : "\"$1\"" + report::commandLine({ending}));
  }
  return failed.others.empty() ? script : script + ' ' + report::commandLine(failed.others);
}

std::string unusedName() {
  std::string name = "small.rx";
  std::error_code ignored;
  for (int number = 2; fs::exists(name, ignored); ++number)
    name = fmt::format("small{}.rx", number);
  return name;
}

}  // namespace

std::string reduceCommandFor(const Invocation& failed, const std::exception& error) {
  if (failed.models.size() != 1 || isStandardStream(failed.models[0])) return "";
  const std::optional<std::string> match = lastingPart(error, failed.models[0]);
  if (!match) return "";
  Strings words = {failed.program, "reduce", asOperand(failed.models[0]), "-o", unusedName()};
  words.insert(words.end(), failed.reading.begin(), failed.reading.end());
  if (!match->empty()) words.insert(words.end(), {"--match", *match});
  words.insert(words.end(), {"--test", testScript(failed)});
  return report::commandLine(words);
}

}  // namespace reaxis::cli
