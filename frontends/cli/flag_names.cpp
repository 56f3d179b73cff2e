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
    case Setting::InputType:
      return "--input-type";
    case Setting::Layout:
      return "--layout";
    case Setting::Mean:
      return "--mean";
    case Setting::Output:
      return "--output";
    case Setting::OutputLayout:
      return "--output-layout";
    case Setting::OutputType:
      return "--output-type";
    case Setting::Rename:
      return "--rename";
    case Setting::Report:
      return "--report";
    case Setting::ReverseChannels:
      return "--reverse-channels";
    case Setting::StartAt:
      return "--start-at";
    case Setting::Std:
      return "--std";
    case Setting::StopAt:
      return "--stop-at";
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
