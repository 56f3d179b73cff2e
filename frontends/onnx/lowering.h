// The first step of writing: each op becomes opaque nodes that are ONNX's. Reshapes, transposes,
// constants and dims stay, to be merged and then spelled by spellViews.
#pragma once

#include <map>
#include <set>

#include "core/rewrite/walk.h"
#include "frontends/onnx/layout_function.h"
#include "frontends/onnx/onnx.h"

namespace reaxis::onnx {

/// Asks for another attempt at a newer opset.
struct NeedsOpset {
  int version;
};

struct Opset {
  int version;
  /// Whether it is the source's, and so has to stay.
  bool fixed;

  /// Throws NeedsOpset, or Error if it is fixed.
  void require(int needed) const;
};

class Lowering {
 public:
  /// The functions that it makes avoid the names of `kept`.
  Lowering(Graph& graph, Opset opset, const OnnxWriteOptions& options,
           const std::vector<Function>& kept);

  /// Returns the functions that the graph now calls.
  std::vector<Function> run();

  const Opset& opset() const { return opset_; }
  bool forOnnxRuntime() const { return options_.forOnnxRuntime; }
  bool callsFunctions() const { return !callees_.empty(); }
  /// Nothing for a node that stays.
  Replacement lower(Builder& builder, const Node& node);
  /// Turns a node that was emitted as the standard op into a call.
  void callFunction(NodeId id, const PortLayouts& layouts);

 private:
  struct Callee {
    LayoutFunction form;
    std::vector<NodeId> calls;
  };

  /// Most ops become one node. The old node can then be that one, and the graph does not double.
  /// The newest node must have been made for `old`. Returns whether it now is.
  bool takeOverNewest(const Node& old, const ValueIds& results, RegionId region);
  /// Names the functions, and points their calls at them.
  std::vector<Function> defineFunctions();

  Graph& graph_;
  Opset opset_;
  OnnxWriteOptions options_;
  std::set<std::string> takenNames_;
  std::vector<Callee> callees_;
};

}  // namespace reaxis::onnx
