#include "frontends/report/op_manual.h"

#include <gtest/gtest.h>

#include "core/ops/families.h"
#include "tests/support/golden.h"

namespace reaxis {
namespace {

TEST(OpManual, ShowsARuleForEveryOpThatHasOne) {
  for (const OpDef& def : builtinOps()) {
    EXPECT_TRUE(describeOp(def).rule) << def.name << " needs an `example` among its traits";
  }
  EXPECT_EQ(describeOp(opNamed("reduce")).rule, "(a, b, c) -> (a, c) where b: reduced");
}

TEST(Docs, ListTheOpsAsTheyAre) {
  const std::string difference = generatedPartDifference("docs/reference/ops.md", opTable());
  EXPECT_TRUE(difference.empty()) << difference;
}

}  // namespace
}  // namespace reaxis
