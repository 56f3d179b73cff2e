#include "tests/support/golden.h"

#include <cstdlib>

#include "frontends/common/files.h"
#include "frontends/testing/line_diff.h"

namespace reaxis {
namespace {

bool isBlessing() {
  const char* value = std::getenv("REAXIS_BLESS");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace

std::filesystem::path sourcePath(const std::filesystem::path& relative) {
  return REAXIS_SOURCE_DIR / relative;
}

std::string textDifference(const std::string& expected, const std::string& found) {
  if (expected == found) return "";
  return "--- expected\n+++ found\n" + lineDiff(expected, found) +
         "If the change is right, run: make bless\n";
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
