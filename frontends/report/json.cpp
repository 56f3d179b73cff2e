#include "frontends/report/json.h"

#include <nlohmann/json.hpp>

#include "frontends/report/drawing.h"
#include "frontends/report/fit_wording.h"
#include "frontends/report/form_wording.h"
#include "frontends/report/wording.h"
#include "passes/layout/movement.h"
#include "reaxis/text.h"

namespace reaxis::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kJsonVersion = 1;

std::string jsonText(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

template <class Range, class Convert>
Json listOf(const Range& range, Convert&& convert) {
  Json list = Json::array();
  for (const auto& entry : range) list.push_back(convert(entry));
  return list;
}

Json numberOrNull(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

Json formJson(const ChosenForm& chosen) {
  return {{"form", chosen.form},
          {"op", chosen.op},
          {"name", chosen.name},
          {"saved_nanoseconds", numberOrNull(chosen.savedNanoseconds)}};
}

/// A symbolic extent is text.
Json dimsJson(const Dims& dims) {
  return listOf(dims, [](const Dim& dim) {
    return dim.isStatic() ? Json(dim.value()) : Json(toString(dim));
  });
}

Json placeJson(const ValuePlace& place) {
  if (place.holder == ValueId::None) return {{"name", place.name}, {"holder", nullptr}};
  return {{"name", place.name},
          {"holder", place.holderName},
          {"type", toString(place.holderType)},
          {"layout", place.layout},
          {"padded", dimsJson(place.padded)},
          {"shape", dimsJson(place.shape)},
          {"perm", place.perm}};
}

Json decisionJson(const OpDecision& decision) {
  return {{"name", decision.name},
          {"op", decision.op},
          {"computed_by", decision.computedBy},
          {"layout", decision.layout},
          {"kernel_layout", decision.kernelLayout},
          {"form", decision.form}};
}

Json movementJson(const Movement& movement) {
  return {{"transposes", movement.transposes}, {"bytes", movement.bytes}};
}

Json fitObject(const TargetFit& fit) {
  const auto fallbackJson = [](const Fallback& fallback) -> Json {
    return {{"op", fallback.op},
            {"name", fallback.name},
            {"limit", fallback.limit},
            {"reason", fallback.reason},
            {"flags", fallback.flags}};
  };
  return {{"target", fit.target},
          {"assumes_quantization", fit.assumesQuantization},
          {"operators", fit.operators},
          {"partitions", fit.partitions},
          {"nanoseconds", numberOrNull(fit.nanoseconds)},
          {"fallbacks", listOf(fit.fallbacks, fallbackJson)}};
}

Json portJson(const PortInfo& port) {
  const auto extentJson = [](const Dim& extent) {
    return extent.isStatic() ? Json(extent.value()) : Json(toString(extent));
  };
  Json coding;
  if (port.coding) {
    coding = {{"type", toString(port.coding->dtype)},
              {"scale", port.coding->scale},
              {"zero_point", port.coding->zeroPoint}};
  }
  return {{"name", port.name},
          {"type", toString(port.type.dtype)},
          {"shape", port.type.ranked ? listOf(port.type.shape, extentJson) : Json()},
          {"layout", port.layout.empty() ? Json() : Json(port.layout)},
          {"quantization", coding},
          {"has_default", port.hasDefault}};
}

Json demandJson(const Demand& demand) {
  return {{"kind", demand.kind}, {"subject", demand.subject}, {"need", demand.need}};
}

Json transposeJson(const KeptTranspose& kept) {
  return {{"tensor", kept.tensor},
          {"type", toString(kept.type)},
          {"perm", kept.perm},
          {"bytes", kept.bytes},
          {"nanoseconds", numberOrNull(kept.nanoseconds)},
          {"group", kept.group},
          {"demands", Json::array({demandJson(kept.from), demandJson(kept.to)})}};
}

Json drawingJson(const Drawing& drawing) {
  return listOf(drawing.vertices(), [](const Vertex& vertex) -> Json {
    return {{"op", vertex.op},
            {"name", vertex.name},
            {"type", vertex.type},
            {"layout", vertex.layout},
            {"colour", colourOf(vertex.layout)},
            {"depth", vertex.depth},
            {"bytes", vertex.bytes},
            {"size", vertex.bytes > 0 ? bytesText(vertex.bytes) : ""},
            {"reads", listOf(vertex.edges, [](const Vertex::Edge& edge) { return edge.from; })}};
  });
}

Json conflictJson(const layout::Conflict& conflict, const Drawing& drawing) {
  const auto vertexJson = [&](const layout::Culprit& place) {
    const std::optional<size_t> vertex = drawing.vertexOf(place);
    return vertex ? Json(*vertex) : Json();
  };
  const KeptTranspose& kept = conflict.transpose;
  return {{"tensor", legible(kept.tensor)},
          {"demands", Strings{legible(demandText(kept.from)), legible(demandText(kept.to))}},
          {"vertex", vertexJson({conflict.node})},
          {"culprits", listOf(conflict.culprits, vertexJson)}};
}

Json groupsJson(const PageContents& contents, const Drawing& drawing) {
  return listOf(groupsOf(contents.explanation), [&](Group group) -> Json {
    const auto conflicts =
        std::span(contents.conflicts)
            .subspan(group.data() - contents.explanation.transposes.data(), group.size());
    return {
        {"size", bytesText(bytesOf(group))},
        {"shape", legible(shapeText(group))},
        {"members", listOf(conflicts, [&](const auto& c) { return conflictJson(c, drawing); })}};
  });
}

}  // namespace

std::string explanationJson(const Explanation& explanation) {
  const auto suggestionJson = [](const Explanation::Suggestion& suggestion) -> Json {
    return {{"flags", suggestion.flags}, {"saved", movementJson(suggestion.saved)}};
  };
  const ConvertSummary& summary = explanation.summary;
  const Json json = {{"version", kJsonVersion},
                     {"layout", summary.layout},
                     {"before", movementJson(summary.before)},
                     {"after", movementJson(summary.after)},
                     {"largest_error", numberOrNull(summary.largestError)},
                     {"candidates", explanation.candidates},
                     {"gap_bytes", explanation.gapBytes},
                     {"notes", summary.report.notes},
                     {"forms", listOf(summary.report.forms, formJson)},
                     {"fit", summary.fit ? fitObject(*summary.fit) : Json()},
                     {"suggestions", listOf(explanation.suggestions, suggestionJson)},
                     {"transposes", listOf(explanation.transposes, transposeJson)},
                     {"values", listOf(summary.decisions.values, placeJson)},
                     {"ops", listOf(summary.decisions.ops, decisionJson)}};
  return jsonText(json, 2) + '\n';
}

std::string fitJson(const TargetFit& fit) {
  return jsonText({{"version", kJsonVersion}, {"fit", fitObject(fit)}}, 2) + '\n';
}

std::string infoJson(const ModelInfo& info) {
  Json texts = Json::object();
  Json sizes = Json::object();
  for (const auto& [name, bytes] : info.metadata.entries) {
    if (isText(bytes)) {
      texts[name] = bytes;
    } else {
      sizes[name] = bytes.size();
    }
  }
  const Json json = {{"version", kJsonVersion},
                     {"format", info.format},
                     {"inputs", listOf(info.inputs, portJson)},
                     {"outputs", listOf(info.outputs, portJson)},
                     {"operators", info.inventory.operators},
                     {"weight_bytes", info.inventory.weightBytes},
                     {"description", info.metadata.description},
                     {"metadata", texts},
                     {"binary_metadata", sizes}};
  return jsonText(json, 2) + '\n';
}

std::string pageJson(const PageContents& contents) {
  const auto suggestionJson = [](const Explanation::Suggestion& suggestion) -> Json {
    return {{"flags", commandLine(suggestion.flags)}, {"saving", savingText(suggestion.saved)}};
  };
  const auto stageJson = [](const Graph& graph, const Drawing& drawing, const Movement& movement) {
    return Json{{"movement", movementText(movement)},
                {"vertices", drawingJson(drawing)},
                {"ir", dump(graph)}};
  };
  const Explanation& explanation = contents.explanation;
  const ConvertSummary& summary = explanation.summary;
  const Drawing before(contents.source, contents.assumedSizes);
  const Drawing after(contents.result, contents.assumedSizes);
  const Json json = {{"title", legible(contents.title)},
                     {"layout", summary.layout},
                     {"verdict", verdictText(explanation)},
                     {"fit", summary.fit ? fitLines(*summary.fit) : Strings{}},
                     {"forms", formLines(summary.report.forms)},
                     {"notes", listOf(summary.report.notes, legible)},
                     {"suggestions", listOf(explanation.suggestions, suggestionJson)},
                     {"groups", groupsJson(contents, after)},
                     {"before", stageJson(contents.source, before, summary.before)},
                     {"after", stageJson(contents.result, after, summary.after)}};
  std::string text;
  for (const char c : jsonText(json, -1)) text += c == '<' ? "\\u003c" : std::string(1, c);
  return text;
}

}  // namespace reaxis::report
