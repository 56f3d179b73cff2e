#include "reaxis/explain.h"

#include "frontends/common/files.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/convert.h"
#include "frontends/driver/judged_write.h"
#include "frontends/driver/pipeline.h"
#include "frontends/driver/suggest.h"
#include "frontends/report/page.h"

namespace reaxis {
namespace {

namespace fs = std::filesystem;

Format formatFor(const fs::path& model, const ExplainOptions& options) {
  const SaveOptions& save = options.conversion.save;
  if (options.output.empty()) {
    return formatNamed(options.format.empty() ? formatNameFor(model, save.target) : options.format,
                       save);
  }
  if (!options.format.empty()) throw UsageError({"expected a format or an output, found both"});
  return conversionFormat(model, options.output, save);
}

/// Nothing for a model that the format cannot hold, whose transposes can still be explained.
std::optional<TargetFit> fitIfWritten(Graph graph, const Format& format,
                                      const ConvertOptions& options) {
  if (!format.target.profile) return std::nullopt;
  try {
    for (const Pass& pass : finishingPasses(format)) pass.run(graph);
    return writeJudged(graph, format, "", options.save);
  } catch (const Error&) {
    if (options.save.strict) throw;
    return std::nullopt;
  }
}

/// The page must not take the place of a model.
void checkReportPath(const fs::path& model, const ExplainOptions& options) {
  const fs::path& report = options.report;
  const std::string extension = lowerCase(report.extension().string());
  if (extension != ".html" && extension != ".htm")
    throw UsageError(
        {Setting::Report, ": expected a name that ends in .html, found " + report.string()});
  for (const fs::path& other : {model, options.output}) {
    std::error_code ignored;
    if (!other.empty() && !fs::is_character_file(other, ignored) &&
        followLinks(other) == followLinks(report)) {
      throw UsageError(
          {Setting::Report, ": " + report.string() + " is the same file as " + other.string()});
    }
  }
  checkWritable(report);
}

Explanation convertAndExplain(const fs::path& model, const ExplainOptions& options) {
  const Format format = formatFor(model, options);
  const ConvertOptions conversion = checkedOptions(options.conversion, format);
  announce(conversion, "reading " + model.string());
  report::Source source = report::readSource(model, format, conversion.load);
  Graph result = options.output.empty() ? source.graph : Graph();
  Explanation explanation{
      options.output.empty()
          ? convertGraph(result, format, conversion)
          : convertAndSave(source.graph, format, options.output, conversion, &result)};

  announce(conversion, "explaining");
  if (options.output.empty()) explanation.summary.fit = fitIfWritten(result, format, conversion);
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
  report::writePage({model.filename().string(), source.graph, result,
                     conversion.layout.assumedSizes, explanation, diagnosis.conflicts},
                    options.report);
  return explanation;
}

}  // namespace

Explanation explain(const fs::path& model, const ExplainOptions& options) {
  if (!options.report.empty()) checkReportPath(model, options);
  StagedOutputs staged;
  Explanation explanation;
  watchingSources([&] { explanation = convertAndExplain(model, options); });
  staged.publish();
  return explanation;
}

}  // namespace reaxis
