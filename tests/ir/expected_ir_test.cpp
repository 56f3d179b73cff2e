// What the .rx files below this folder must cover.
#include <gmock/gmock.h>

#include <algorithm>

#include "core/ops/families.h"
#include "frontends/common/files.h"
#include "frontends/testing/case_file.h"
#include "passes/recognise/recognise.h"
#include "reaxis/pass.h"
#include "reaxis/text.h"
#include "tests/support/golden.h"
#include "tests/support/moved_ops.h"

namespace reaxis {
namespace {

namespace fs = std::filesystem;

/// Paths from this folder.
Strings caseFiles() {
  Strings files;
  for (const auto& entry : fs::recursive_directory_iterator(sourcePath("tests/ir"))) {
    const fs::path& path = entry.path();
    if (path.extension() == ".rx") files.push_back(path.lexically_relative(sourcePath("tests/ir")));
  }
  std::ranges::sort(files);
  return files;
}

std::set<std::string> opsMovedByCase(const std::string& text, const std::string& name) {
  const CaseFile parsed = parseCase(text, name);
  if (!parsed.error.empty()) return {};
  const Graph before = parseText(text, name);
  Graph after = before;
  parsed.passes.run(after);
  return movedOps(before, after);
}

TEST(ExpectedIrCases, MoveEveryOpThatHasAnAxisRule) {
  std::set<std::string> moved;
  for (const std::string& file : caseFiles()) {
    if (!file.starts_with("ops/")) continue;
    moved.merge(opsMovedByCase(std::string(mapFile(sourcePath("tests/ir") / file).text()), file));
  }
  for (const OpDef& def : builtinOps()) {
    EXPECT_TRUE(!def.axes || moved.contains(def.name))
        << def.name << " needs a case in tests/ir/ops in which its axis moves";
  }
}

TEST(ExpectedIrCases, ShowEveryIdiomFiringAndHoldingBack) {
  for (const std::string& idiom : idiomNames()) {
    std::set<bool> outcomes;
    for (const std::string& file : caseFiles()) {
      if (!file.starts_with("recognise/" + idiom + "_")) continue;
      Graph graph = parseText(mapFile(sourcePath("tests/ir") / file).text(), file);
      outcomes.insert(recognise({idiom}).run(graph));
    }
    EXPECT_TRUE(outcomes.contains(true)) << idiom << " needs a case in tests/ir/recognise";
    EXPECT_TRUE(outcomes.contains(false)) << idiom << " needs a near miss in tests/ir/recognise";
  }
}

TEST(ExpectedIrCases, CountAnOpAsMovedOnlyIfItsOwnAxisMoves) {
  const auto moved = [](const std::string& layout, const std::string& axis) {
    return opsMovedByCase("// passes: convert-layout{to=NHWC input-layout=x=" + layout +
                              " output-layout=y=" + layout + "}\n" +
                              "graph(%x: f32[2, 3, 4, 5]) { %y = flip(%x) {axes = [" + axis +
                              "]} return %y }",
                          "a.rx")
        .contains("flip");
  };
  EXPECT_TRUE(moved("NHWC", "1"));
  EXPECT_FALSE(moved("NHWC", "0"));
  EXPECT_FALSE(moved("NCHW", "1"));
}

}  // namespace
}  // namespace reaxis
