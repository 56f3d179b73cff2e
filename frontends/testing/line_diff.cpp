#include "frontends/testing/line_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_map>

#include "core/support/line_ends.h"

namespace reaxis {
namespace {

using Lines = std::vector<std::string_view>;

constexpr size_t kContextLines = 3;

/// A position in each of the two texts.
struct LinePair {
  size_t before = 0, after = 0;
};

/// A longest common subsequence, after Hunt and Szymanski. It takes time for each pair of equal
/// lines, and the lines of a dump hardly repeat.
std::vector<LinePair> commonLines(const Lines& before, const Lines& after) {
  std::unordered_map<std::string_view, std::vector<size_t>> placesFromEnd;
  for (size_t i = after.size(); i-- > 0;) placesFromEnd[after[i]].push_back(i);

  constexpr size_t kNoLink = SIZE_MAX;
  struct Link {
    LinePair pair;
    size_t previous;
  };
  std::vector<Link> links;
  // For each length, the last link of the subsequence that ends first in `after`.
  std::vector<size_t> ends;
  const auto placeOf = [&](size_t link) { return links[link].pair.after; };
  for (size_t i = 0; i < before.size(); ++i) {
    for (const size_t place : placesFromEnd[before[i]]) {
      const size_t length = std::ranges::lower_bound(ends, place, {}, placeOf) - ends.begin();
      if (length < ends.size() && placeOf(ends[length]) == place) continue;
      ends.resize(std::max(ends.size(), length + 1));
      ends[length] = links.size();
      links.push_back({{i, place}, length == 0 ? kNoLink : ends[length - 1]});
    }
  }
  std::vector<LinePair> common;
  for (size_t link = ends.empty() ? kNoLink : ends.back(); link != kNoLink;
       link = links[link].previous) {
    common.push_back(links[link].pair);
  }
  std::ranges::reverse(common);
  return common;
}

struct DiffRow {
  /// '-', '+', or a blank for a line of both texts.
  char mark;
  std::string_view line;
  /// How many lines of each text lie above it.
  LinePair above;
};

std::vector<DiffRow> diffRows(const Lines& before, const Lines& after) {
  std::vector<DiffRow> rows;
  LinePair at;
  const auto addChangesUpTo = [&](LinePair end) {
    for (; at.before < end.before; ++at.before) rows.push_back({'-', before[at.before], at});
    for (; at.after < end.after; ++at.after) rows.push_back({'+', after[at.after], at});
  };
  for (const LinePair common : commonLines(before, after)) {
    addChangesUpTo(common);
    rows.push_back({' ', before[at.before], at});
    at = {at.before + 1, at.after + 1};
  }
  addChangesUpTo({before.size(), after.size()});
  return rows;
}

std::string hunkText(std::span<const DiffRow> rows) {
  const auto range = [&](size_t above, char otherMark) {
    const size_t count = rows.size() - std::ranges::count(rows, otherMark, &DiffRow::mark);
    return fmt::format("{},{}", count == 0 ? above : above + 1, count);
  };
  std::string text = fmt::format("@@ -{} +{} @@\n", range(rows[0].above.before, '+'),
                                 range(rows[0].above.after, '-'));
  for (const DiffRow& row : rows) text += fmt::format("{}{}\n", row.mark, row.line);
  return text;
}

}  // namespace

Lines splitLines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, findLineEnd(text)));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::string lineDiff(std::string_view before, std::string_view after) {
  const std::vector<DiffRow> rows = diffRows(splitLines(before), splitLines(after));
  std::string text;
  for (size_t change = 0; change < rows.size(); ++change) {
    if (rows[change].mark == ' ') continue;
    const size_t first = change - std::min(change, kContextLines);
    // Changes whose context would meet share a hunk.
    for (size_t i = change; i < rows.size() && i <= change + 2 * kContextLines + 1; ++i) {
      if (rows[i].mark != ' ') change = i;
    }
    const size_t end = std::min(change + kContextLines + 1, rows.size());
    text += hunkText(std::span(rows).subspan(first, end - first));
  }
  return text;
}

}  // namespace reaxis
