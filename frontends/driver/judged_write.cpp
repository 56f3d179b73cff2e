#include "frontends/driver/judged_write.h"

#include "core/support/permutation.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/entry_points.h"
#include "frontends/report/fit_wording.h"
#include "passes/profile/fit.h"

namespace reaxis {
namespace {

bool speaksOfIr(const Format& format) {
  return format.target.profile->vocabulary == &irVocabulary();
}

Strings flagsThatFixExtents(const Graph& graph) {
  Strings flags;
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      const std::string* symbol = extent.symbolName();
      if (symbol != nullptr && !contains(flags, *symbol + "=SIZE"))
        flags.insert(flags.end(), {"--dim", *symbol + "=SIZE"});
    }
  }
  return flags;
}

TargetFit fitOf(const Program& program, const Format& format, const Strings& fixingExtents) {
  TargetFit fit = profile::measureFit(*format.target.profile, program, fixingExtents);
  for (Fallback& fallback : fit.fallbacks) {
    if (fallback.limit == "layout") fallback.flags = {"--to", "auto"};
  }
  return fit;
}

TargetFit fitOfIr(const Graph& graph, const Format& format) {
  return fitOf(programOf(graph, format.target.versionOf(graph)), format,
               flagsThatFixExtents(graph));
}

}  // namespace

std::optional<TargetFit> writeJudged(Graph& graph, const Format& format, const Writable& output,
                                     const SaveOptions& options) {
  std::optional<TargetFit> fit;
  const auto accept = [&](TargetFit found) {
    if (options.strict && !found.fallbacks.empty())
      throw OptionError({output.isNowhere() ? "refused" : "not written", ", because of ",
                         Setting::Strict, "\n" + report::fitText(found)});
    fit = std::move(found);
  };
  Inspect judge;
  if (format.target.profile && speaksOfIr(format)) {
    accept(fitOfIr(graph, format));
  } else if (format.target.profile) {
    judge = [&](const Program& program) {
      accept(fitOf(program, format, flagsThatFixExtents(graph)));
    };
  }
  if (judge || !output.isNowhere()) format.write(graph, output, options, judge);
  return fit;
}

TargetFit checkTargetOf(const Readable& model, const std::string& target,
                        const LoadOptions& options) {
  const Format format = formatNamed(inputFormat(model.name()).name(), {.target = target});
  if (!format.target.profile)
    throw UsageError({Setting::Target, ": expected a back end, such as xnnpack, or a profile"});
  if (speaksOfIr(format)) return fitOfIr(loadFrom(model, options), format);
  TargetFit fit;
  aboutFile(model.name(), [&] {
    format.inspect(model, [&](const Program& program) {
      fit = fitOf(program, format, {"--dim", "NAME=SIZE"});
    });
  });
  return fit;
}

TargetFit checkTarget(const std::filesystem::path& model, const std::string& target,
                      const LoadOptions& options) {
  return checkTargetOf(Readable::file(model), target, options);
}

}  // namespace reaxis
