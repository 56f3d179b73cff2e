// Changes to arrays, rule files and the pipelines of test cases.
#include "core/support/check.h"
#include "passes/legalize/decomposition.h"
#include "passes/profile/profile_files.h"
#include "passes/target/named_target.h"
#include "reaxis/pass.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/mutate.h"

namespace reaxis::fuzz {
namespace {

/// It mends the length of the header, which is 2 bytes in version 1.
std::string mutateArray(const std::string& input, Random& random) {
  constexpr size_t kHeaderStart = 10;
  const size_t end = input.find('\n', kHeaderStart);
  if (end == std::string::npos) return input;
  const std::string header = mutateWords(
      input.substr(kHeaderStart, end + 1 - kHeaderStart),
      {"b1", "i1", "u2", "i8", "f2", "f4", "f8", "c8", "c16", "True", "0, 1", ""}, random);
  const std::string length = {static_cast<char>(header.size() % 256),
                              static_cast<char>(header.size() / 256)};
  return input.substr(0, kHeaderStart - 2) + length + header + input.substr(end + 1);
}

std::string mutateRuleFile(const std::string& input, Random& random) {
  static const Strings kWords = {"...",       "..., c", "c, ...", "",         "(c)?",
                                 "broadcast", "fixed",  "_",      "carried",  "touched",
                                 "reduced",   "first",  "last",   "at axis",  "same",
                                 "like 2",    "opaque", "f16",    "last same"};
  const TextAndModel parts(input);
  std::string rules(parts.text);
  std::string model(parts.model);
  if (oneIn(3, random)) {
    model = mutateText(model, random);
  } else {
    rules = mutateWords(rules, kWords, random);
  }
  return fmt::format("{}{}{}", rules, kDivider, model);
}

/// A value for an option of a pass, which mostly suits it. Most cases have the ports x and y.
std::string anyOptionValue(const std::string& option, Random& random) {
  const int64_t number = anyInteger(random);
  const std::string layout = anyLayout(random);
  if (option == "target")
    return anyOf(oneIn(3, random) ? formatTargetNames() : profile::builtInProfileNames(), random);
  if (option == "name") return anyOf(legalization::allDecompositions(), random).name;
  if (option == "stage") return anyOf(Strings{"formulas", "before-layout", "after-layout"}, random);
  if (option == "forms" || option == "pad-channels") return oneIn(2, random) ? "true" : "false";
  if (option == "layout")
    return anyOf(Strings{"conv=" + layout + ",HWIO", "max_pool=" + layout}, random);
  if (option == "to" || option.ends_with("-layout")) return layout;
  if (option == "dim" || option == "assume") return fmt::format("n={}", number);
  if (option == "shape") return fmt::format("x={}x{}x8x8", number, anyInteger(random));
  if (option == "mean" || option == "std") return fmt::format("x={}", number);
  if (option == "type") return anyOf(Strings{"x=u8", "x=f16", "x=i64", "y=i8", "y=f16"}, random);
  return anyOf(Strings{"x", "y", "a", "x=y", "y=z"}, random);
}

std::string anyPass(Random& random) {
  const PassInfo pass = anyOf(registeredPasses(), random);
  Strings options;
  for (const auto& [name, help] : pass.options) {
    if (name == "target" || oneIn(static_cast<unsigned>(pass.options.size() + 1) / 2, random))
      options.push_back(name + '=' + anyOptionValue(name, random));
  }
  return fmt::format("{}{{{}}}", pass.name, fmt::join(options, " "));
}

std::string mutateTestCase(std::string text, Random& random) {
  constexpr std::string_view kKey = "// passes:";
  const size_t key = text.find(kKey);
  if (key == std::string::npos) return fmt::format("{} {}\n{}", kKey, anyPass(random), text);
  const size_t start = key + kKey.size();
  const std::string pipeline = text.substr(start, text.find('\n', start) - start);
  const Strings changed = {mutateWords(pipeline, {anyLayout(random)}, random), anyPass(random),
                           anyPass(random) + ',' + pipeline, pipeline + ',' + anyPass(random)};
  return oneIn(3, random) ? mutateText(text, random)
                          : text.replace(start, pipeline.size(), anyOf(changed, random));
}

}  // namespace

std::string mutateOther(const std::string& input, Random& random) {
  const OtherKind kind = otherKindOf(input);
  if (kind == OtherKind::Array) return mutateArray(input, random);
  return kind == OtherKind::RuleFile ? mutateRuleFile(input, random)
                                     : mutateTestCase(input, random);
}

}  // namespace reaxis::fuzz
