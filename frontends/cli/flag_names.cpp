#include "frontends/cli/flag_names.h"

namespace reaxis::cli {

std::string flagOf(Setting setting) {
  switch (setting) {
    case Setting::AfterLayout:
      return "--after-layout";
    case Setting::AllowExternalLinks:
      return "--allow-external-links";
    case Setting::Assume:
      return "--assume";
    case Setting::BeforeLayout:
      return "--before-layout";
    case Setting::Dim:
      return "--dim";
    case Setting::Format:
      return "--format";
    case Setting::Input:
      return "--input";
    case Setting::InputLayout:
      return "--input-layout";
    case Setting::InputShape:
      return "--input-shape";
    case Setting::Layout:
      return "--layout";
    case Setting::Output:
      return "--output";
    case Setting::OutputLayout:
      return "--output-layout";
    case Setting::Report:
      return "--report";
    case Setting::Strict:
      return "--strict";
    case Setting::Target:
      return "--target";
    case Setting::To:
      return "--to";
    case Setting::Verify:
      return "--verify";
    case Setting::Weights:
      return "--weights";
  }
  throw InternalError("unknown setting");
}

}  // namespace reaxis::cli
