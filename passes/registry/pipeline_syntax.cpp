#include "passes/registry/pipeline_syntax.h"

#include <algorithm>

#include "core/support/check.h"

namespace reaxis {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Removes from `text` all before the first of `delimiters`, and returns it.
std::string_view takeUntil(std::string_view& text, std::string_view delimiters) {
  const std::string_view head = text.substr(0, text.find_first_of(delimiters));
  text.remove_prefix(head.size());
  return head;
}

PassOptions parseOptions(std::string_view text, const PassInfo& pass) {
  Strings known;
  for (const auto& [name, help] : pass.options) known.push_back(name);
  PassOptions options;
  while (!(text = trimmed(text)).empty()) {
    const std::string_view key = trimmed(takeUntil(text, "="));
    check(std::ranges::find(known, key) != known.end(),
          "pass {} has no option '{}'; its options are: {}", pass.name, key,
          known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", ")));
    check(!text.empty(), "expected {}=VALUE in the options of pass {}", key, pass.name);
    text = trimmed(text.substr(1));
    std::string_view value = takeUntil(text, kBlanks);
    if (value.ends_with(',')) value.remove_suffix(1);
    options.emplace_back(key, value);
  }
  return options;
}

PassInfo passNamed(std::string_view name) {
  Strings names;
  for (PassInfo& pass : registeredPasses()) {
    if (pass.name == name) return std::move(pass);
    names.push_back(pass.name);
  }
  fail("unknown pass '{}'; the passes are: {}", name, fmt::join(names, ", "));
}

bool hasOption(const PassOptions& options, const std::string& name) {
  return std::ranges::count(options, name, &PassOptions::value_type::first) > 0;
}

}  // namespace

std::vector<Pass> parsePipeline(std::string_view pipeline, const PassOptions& defaults) {
  std::vector<Pass> passes;
  while (!(pipeline = trimmed(pipeline)).empty()) {
    const PassInfo pass = passNamed(trimmed(takeUntil(pipeline, ",{")));
    PassOptions options;
    if (pipeline.starts_with('{')) {
      options = parseOptions(takeUntil(pipeline, "}").substr(1), pass);
      check(!pipeline.empty(), "expected '}}' after the options of pass {}", pass.name);
      pipeline = trimmed(pipeline.substr(1));
    }
    check(pipeline.empty() || pipeline.starts_with(','), "expected ',' between passes, found '{}'",
          pipeline);
    pipeline.remove_prefix(pipeline.empty() ? 0 : 1);
    for (const auto& option : defaults) {
      if (hasOption(pass.options, option.first) && !hasOption(options, option.first))
        options.push_back(option);
    }
    passes.push_back(pass.create(options));
  }
  return passes;
}

PassManager& PassManager::add(std::string_view pipeline) {
  for (Pass& pass : parsePipeline(pipeline)) add(std::move(pass));
  return *this;
}

}  // namespace reaxis
