#include "frontends/driver/pipeline.h"

#include <algorithm>

#include "passes/fuse/fuse.h"
#include "passes/legalize/legalize.h"
#include "passes/profile/profile_target.h"
#include "passes/recognise/recognise.h"
#include "passes/restructure/restructure.h"
#include "passes/simplify/simplify.h"
#include "passes/target/check.h"

namespace reaxis {
namespace {

void append(std::vector<Pass>& passes, const std::vector<Pass>& more) {
  passes.insert(passes.end(), more.begin(), more.end());
}

/// What they leave unread must not sway the choice of layouts, or count as moved.
void appendCallers(std::vector<Pass>& passes, const std::vector<Pass>& callers) {
  append(passes, callers);
  if (!callers.empty()) passes.push_back(eliminateDeadCode());
}

/// The file can hold what a caller's own target cannot run, so such ops are written and reported.
Pass noteBrokenLimits(std::shared_ptr<const Target> target, std::shared_ptr<LayoutReport> report) {
  return {"check", [target = std::move(target), report = std::move(report)](Graph& graph) {
            for (const std::string& line : findBrokenLimits(graph, *target).lines())
              report->notes.push_back("the target cannot run " + line);
            return false;
          }};
}

/// convert-layout, whose report starts with the forms that were chosen before it.
Pass convertLayoutAfter(std::shared_ptr<std::vector<ChosenForm>> earlier,
                        const LayoutOptions& layout, const std::shared_ptr<LayoutReport>& report) {
  Pass pass = convertLayout(layout, report);
  pass.run = [run = std::move(pass.run), earlier = std::move(earlier), report](Graph& graph) {
    const bool changed = run(graph);
    report->forms.insert(report->forms.begin(), earlier->begin(), earlier->end());
    return changed;
  };
  return pass;
}

/// New layouts dissolve the views that hid a chance from restructure. Without this step, a second
/// conversion would take that chance.
Pass restructureAgain(LayoutOptions layout, std::vector<Pass> cleanUp,
                      const std::shared_ptr<LayoutReport>& report) {
  layout.inputs = layout.outputs = {};
  return {"restructure", [=](Graph& graph) {
            constexpr int kMostRounds = 3;
            const auto found = std::make_shared<LayoutReport>();
            const std::shared_ptr<std::vector<ChosenForm>> chosen(report, &report->forms);
            int rounds = 0;
            for (; rounds < kMostRounds && restructure(layout, chosen).run(graph); ++rounds) {
              convertLayout(layout, found).run(graph);
              chosen->insert(chosen->end(), found->forms.begin(), found->forms.end());
              for (const Pass& pass : cleanUp) pass.run(graph);
            }
            return rounds > 0;
          }};
}

bool asksForChannelsFirst(const LayoutOptions& layout) {
  const auto isFirst = [](const std::string& name) { return name.starts_with("NC"); };
  return isFirst(layout.to) && std::ranges::all_of(layout.perOp, [&](const auto& exception) {
           return exception.second.data.empty() || isFirst(exception.second.data);
         });
}

/// The idioms that pay off in such a conversion.
Strings idiomsFor(const Format& format, const LayoutOptions& layout) {
  Strings idioms = {"dilations", "guards"};
  // These match only graphs that are channels last, so a second conversion finds nothing new.
  if (!format.runsOnlyChannelsLast && asksForChannelsFirst(layout))
    idioms.insert(idioms.end(), {"upsampling", "frames"});
  if (format.hasActivationOps) idioms.insert(idioms.end(), {"activations", "norms"});
  if (format.lacksIntegerSums) idioms.emplace_back("products");
  if (layout.forms && format.target.profile) idioms.emplace_back("shifts");
  return idioms;
}

}  // namespace

std::vector<Pass> conversionPasses(const Graph& graph, const Format& format,
                                   const ConvertOptions& options,
                                   const std::shared_ptr<LayoutReport>& report) {
  const std::shared_ptr<const Target> own = options.layout.target;
  const NamedTarget ownTarget = {.create = [own](const Graph& /*graph*/) { return own; }};
  const LayoutOptions layout = withTarget(options.layout, graph, format);
  const std::vector<Pass> cleanUp = {foldConstants(), simplifyFor(layout), eliminateDeadCode()};
  std::vector<Pass> passes = format.opening;
  append(passes, cleanUp);
  passes.push_back(recognise(idiomsFor(format, layout)));
  appendCallers(passes, options.beforeLayout);
  if (layout.forms) passes.push_back(foldPreprocessing());
  const auto restructured = std::make_shared<std::vector<ChosenForm>>();
  passes.push_back(restructure(layout, restructured));
  append(passes, format.lowering);
  // The limits of a format without a lowering can all wait, but not those of its back end.
  if (format.lowering.empty() && format.target.profile)
    passes.push_back(legalizeFallbacks(format.target));
  if (own) passes.push_back(legalize(ownTarget, Stage::BeforeLayout));
  passes.push_back(convertLayoutAfter(restructured, layout, report));
  append(passes, cleanUp);
  passes.push_back(restructureAgain(layout, cleanUp, report));
  appendCallers(passes, options.afterLayout);
  if (own) append(passes, {legalize(ownTarget, Stage::AfterLayout), noteBrokenLimits(own, report)});
  return passes;
}

std::vector<Pass> finishingPasses(const Format& format, bool isConverted) {
  if (!format.target.create) return {};
  const bool isLowered = isConverted || format.lowering.empty();
  std::vector<Pass> passes = format.closing;
  passes.push_back(isLowered ? legalize(format.target, Stage::AfterLayout)
                             : legalize(format.target));
  append(passes, format.fusing);
  passes.push_back(checkLimits(format.target, false));
  return passes;
}

LayoutOptions withTarget(LayoutOptions layout, const Graph& graph, const Format& format) {
  if (layout.target || !format.target.create) return layout;
  const bool hasOtherPrices = !format.usualPricesOtherwise.empty() && !asksForChannelsFirst(layout);
  layout.target =
      (hasOtherPrices ? targetNamed(format.usualPricesOtherwise) : format.target).create(graph);
  return layout;
}

}  // namespace reaxis
