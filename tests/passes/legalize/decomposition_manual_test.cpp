// The manual's table of the decompositions.
#include <gtest/gtest.h>

#include <map>

#include "frontends/common/files.h"
#include "passes/legalize/decomposition.h"
#include "tests/support/golden.h"

namespace reaxis::legalization {
namespace {

const char* nameOfStage(Stage stage) {
  if (stage == Stage::Formulas) return "formulas";
  return stage == Stage::BeforeLayout ? "before-layout" : "after-layout";
}

std::string stagesOf(const Decomposition& row) {
  if (row.lastStage == Stage::AfterLayout) return nameOfStage(row.stage);
  if (row.lastStage == row.stage) return fmt::format("only {}", nameOfStage(row.stage));
  return fmt::format("{} to {}", nameOfStage(row.stage), nameOfStage(row.lastStage));
}

/// The name, as a link to the first of the `cases` that applies it.
std::string linkToCase(const std::string& name, const std::map<std::string, std::string>& cases) {
  for (const auto& [file, text] : cases) {
    if (text.find("decompose{name=" + name + "}") != std::string::npos)
      return fmt::format("[`{}`](../../tests/ir/decompose/{})", name, file);
  }
  return fmt::format("`{}`", name);
}

std::string decompositionTable() {
  std::map<std::string, std::string> cases;
  for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/ir/decompose")))
    cases.emplace(entry.path().filename(), mapFile(entry.path()).text());
  std::string table = "| decomposition | replaces | lifts | stage |\n|---|---|---|---|\n";
  for (const Decomposition& row : allDecompositions()) {
    const std::string ops =
        row.ops.empty() ? "any op" : fmt::format("`{}`", fmt::join(row.ops, "`, `"));
    table += fmt::format("| {} | {} | `{}` | {} |\n", linkToCase(row.name, cases), ops,
                         fmt::join(row.lifts, "`, `"), stagesOf(row));
  }
  return table;
}

TEST(Docs, ListTheDecompositionsAsTheyAre) {
  const std::string difference =
      generatedPartDifference("docs/reference/decompositions.md", decompositionTable());
  EXPECT_TRUE(difference.empty()) << difference;
}

}  // namespace
}  // namespace reaxis::legalization
