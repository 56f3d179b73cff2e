// Running a user's command on files of ours.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

namespace reaxis::cli {

/// `path`, spelled so that no command takes it for a flag.
std::string asOperand(const std::string& path);

struct CommandResult {
  /// Such as "exit code 1", "signal 11" or "a timeout". Empty if the command succeeded.
  std::string failure;
  /// Standard output and standard error.
  std::string output;
  double seconds = 0;
};

/// A private temporary folder, and commands that work in it. While it lives, a signal that would
/// end the process makes run() throw Error instead, so that no file or process is left behind.
class Workbench {
 public:
  Workbench();
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench();

  const std::filesystem::path& folder() const { return folder_; }
  void clear() const;

  /// Runs `script` in `sh` with `file` as $1, so that the shell never reads the name as code.
  /// Throws Error if the shell cannot find or start the command.
  CommandResult run(const std::string& script, const std::filesystem::path& file,
                    std::optional<double> timeout) const;

 private:
  std::filesystem::path folder_;
  std::array<void (*)(int), 3> previousHandlers_{};
};

}  // namespace reaxis::cli
