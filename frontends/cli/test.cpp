// reaxis test: expected-IR tests in files and folders.
#include <chrono>
#include <set>

#include "core/support/check.h"
#include "core/support/quoting.h"
#include "core/support/source_text.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/shell.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/files.h"
#include "frontends/report/wording.h"
#include "frontends/testing/ir_case.h"
#include "frontends/testing/junit.h"

namespace reaxis::cli {
namespace {

namespace fs = std::filesystem;

bool isTextIr(const fs::path& path) { return lowerCase(path.extension().string()) == ".rx"; }

/// Editors and file managers leave hidden files beside the real ones.
std::set<fs::path> casesBelow(const fs::path& folder) {
  std::set<fs::path> cases;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (isTextIr(entry->path()) && !entry->is_directory()) {
      cases.insert(entry->path());
    }
  }
  check(!cases.empty(), "{}: expected a folder with .rx files, found none in it", folder.string());
  return cases;
}

std::vector<fs::path> findCases(const Strings& paths) {
  std::vector<fs::path> cases;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    check(fs::exists(path), "{}: there is no such file or folder", path);
    for (const fs::path& file :
         fs::is_directory(path) ? casesBelow(path) : std::set<fs::path>{path}) {
      if (seen.insert(fs::weakly_canonical(file)).second) cases.push_back(file);
    }
  }
  return cases;
}

/// A case runs in its own folder, so that it finds the files that its passes name.
IrCaseResult runBesideFile(const std::string& text, const fs::path& file) {
  const fs::path start = fs::current_path();
  fs::current_path(fs::absolute(file).parent_path());
  IrCaseResult result = runIrCase(text, file.string());
  fs::current_path(start);
  return result;
}

class TestRun {
 public:
  explicit TestRun(const TestFlags& flags) : flags_(flags) {}

  void run(const fs::path& file) {
    showProgress("testing " + file.string());
    const auto start = std::chrono::steady_clock::now();
    std::string failure;
    try {
      failure = failureOf(file);
    } catch (const Error& error) {
      failure = error.what();
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    records_.push_back({file, failure, elapsed.count()});
    if (failure.empty()) return;
    ++failed_;
    say(fmt::format("FAILED {}: {}{}", file.string(), failure,
                    failure.ends_with('\n') ? "" : "\n"));
  }

  void finish() const {
    if (!flags_.junit.empty()) writeFile(flags_.junit, junitXml(records_));
    if (!differing_.empty()) {
      say(fmt::format("If the change is right, run: {} {}",
                      report::commandLine({flags_.program, "test", "--bless"}),
                      report::commandLine(differing_.size() == 1 ? differing_ : givenPaths())));
    }
    say(fmt::format("{} passed, {} failed{}", records_.size() - failed_, failed_,
                    flags_.bless ? fmt::format(", {} blessed", blessed_) : ""));
    check(failed_ == 0, "{} of {} tests failed", failed_, records_.size());
  }

 private:
  std::string failureOf(const fs::path& file) {
    const std::string text(mapFile(file).text());
    const IrCaseResult result = runBesideFile(text, file);
    if (!result.fault.empty()) return result.fault;
    if (flags_.bless && result.blessed != text) {
      writeFile(file, result.blessed);
      ++blessed_;
      say("blessed " + file.string());
    }
    if (flags_.bless || result.diff.empty()) return "";
    differing_.push_back(asOperand(file.string()));
    return "the IR is not the expected one\n--- expected\n+++ found\n" + result.diff;
  }

  Strings givenPaths() const {
    Strings paths;
    for (const std::string& path : flags_.paths) paths.push_back(asOperand(path));
    return paths;
  }

  /// At once, since the next case may crash.
  static void say(const std::string& text) {
    clearProgress();
    fmt::print("{}\n", printable(text));
    std::fflush(stdout);
  }

  const TestFlags& flags_;
  std::vector<TestRecord> records_;
  Strings differing_;
  size_t failed_ = 0, blessed_ = 0;
};

}  // namespace

void testCommand(const TestFlags& flags) {
  if (isTextIr(flags.junit))
    throw UsageError({"--junit: expected a file for the results, found the test " + flags.junit});
  const std::vector<fs::path> cases = findCases(flags.paths);
  if (!flags.junit.empty()) checkWritable(flags.junit);
  TestRun tests(flags);
  for (const fs::path& file : cases) tests.run(file);
  tests.finish();
}

}  // namespace reaxis::cli
