#include "frontends/common/option_error.h"

#include <gmock/gmock.h>

#include "frontends/cli/flag_names.h"
#include "reaxis/io.h"

namespace reaxis {
namespace {

TEST(OptionError, TheLibraryNamesAFieldAndTheCommandAFlag) {
  try {
    convert("in.onnx", "out.onnx", {.layout = {.to = "NHWX"}});
    FAIL() << "expected an error";
  } catch (const UsageError& error) {
    EXPECT_THAT(error.what(), testing::StartsWith("layout.to: "));
    EXPECT_THAT(messageOf(error, cli::flagOf), testing::StartsWith("--to: "));
  }
}

TEST(OptionError, KeepsItsSettingsInAContextAndLeavesOtherTextAlone) {
  try {
    withContext([] { return "dims.onnx"; },
                [] {
                  throw OptionError({"`dims` needs ", Setting::Dim});
                });
    FAIL() << "expected an error";
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "dims.onnx: `dims` needs dims");
    EXPECT_EQ(messageOf(error, cli::flagOf), "dims.onnx: `dims` needs --dim");
  }
}

}  // namespace
}  // namespace reaxis
