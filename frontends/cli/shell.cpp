#include "frontends/cli/shell.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <sstream>
#include <thread>

#include "core/support/check.h"

// POSIX has no header that declares it.
extern "C" char** environ;  // NOLINT(readability-redundant-declaration)

namespace reaxis::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array<int, 3> kEndingSignals = {SIGINT, SIGTERM, SIGHUP};
/// The shell's exit codes for a command that it cannot start, and for one that it cannot find.
constexpr int kCannotExecute = 126, kNotFound = 127;

std::atomic<bool> isInterrupted = false;

void noteInterrupt(int /*signal*/) { isInterrupted = true; }

/// In a process group of its own, so that all of a pipeline can be ended.
pid_t startShell(const std::string& script, const fs::path& file, const fs::path& log) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&streams, 1, 2);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const std::array<const char*, 6> words = {"sh", "-c",         script.c_str(),
                                            "sh", file.c_str(), nullptr};
  pid_t shell = 0;
  const int error = posix_spawn(&shell, "/bin/sh", &streams, &attributes,
                                const_cast<char* const*>(words.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  check(error == 0, "cannot start the shell: {}", std::generic_category().message(error));
  return shell;
}

/// The shell's status, or nothing if it was ended because `mustStop` held.
std::optional<int> waitFor(pid_t shell, const std::function<bool()>& mustStop) {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(shell, &status, WNOHANG)) != shell;) {
    check(ended == 0, "cannot wait for the command: {}", std::generic_category().message(errno));
    if (mustStop()) {
      kill(-shell, SIGKILL);
      waitpid(shell, &status, 0);
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return status;
}

}  // namespace

std::string asOperand(const std::string& path) {
  return path.starts_with('-') ? "./" + path : path;
}

Workbench::Workbench() {
  std::string name = fs::absolute(fs::temp_directory_path() / "reaxis-XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    fail("{}: cannot make a temporary folder: {}", name, std::generic_category().message(errno));
  folder_ = name;
  isInterrupted = false;
  for (size_t i = 0; i < kEndingSignals.size(); ++i) {
    previousHandlers_[i] = std::signal(kEndingSignals[i], noteInterrupt);
    // As under nohup.
    if (previousHandlers_[i] == SIG_IGN) std::signal(kEndingSignals[i], SIG_IGN);
  }
}

Workbench::~Workbench() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  for (size_t i = 0; i < kEndingSignals.size(); ++i)
    std::signal(kEndingSignals[i], previousHandlers_[i]);
}

void Workbench::clear() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) fs::remove_all(entry);
}

CommandResult Workbench::run(const std::string& script, const fs::path& file,
                             std::optional<double> timeout) const {
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const fs::path log = folder_ / "log";
  const std::optional<int> status = waitFor(startShell(script, file, log), [&] {
    return isInterrupted || (timeout && seconds() > *timeout);
  });
  check(!isInterrupted, "interrupted");

  std::ostringstream output;
  output << std::ifstream(log).rdbuf();
  CommandResult result{.output = output.str(), .seconds = seconds()};
  if (!status) {
    result.failure = "a timeout";
  } else if (WIFSIGNALED(*status)) {
    result.failure = fmt::format("signal {}", WTERMSIG(*status));
  } else if (const int code = WEXITSTATUS(*status); code != 0) {
    check(code != kCannotExecute && code != kNotFound, "cannot run the command: {}",
          result.output.substr(0, result.output.find('\n')));
    result.failure = fmt::format("exit code {}", code);
  }
  return result;
}

}  // namespace reaxis::cli
