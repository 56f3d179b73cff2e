#include "frontends/common/op_rules.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "core/support/line_ends.h"
#include "core/support/quoting.h"
#include "frontends/common/files.h"
#include "frontends/syntax/lexer.h"

namespace reaxis {
namespace {

constexpr std::string_view kBuiltInRules =
#include "built_in_rules.inc"
    ;

/// An empty `fileName` stands for the built-in rules.
void addRules(std::string_view source, const std::string& fileName, OpRules::Table& table) {
  std::vector<RuleFileEntry> entries;
  try {
    entries = parseRuleFile(source);
  } catch (const RuleTextError& error) {
    text::Lexer(source, fileName).failAt({.text = error.place()}, error.what());
  }
  int64_t line = 1;
  const char* counted = source.data();
  for (RuleFileEntry& entry : entries) {
    line += countLineEnds({std::exchange(counted, entry.op.data()), entry.op.data()});
    table[std::string(entry.op)].push_back(
        {std::move(entry.rule), fileName.empty() ? "" : fmt::format("{}:{}", fileName, line)});
  }
}

}  // namespace

OpRules::OpRules(const std::vector<std::filesystem::path>& files) {
  for (const std::filesystem::path& file : files) {
    const MappedFile mapped = mapFile(file);
    addRules(mapped.text(), file.string(), table_);
  }
  Table builtIn;
  addRules(kBuiltInRules, "", builtIn);
  table_.merge(builtIn);
}

const OpRules::Alternatives* OpRules::meet(const std::string& op) {
  const auto found = table_.find(op);
  if (found == table_.end()) return nullptr;
  met_.insert(op);
  return &found->second;
}

void OpRules::noteMisfit(const std::string& op, const std::string& node, const std::string& why) {
  Misfits& misfits = misfits_[op];
  if (misfits.nodes.empty()) misfits.first = fmt::format("{} stays opaque: {}", node, why);
  misfits.nodes.insert(node);
}

void OpRules::report(const std::filesystem::path& model) const {
  for (const auto& [op, misfits] : misfits_) {
    // Nobody asked for a built-in rule, and its op has forms that it is not meant for.
    const bool isBuiltIn = table_.at(op).front().place.empty();
    const size_t others = misfits.nodes.size() - 1;
    spdlog::log(isBuiltIn ? spdlog::level::debug : spdlog::level::warn, "{}: {}{}", model.string(),
                printable(misfits.first),
                others == 0 ? "" : fmt::format(" ({} more like it stay opaque too)", others));
  }
  std::vector<std::string> unused;
  for (const auto& [op, alternatives] : table_) {
    const std::string& place = alternatives.front().place;
    if (!place.empty() && !met_.contains(op)) unused.push_back(fmt::format("{} ({})", op, place));
  }
  if (unused.empty()) return;
  spdlog::info("{}: no node needs the rule for {}", model.string(), fmt::join(unused, ", "));
}

}  // namespace reaxis
