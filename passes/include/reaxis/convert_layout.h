// ConvertLayout gives spatial ops the layout that is asked for, and chooses a layout for every
// other op so that the whole graph moves as few bytes as it can. With a target that has prices, it
// chooses for the least time, and may also compute an op in another form (see reaxis/form.h).
//
//     %c = conv(%x, %w) {layout = "NCHW"}         %t = transpose(%x) {perm = [0, 2, 3, 1]}
//     %u = tile(%c) {repeats = [1, 2, 1, 1]}  =>  %c = conv(%t, %w) {layout = "NHWC"}
//     %y = reduce(%u) {axes = [2, 3]}             %u = tile(%c) {repeats = [1, 1, 1, 2]}
//                                                 %y = reduce(%u) {axes = [1, 2]}
//
// The result is the best among the candidate layouts that spread from the graph's own ops, not
// among all that exist. An op without an axis rule keeps its operands as they were.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reaxis/evaluate.h"
#include "reaxis/pass.h"
#include "reaxis/target.h"

namespace reaxis {

/// A wish for the layout of graph inputs or outputs.
struct PortLayout {
  /// Empty for every image-like port: one of rank 3 to 5 that a spatial op's data reaches.
  std::string name;
  /// Such as "NHWC", or "auto" to let the solver choose between channels first and last.
  std::string layout;
};

struct LayoutOptions {
  /// The layout of spatial ops: "NCHW", "NHWC", "NCHW8c" and so on. With "auto" each op takes
  /// the best of those that the target offers.
  std::string to = "NHWC";
  /// Exceptions by op name, such as {"conv", {"NHWC", "HWIO"}}.
  std::map<std::string, OpLayouts> perOp;
  /// Exceptions by node, asked first.
  std::function<std::optional<OpLayouts>(const Graph&, const Node&)> perNode;
  /// Without these the graph's interface never changes.
  std::vector<PortLayout> inputs, outputs;
  /// The sizes of symbols to optimize for. The graph stays right for all sizes.
  SymbolSizes assumedSizes;
  /// Null for a target that can run everything.
  std::shared_ptr<const Target> target;
  /// Whether an op may be computed in another way, where the target's prices favour that.
  bool forms = true;
  /// Whether channels that a block does not divide are padded. Inputs and outputs never are.
  bool padChannels = false;
};

/// The transposes that reorder memory in one run of a graph, leaving out those of constants.
struct Movement {
  int64_t transposes = 0;
  int64_t bytes = 0;

  friend bool operator==(const Movement&, const Movement&) = default;
};

/// A transpose in a region counts once, however often the region runs.
Movement measureMovement(const Graph& graph, const SymbolSizes& assumedSizes = {});

/// An input or output that was in layout `from` and is in layout `to`.
struct ChangedPort {
  bool isInput = false;
  std::string name, from, to;
};

/// An op that is computed in another way than the source's.
struct ChosenForm {
  /// Such as "columns-as-batch" for the "matmul" that the source calls "attn/query".
  std::string form, op, name;
  /// Against the op as it was, with every other choice unchanged. Only if the target isTimed().
  std::optional<double> savedNanoseconds;
  /// The op's first result, as it was then.
  ValueId result = ValueId::None;
};

struct LayoutReport {
  /// Sentences for the user: layouts chosen for ports, ops left unblocked, flags that would help.
  std::vector<std::string> notes;
  std::vector<ChangedPort> changedPorts;
  std::vector<ChosenForm> forms;
};

/// `report`, if given, is filled in when the pass runs.
Pass convertLayout(LayoutOptions options = {}, std::shared_ptr<LayoutReport> report = nullptr);

}  // namespace reaxis
