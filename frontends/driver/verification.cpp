#include "frontends/driver/verification.h"

#include <algorithm>
#include <array>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/check_models.h"
#include "frontends/driver/made_up_inputs.h"
#include "frontends/driver/ports.h"

namespace reaxis {
namespace {

/// Not every limit on the inputs can be read from the graph, so these are tried until the source
/// runs. Those that test the most come first.
constexpr std::array<NoiseStyle, 6> kStyles = {{{},
                                                {32},
                                                {4},
                                                {0, NoiseStyle::Values::Positive},
                                                {0, NoiseStyle::Values::ZeroIntegers},
                                                {4, NoiseStyle::Values::ZeroIntegers}}};

std::string describeInputs(const NamedTensors& inputs) {
  Strings types;
  for (const auto& [name, data] : inputs)
    types.push_back(fmt::format("`{}`: {}", name, data.type()));
  return fmt::format("{}", fmt::join(types, ", "));
}

}  // namespace

Verification::Verification(Graph source, const ConvertOptions& options, InterfaceChange change)
    : source_(std::move(source)), sizes_(options.dims), change_(std::move(change)) {
  std::map<std::string, Ints> ofUnranked;
  const auto give = [&](const std::string& name, const Ints& shape) {
    const ValueId input = source_.body().arguments[portNamed(source_.inputs, name, "input")];
    if (!source_[input].type.ranked) ofUnranked.emplace(name, shape);
    bindInputShape(source_, name, shape, sizes_);
    return source_[input].type;
  };
  blameOption({Setting::InputShape}, [&] {
    for (const auto& [name, shape] : options.inputShapes) give(name, shape);
  });
  blameOption({Setting::Input}, [&] {
    for (const auto& [key, data] : options.inputs) {
      check(!key.empty() || source_.inputs.size() == 1,
            "expected a name, since the model has {} inputs", source_.inputs.size());
      const std::string& name = key.empty() ? source_.inputs[0].name : key;
      const Type type = give(name, data.shape());
      check(type.dtype == data.dtype(), "input `{}`: expected {}, found {}", name, type,
            data.type());
      check(given_.emplace(name, data).second, "'{}' is given twice", name);
    }
  });
  if (!ofUnranked.empty()) settleShapes(source_, {}, ofUnranked).run(source_);
  sizes_.insert(options.layout.assumedSizes.begin(), options.layout.assumedSizes.end());
}

double Verification::run(const Graph& result, const std::vector<ChangedPort>& changedPorts) const {
  std::string obstacle;
  std::vector<NamedTensors> tried;
  for (const NoiseStyle& style : kStyles) {
    NamedTensors inputs;
    try {
      inputs = completedInputs(source_, given_, sizes_, 0, style, change_.ranges);
    } catch (const Error& error) {
      throw OptionError(introduced(
          {Setting::Verify, " needs ", Setting::Input, " or ", Setting::InputShape}, error));
    }
    if (contains(tried, inputs)) continue;
    tried.push_back(inputs);
    const auto note = [&](const std::string& why) {
      if (obstacle.empty()) obstacle = fmt::format("({}): {}", describeInputs(inputs), why);
    };
    CheckResult checked;
    try {
      checked =
          checkModels(source_, result, inputs,
                      {.changedPorts = changedPorts, .roundedOutputs = change_.roundedOutputs});
    } catch (const FirstModelFails& error) {
      if (std::string_view(error.why()).ends_with(kNoDefinition)) {
        throw OptionError({Setting::Verify, " cannot run the source: ", error.why(),
                           ". Convert without ", Setting::Verify,
                           ", and compare the two models in their runtimes"});
      }
      note(error.why());
      continue;
    } catch (const Error& error) {
      throw OptionError(introduced(
          {Setting::Verify, fmt::format(" {} as it does the source", kResultCannotRun)}, error));
    }
    double largestError = 0;
    for (const OutputCheck& output : checked.outputs) {
      if (!output.difference.mismatch.empty()) {
        throw OptionError(
            {Setting::Verify,
             fmt::format(" found that {}: output `{}`: {}; the first value that differs is {}",
                         kResultDiffers, output.name, output.difference.mismatch,
                         checked.firstDifference)});
      }
      largestError = std::max(largestError, output.difference.largestError);
    }
    const auto vacuous = std::ranges::find(checked.outputs, true, &OutputCheck::vacuous);
    if (vacuous == checked.outputs.end()) return largestError;
    note(fmt::format("output `{}` has no finite element", vacuous->name));
  }
  throw OptionError({Setting::Verify, " cannot run the source on these inputs ", obstacle,
                     ". That says nothing about the result: give data with ", Setting::Input,
                     ", or sizes with ", Setting::Assume, " or ", Setting::Dim});
}

}  // namespace reaxis
