// Writes the nodes of a graph as operators, one region to a subgraph.
#pragma once

#include <unordered_map>

#include "frontends/tflite/export/emitter.h"
#include "passes/target/refusals.h"

namespace reaxis::tflite {

/// Takes a graph within the limits of tfliteTarget(). Throws RefusedModel for the inputs and the
/// extents that cannot be written. `ports` says how the inputs and outputs
/// are quantized and what shapes they start with, where a source has told.
Model exportGraph(const Graph& graph, const Subgraph& ports);

/// Whether its result's elements are known Dims, which are written in its place.
bool isComputedFromExtents(const Graph& graph, const Node& node);

/// What the regions of one graph share.
struct ExportState {
  const Graph& graph;
  NominalSizes sizes;
  Model model;
  Refusals refusals{graph};
};

class RegionExporter {
 public:
  explicit RegionExporter(ExportState& state) : state_(state), out_(state.sizes) {}
  /// For a region of one of the nodes of `outer`.
  RegionExporter(RegionExporter& outer, Captures& captures)
      : state_(outer.state_), outer_(&outer), out_(state_.sizes, &captures) {}

  const Graph& graph() const { return state_.graph; }
  Emitter& out() { return out_; }

  void bind(ValueId value, TensorId tensor);
  TensorId tensorOf(ValueId value);
  /// The same without quantization parameters, for operators that must not heed them.
  TensorId plainTensorOf(ValueId value) { return out_.relabel(tensorOf(value), std::nullopt); }

  void writeNodes(const Region& region);
  /// Makes `tensor` the next output, or a copy of it where runtimes want a tensor of its own.
  TensorId addOutput(TensorId tensor);
  /// Adds the captured tensors to the inputs, and the subgraph to the model. Returns its number.
  int finishSubgraph(std::string name);

 private:
  TensorIds write(const Node& node);
  /// With `onCodes`, the operands keep their quantization parameters.
  TensorIds writeMapped(const Node& node, bool onCodes = false);
  TensorIds writeFused(const Node& node);
  TensorIds writeKept(const Node& node);
  TensorId keptInput(ValueId value, TensorInfo source);

  ExportState& state_;
  RegionExporter* outer_ = nullptr;
  Emitter out_;
  std::unordered_map<ValueId, TensorId> tensors_;
  std::set<TensorId> outputs_;
};

}  // namespace reaxis::tflite
