#include "tests/support/golden.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <vector>

#include "frontends/common/files.h"

namespace reaxis {
namespace {

std::vector<std::string> linesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line + '\n');
  return lines;
}

}  // namespace

std::filesystem::path sourcePath(const std::filesystem::path& relative) {
  return REAXIS_SOURCE_DIR / relative;
}

bool isBlessing() {
  const char* value = std::getenv("REAXIS_BLESS");
  return value != nullptr && std::string_view(value) == "1";
}

std::string textDifference(const std::string& expected, const std::string& found) {
  if (expected == found) return "";
  const std::vector<std::string> left = linesOf(expected);
  const std::vector<std::string> right = linesOf(found);
  std::string diff = "--- expected\n+++ found\n";
  auto next = right.begin();
  for (const std::string& line : left) {
    const auto match = std::find(next, right.end(), line);
    if (match == right.end()) {
      diff += '-' + line;
      continue;
    }
    for (; next != match; ++next) diff += '+' + *next;
    diff += ' ' + *next++;
  }
  for (; next != right.end(); ++next) diff += '+' + *next;
  return diff + "If the change is right, run: make bless\n";
}

std::string generatedPartDifference(const std::filesystem::path& page, const std::string& text) {
  const std::string mark = "<!-- The rest is generated. -->\n\n";
  const std::string old(mapFile(sourcePath(page)).text());
  if (old.find(mark) == std::string::npos) return page.string() + " lacks the line " + mark;
  const std::string current = old.substr(0, old.find(mark)) + mark + text;
  if (old == current || !isBlessing()) return textDifference(old, current);
  writeFile(sourcePath(page), current);
  return "";
}

}  // namespace reaxis
