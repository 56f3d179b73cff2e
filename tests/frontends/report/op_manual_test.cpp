#include "frontends/report/op_manual.h"

#include <gtest/gtest.h>

#include "core/ops/families.h"
#include "frontends/common/files.h"
#include "tests/support/golden.h"

namespace reaxis {
namespace {

TEST(OpManual, ShowsARuleForEveryOpThatHasOne) {
  for (const OpDef& def : builtinOps()) {
    EXPECT_TRUE(describeOp(def).rule)
        << def.name << " needs an example in frontends/report/op_manual.cpp";
  }
  EXPECT_EQ(describeOp(opNamed("reduce")).rule, "(a, b, c) -> (a, c) where b: reduced");
}

TEST(Docs, ListTheOpsAsTheyAre) {
  constexpr std::string_view kMark = "<!-- The rest is generated. -->\n\n";
  const std::string page(mapFile(sourcePath("docs/reference/ops.md")).text());
  ASSERT_NE(page.find(kMark), std::string::npos);
  const std::string current = page.substr(0, page.find(kMark) + kMark.size()) + opTable();
  if (page == current) return;
  ASSERT_TRUE(isBlessing()) << textDifference(page, current);
  writeFile(sourcePath("docs/reference/ops.md"), current);
}

}  // namespace
}  // namespace reaxis
