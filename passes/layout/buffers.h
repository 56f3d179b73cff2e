// Transposes and reshapes dissolved: each value is a view of the buffer that some other node wrote.
#pragma once

#include <set>
#include <vector>

#include "passes/layout/layout_table.h"
#include "passes/layout/movement.h"

namespace reaxis::layout {

struct View {
  /// The value that names the buffer. Layouts of a buffer are over this value's flat index.
  ValueId root = ValueId::None;
  /// The layout that holds this value in row-major order.
  LayoutId layout = kRowMajor;
  RegionId region = RegionId::Body;
  /// Whether a reshape lies between the root and this value.
  bool reshaped = false;
  bool isOfConstant = false;
};

struct RegionFacts {
  RegionId parent = RegionId::Body;
  int depth = 0;
  /// How often it is taken to run in one run of the graph.
  double runs = 1;
};

class Buffers {
 public:
  /// The transposes in `kept` stay ops, as do those that their operand's layout cannot cross.
  Buffers(const Graph& graph, LayoutTable& table, const NominalSizes& sizes,
          const std::set<NodeId>& kept);

  const View& operator[](ValueId value) const { return views_[indexOf(value)]; }
  const RegionFacts& operator[](RegionId region) const { return regions_[indexOf(region)]; }
  bool isView(const Node& node) const {
    return node.def->isView && node.results.size() == 1 &&
           (*this)[node.results[0]].root != node.results[0];
  }
  bool isConstant(ValueId value) const { return (*this)[value].isOfConstant; }

  /// The nodes that layouts concern, in order; each comes before those of its regions.
  const std::vector<std::pair<NodeId, RegionId>>& nodes() const { return nodes_; }

 private:
  void addRegion(RegionId region);
  std::optional<View> viewThrough(NodeId id);
  double tripCount(const Node& node) const;

  const Graph& graph_;
  LayoutTable& table_;
  const NominalSizes& sizes_;
  const std::set<NodeId>& kept_;
  std::vector<View> views_;
  std::vector<RegionFacts> regions_;
  std::vector<std::pair<NodeId, RegionId>> nodes_;
};

}  // namespace reaxis::layout
