#include "frontends/cli/terminal.h"

#include <spdlog/sinks/ansicolor_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdlib>

#include "core/support/quoting.h"

namespace reaxis::cli {
namespace {

/// A longer line could wrap, and then a carriage return would not take it back.
constexpr size_t kProgressWidth = 70;
constexpr std::string_view kClearLine = "\r\x1b[K";

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool isWatched() {
  static const bool kWatched = isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb";
  return kWatched;
}

class LogSink : public spdlog::sinks::ansicolor_stderr_sink_mt {
 public:
  LogSink() : ansicolor_stderr_sink(colorMode()) {}

  void log(const spdlog::details::log_msg& message) override {
    clearProgress();
    ansicolor_stderr_sink::log(message);
  }

 private:
  static spdlog::color_mode colorMode() {
    return isWatched() && environment("NO_COLOR").empty() ? spdlog::color_mode::always
                                                          : spdlog::color_mode::never;
  }
};

}  // namespace

void setUpLogs() {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("reaxis", std::make_shared<LogSink>()));
  spdlog::set_pattern("%^%l%$: %v");
}

void logVerbosely() { spdlog::set_level(spdlog::level::debug); }

void logError(std::string_view message) { spdlog::error("{}", printable(message)); }

void showProgress(const std::string& step) {
  if (isWatched()) fmt::print(stderr, "{}{:.{}}", kClearLine, printable(step), kProgressWidth);
}

void clearProgress() { showProgress(""); }

}  // namespace reaxis::cli
