#include "frontends/report/wording.h"

#include <algorithm>

#include "core/support/check.h"
#include "core/support/quoting.h"
#include "frontends/report/fit_wording.h"
#include "frontends/report/form_wording.h"
#include "passes/layout/movement.h"

namespace reaxis::report {
namespace {

std::string shellWord(const std::string& word) {
  const auto isPlain = [](char c) {
    return isWordCharacter(c) || std::string_view("-=./:,+@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + '\'';
}

std::string countText(int64_t transposes) {
  return fmt::format("{} transpose{}", transposes, transposes == 1 ? "" : "s");
}

Strings groupLines(Group group) {
  const KeptTranspose& first = group[0];
  const std::string others = group.size() > 1 ? fmt::format(" and {} more", group.size() - 1) : "";
  const std::string indent(10, ' ');
  return {fmt::format("{:>8}  `{}`{}: {}", bytesText(bytesOf(group)), first.tensor, others,
                      shapeText(group)),
          indent + demandText(first.from) + ';', indent + demandText(first.to), ""};
}

}  // namespace

std::string legible(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printableLength(text);
    result += length > 0 ? std::string(text.substr(0, length))
                         : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string commandLine(const Strings& arguments) {
  Strings words;
  for (const std::string& argument : arguments) words.push_back(shellWord(argument));
  return fmt::to_string(fmt::join(words, " "));
}

std::vector<Group> groupsOf(const Explanation& explanation) {
  std::vector<Group> groups;
  const std::vector<KeptTranspose>& all = explanation.transposes;
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::find_if(first, all.end(),
                                  [&](const KeptTranspose& t) { return t.group != first->group; });
    groups.emplace_back(first, end);
    first = end;
  }
  return groups;
}

int64_t bytesOf(Group group) {
  return wholeBytes(static_cast<double>(group.size()) * static_cast<double>(group[0].bytes));
}

std::string movementText(const Movement& movement) {
  return fmt::format("{}, {}", countText(movement.transposes), bytesText(movement.bytes));
}

std::string savingText(const Movement& saved) {
  return "saves " + bytesText(saved.bytes) +
         (saved.transposes > 0 ? " and " + countText(saved.transposes) : "");
}

std::string shapeText(Group group) {
  const std::string each =
      group.size() > 1 ? fmt::format("{} x {}, ", group.size(), bytesText(group[0].bytes)) : "";
  const std::optional<double>& time = group[0].nanoseconds;
  return fmt::format("{}{} by {}{}", each, group[0].type, group[0].perm,
                     time ? ", about " + timeText(*time * static_cast<double>(group.size())) : "");
}

std::string demandText(const Demand& demand) {
  return demand.subject + ' ' + demand.need + (demand.kind == "opaque" ? " (see --op-rules)" : "");
}

std::string verdictText(const Explanation& explanation) {
  if (explanation.gapBytes == 0)
    return fmt::format("optimal among {} candidates", explanation.candidates);
  return fmt::format("at most {} above the best of {} candidates", bytesText(explanation.gapBytes),
                     explanation.candidates);
}

std::string explanationText(const Explanation& explanation) {
  const ConvertSummary& summary = explanation.summary;
  Strings lines;
  for (const Group group : groupsOf(explanation)) {
    for (std::string& line : groupLines(group)) lines.push_back(std::move(line));
  }
  for (const std::string& line : formLines(summary.report.forms)) lines.push_back("form: " + line);
  for (const Explanation::Suggestion& suggestion : explanation.suggestions) {
    lines.push_back(commandLine(suggestion.flags) + ' ' + savingText(suggestion.saved));
  }
  for (const std::string& note : summary.report.notes) lines.push_back("note: " + note);
  if (!lines.empty() && !lines.back().empty()) lines.emplace_back();
  lines.push_back("source: " + movementText(summary.before));
  lines.push_back(fmt::format("in {}: {} ({} bytes), {}", summary.layout,
                              movementText(summary.after), summary.after.bytes,
                              verdictText(explanation)));
  if (summary.fit && summary.fit->nanoseconds) {
    lines.push_back(fmt::format("estimated time on {}: {}", summary.fit->target,
                                timeText(*summary.fit->nanoseconds)));
  }
  std::string text;
  if (summary.fit && !summary.fit->fallbacks.empty()) text = fitText(*summary.fit) + "\n\n";
  for (const std::string& line : lines) text += legible(line) + '\n';
  return text;
}

}  // namespace reaxis::report
