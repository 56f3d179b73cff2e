#include "frontends/common/option_error.h"

#include <utility>

namespace reaxis {
namespace {

std::string fieldOf(Setting setting) {
  switch (setting) {
    case Setting::AfterLayout:
      return "afterLayout";
    case Setting::AllowExternalLinks:
      return "allowExternalLinks";
    case Setting::Assume:
      return "layout.assumedSizes";
    case Setting::BeforeLayout:
      return "beforeLayout";
    case Setting::Dim:
      return "dims";
    case Setting::Format:
      return "format";
    case Setting::Input:
      return "inputs";
    case Setting::InputLayout:
      return "layout.inputs";
    case Setting::InputShape:
      return "inputShapes";
    case Setting::InputType:
      return "interface.inputTypes";
    case Setting::Layout:
      return "layout.perOp";
    case Setting::Mean:
      return "interface.means";
    case Setting::Output:
      return "output";
    case Setting::OutputLayout:
      return "layout.outputs";
    case Setting::OutputType:
      return "interface.outputTypes";
    case Setting::Rename:
      return "interface.renames";
    case Setting::Report:
      return "report";
    case Setting::ReverseChannels:
      return "interface.reversedChannels";
    case Setting::StartAt:
      return "interface.startAt";
    case Setting::Std:
      return "interface.deviations";
    case Setting::StopAt:
      return "interface.stopAt";
    case Setting::Strict:
      return "save.strict";
    case Setting::Target:
      return "target";
    case Setting::To:
      return "layout.to";
    case Setting::Verify:
      return "verify";
    case Setting::Weights:
      return "weights";
  }
  throw InternalError("unknown setting");
}

std::string phraseText(const Phrase& phrase, SettingNamer name) {
  std::string text;
  for (const auto& part : phrase) {
    const Setting* setting = std::get_if<Setting>(&part);
    text += setting != nullptr ? name(*setting) : std::get<std::string>(part);
  }
  return text;
}

Phrase phraseOf(const std::exception& error) {
  const auto* aboutOptions = dynamic_cast<const OptionError*>(&error);
  return aboutOptions != nullptr ? aboutOptions->phrase() : Phrase{error.what()};
}

}  // namespace

OptionError::OptionError(Phrase phrase)
    : ComposedError(phraseText(phrase, fieldOf)),
      phrase_(std::make_shared<const Phrase>(std::move(phrase))) {}

void OptionError::throwAt(const std::string& place) const {
  throw OptionError(introduced({place}, *this));
}

std::string messageOf(const std::exception& error, SettingNamer name) {
  return phraseText(phraseOf(error), name);
}

Phrase introduced(Phrase subject, const Error& error) {
  subject.emplace_back(": ");
  for (auto& part : phraseOf(error)) subject.push_back(std::move(part));
  return subject;
}

}  // namespace reaxis
