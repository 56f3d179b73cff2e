// ONNX files in and out.
#pragma once

#include <memory>

#include "frontends/common/endpoints.h"
#include "frontends/common/model_facts.h"
#include "frontends/common/op_rules.h"
#include "reaxis/graph.h"
#include "reaxis/pass.h"
#include "reaxis/target.h"

namespace reaxis {

struct OnnxReadOptions {
  /// Whether external data may be a link that leads out of the model's folder.
  bool allowExternalLinks = false;
  /// Whether initializers that a caller could override are constants. Deciding that while reading
  /// lets ops be understood whose axes or sizes they hold.
  bool freezeInitializers = false;
  /// See LoadOptions.
  std::map<std::string, Ints> inputShapes;
};

struct OnnxWriteOptions {
  /// Channels-last ops go in ONNX Runtime's own domain, instead of in model-local functions.
  bool forOnnxRuntime = false;
};

/// Throws Error, naming the place in the file, for a model that is not valid.
Graph readOnnx(const Readable& source, OpRules& rules, const OnnxReadOptions& options = {});

/// Drops dead nodes, and inlines the groups that no function of an ONNX file stands behind.
Pass inlineForOnnx();

/// For a graph that has been through inlineForOnnx and breaks no limit of onnxTarget. Leaves the
/// previous file whole if it throws. Only a file can have its weights in a second one. `metadata`
/// is for a graph that did not come from ONNX.
void writeOnnx(Graph graph, const Writable& output, const OnnxWriteOptions& options = {},
               const ModelMetadata& metadata = {});

/// Empty for a graph that did not come from ONNX.
ModelMetadata onnxMetadataOf(const Graph& graph);
Inventory onnxInventoryOf(const Readable& source, bool allowExternalLinks);

/// What writeOnnx can spell at the graph's opset, and at what price.
std::shared_ptr<const Target> onnxTarget(const Graph& graph, const OnnxWriteOptions& options = {});

/// The oldest opset that the file may get.
int onnxOpsetOf(const Graph& graph);

}  // namespace reaxis
