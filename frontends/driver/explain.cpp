#include "reaxis/explain.h"

#include <utility>

#include "frontends/common/files.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/convert.h"
#include "frontends/driver/entry_points.h"
#include "frontends/driver/judged_write.h"
#include "frontends/driver/pipeline.h"
#include "frontends/driver/suggest.h"
#include "frontends/report/page.h"

namespace reaxis {
namespace {

namespace fs = std::filesystem;

Format formatFor(const Readable& model, const Writable& output, const ExplainOptions& options) {
  const SaveOptions& save = options.conversion.save;
  if (output.isNowhere()) {
    const std::string name =
        options.format.empty() ? formatNameOfTarget(save.target) : options.format;
    return formatNamed(name.empty() ? inputFormat(model.name()).name() : name, save);
  }
  if (!options.format.empty()) throw UsageError({"expected a format or an output, found both"});
  return conversionFormat(model.name(), output.name(), save);
}

/// Nothing for a model that the format cannot hold, whose transposes can still be explained.
std::optional<TargetFit> fitIfWritten(Graph graph, const Format& format,
                                      const ConvertOptions& options) {
  if (!format.target.profile) return std::nullopt;
  try {
    for (const Pass& pass : finishingPasses(format)) pass.run(graph);
    return writeJudged(graph, format, Writable::nowhere(), options.save);
  } catch (const Error&) {
    if (options.save.strict) throw;
    return std::nullopt;
  }
}

/// The page must not take the place of a model.
void checkReportPath(const fs::path& report, const Readable& model, const Writable& output) {
  const std::string extension = lowerCase(report.extension().string());
  if (extension != ".html" && extension != ".htm")
    throw UsageError(
        {Setting::Report, ": expected a name that ends in .html, found " + report.string()});
  for (const fs::path& other :
       {model.isFile() ? model.name() : fs::path(), output.isFile() ? output.name() : fs::path()}) {
    std::error_code ignored;
    if (!other.empty() && !fs::is_character_file(other, ignored) &&
        followLinks(other) == followLinks(report)) {
      throw UsageError(
          {Setting::Report, ": " + report.string() + " is the same file as " + other.string()});
    }
  }
  checkWritable(report);
}

Explanation convertAndExplain(const Readable& model, const Writable& output,
                              const ExplainOptions& options) {
  const Format format = formatFor(model, output, options);
  ConvertOptions conversion = checkedOptions(options.conversion, format);
  conversion.decisions = true;
  announce(conversion, "reading " + model.name().string());
  report::Source source = report::readSource(model, format, conversion);
  const InterfaceChange change = changeInterface(source.graph, conversion);
  Graph result = source.graph;
  Explanation explanation;
  if (output.isNowhere()) {
    explanation.summary = convertGraph(result, format, conversion, change);
    explanation.summary.decisions = findDecisions(source.graph, result, explanation.summary.report);
  } else {
    Graph written = std::exchange(result, {});
    explanation.summary = convertAndSave(written, format, output, conversion, change, &result);
  }

  announce(conversion, "explaining");
  if (output.isNowhere()) explanation.summary.fit = fitIfWritten(result, format, conversion);
  const layout::Diagnosis diagnosis =
      layout::diagnose(result, withTarget(conversion.layout, result, format));
  for (const layout::Conflict& conflict : diagnosis.conflicts)
    explanation.transposes.push_back(conflict.transpose);
  // Each suggestion takes a conversion of its own.
  if (!diagnosis.isCostly) {
    explanation.suggestions =
        report::suggestFlags(source, result, diagnosis.conflicts, format, conversion);
  }
  explanation.candidates = diagnosis.candidates;
  explanation.gapBytes = diagnosis.gapBytes;

  if (options.report.empty()) return explanation;
  announce(conversion, "writing " + options.report.string());
  // The summary counts the source's bytes with these extents, too.
  fixExtents(source.graph, {.dims = conversion.dims, .inputShapes = conversion.inputShapes});
  report::writePage({model.name().filename().string(), source.graph, result,
                     conversion.layout.assumedSizes, explanation, diagnosis.conflicts},
                    options.report);
  return explanation;
}

}  // namespace

Explanation explainInto(const Readable& model, const Writable& output,
                        const ExplainOptions& options) {
  if (!options.report.empty()) checkReportPath(options.report, model, output);
  StagedOutputs staged;
  Explanation explanation;
  watchingSources([&] { explanation = convertAndExplain(model, output, options); });
  staged.publish();
  return explanation;
}

Explanation explain(const fs::path& model, const ExplainOptions& options) {
  return explainInto(Readable::file(model),
                     options.output.empty() ? Writable::nowhere() : Writable::file(options.output),
                     options);
}

}  // namespace reaxis
