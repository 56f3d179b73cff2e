// reaxis reduce: the smallest model on which a command still fails.
#include <algorithm>
#include <functional>

#include "core/support/check.h"
#include "core/support/quoting.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/reduce_hint.h"
#include "frontends/cli/shell.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/files.h"
#include "frontends/driver/convert.h"
#include "frontends/testing/graph_edits.h"
#include "frontends/testing/line_diff.h"
#include "frontends/testing/reducer.h"

namespace reaxis::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kShownLines = 10;

/// The command gets the model as its last argument, unless it says where it wants it.
std::string scriptOf(const std::string& command) {
  for (const char* use : {"$1", "${1", "$@"}) {
    if (command.find(use) != std::string::npos) return command;
  }
  return command.substr(0, command.find_last_not_of(" \t\r\n;") + 1) + " \"$1\"";
}

/// The last lines, indented, each after a line feed. Advice to reduce a candidate is of no use.
std::string endOfOutput(const CommandResult& result) {
  const std::vector<std::string_view> lines =
      splitLines(std::string_view(result.output).substr(0, result.output.find(kReduceAdvice)));
  std::string text;
  for (size_t i = lines.size() - std::min(lines.size(), kShownLines); i < lines.size(); ++i)
    text += fmt::format("\n  {}", lines[i]);
  return printable(text);
}

class Reduction {
 public:
  explicit Reduction(const ReduceFlags& flags)
      : flags_(flags), script_(scriptOf(flags.command)), timeout_(flags.timeout) {}

  void run(const Graph& model) {
    showProgress("running the command on the whole model");
    smallest_ = tryOn(model);
    checkFails(smallest_);
    // A smaller model should be no slower, so a command that takes this long hangs.
    if (!timeout_) timeout_ = 10 + 10 * smallest_.seconds;
    save(model, flags_.output);
    const Graph reduced = withContext(
        [&] { return flags_.output + " holds the smallest model so far"; },
        [&] { return reduceGraph(model, std::bind_front(&Reduction::keepIfFailing, this)); });
    clearProgress();
    fmt::print("wrote {}\nops:  {} -> {}\nruns: {}\nThe command still fails with {}.{}\n",
               printable(flags_.output), countOps(model), countOps(reduced), runs_,
               smallest_.failure, endOfOutput(smallest_));
    if (countOps(reduced) > 0) return;
    fmt::print(
        "note: it fails without any op, so the fault may be its own. --match can name the "
        "failure that you mean.\n");
  }

 private:
  fs::path candidate() const {
    return bench_.folder() / ("model" + fs::path(flags_.output).extension().string());
  }

  void write(const Graph& graph) const {
    bench_.clear();
    save(graph, candidate());
  }

  CommandResult runCommand() {
    ++runs_;
    return bench_.run(script_, candidate(), timeout_);
  }

  CommandResult tryOn(const Graph& graph) {
    write(graph);
    return runCommand();
  }

  bool isMatched(const CommandResult& result) const {
    return result.output.find(flags_.match) != std::string::npos;
  }

  void checkFails(const CommandResult& result) const {
    if (!result.failure.empty() && isMatched(result)) return;
    const std::string extension = inputFormat(flags_.model).extension;
    const bool isOtherFormat = extension != inputFormat(flags_.output).extension;
    fail("expected the command to fail on a copy of {}{}, but {}{}{}", flags_.model,
         isOtherFormat ? " in the format of " + flags_.output : "",
         result.failure.empty() ? "it succeeds" : "its output lacks the text of --match",
         isOtherFormat ? ". For a copy in the model's own format, give -o FILE" + extension : "",
         endOfOutput(result));
  }

  /// The format may not hold what an edit has left.
  bool tryToWrite(const Graph& graph) const {
    try {
      write(graph);
      return true;
    } catch (const Error&) {
      return false;
    } catch (const std::logic_error&) {
      return false;
    }
  }

  bool keepIfFailing(const Graph& graph, std::string_view doing) {
    showProgress(fmt::format("run {}: {}, {} ops", runs_ + 1, doing, countOps(graph)));
    if (!tryToWrite(graph)) return false;
    CommandResult result = runCommand();
    if (result.failure != smallest_.failure || !isMatched(result)) return false;
    smallest_ = std::move(result);
    save(graph, flags_.output);
    return true;
  }

  const ReduceFlags& flags_;
  std::string script_;
  std::optional<double> timeout_;
  Workbench bench_;
  /// What the command made of the smallest model so far.
  CommandResult smallest_;
  int runs_ = 0;
};

}  // namespace

void reduceCommand(const ReduceFlags& flags) {
  if (flags.command.find_first_not_of(" \t\r\n;") == std::string::npos)
    throw UsageError({"--test: expected a command"});
  const Format format = outputFormat(flags.output, {});
  blameOption({Setting::Output}, [&] {
    std::error_code ignored;
    check(!isStandardStream(flags.output) && format.read, "expected a model file, found {}",
          flags.output);
    check(!fs::equivalent(flags.model, flags.output, ignored),
          "expected another file than the model, which would be lost");
  });
  checkWritable(flags.output);
  showProgress("reading " + flags.model);
  const Graph model = loadFor(Readable::file(flags.model), format, flags.load);
  Reduction(flags).run(model);
}

}  // namespace reaxis::cli
