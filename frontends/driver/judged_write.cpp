#include "frontends/driver/judged_write.h"

#include "frontends/common/option_error.h"
#include "frontends/report/fit_wording.h"
#include "passes/profile/fit.h"

namespace reaxis {
namespace {

bool speaksOfIr(const Format& format) {
  return format.target.profile->vocabulary == &irVocabulary();
}

}  // namespace

std::optional<TargetFit> writeJudged(const Graph& graph, const Format& format,
                                     const std::filesystem::path& path,
                                     const SaveOptions& options) {
  std::optional<TargetFit> fit;
  Inspect judge;
  if (format.target.profile) {
    judge = [&](const Program& program) {
      fit = profile::measureFit(*format.target.profile, program);
      if (options.strict && !fit->fallbacks.empty())
        throw OptionError(
            {"not written, because of ", Setting::Strict, "\n" + report::fitText(*fit)});
    };
    if (speaksOfIr(format)) std::exchange(judge, nullptr)(programOf(graph));
  }
  format.write(graph, path, options, judge);
  return fit;
}

TargetFit checkTarget(const std::filesystem::path& model, const std::string& target,
                      const LoadOptions& options) {
  const Format format = formatNamed(inputFormat(model).name(), {.target = target});
  if (!format.target.profile)
    throw UsageError({Setting::Target, ": expected a back end, such as xnnpack, or a profile"});
  TargetFit fit;
  const Inspect judge = [&](const Program& program) {
    fit = profile::measureFit(*format.target.profile, program);
  };
  if (speaksOfIr(format)) {
    judge(programOf(load(model, options)));
  } else {
    aboutFile(model, [&] { format.inspect(model, judge); });
  }
  return fit;
}

}  // namespace reaxis
