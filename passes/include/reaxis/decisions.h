// What passes have decided, for a back end that has to bind buffers or pick kernels.
//
//     Graph result = source;
//     const auto report = std::make_shared<LayoutReport>();
//     PassManager().add(convertLayout({}, report)).run(result);
//     for (const ValuePlace& place : findDecisions(source, result, *report).values) ...
#pragma once

#include <string>
#include <vector>

#include "reaxis/convert_layout.h"

namespace reaxis {

/// Where a value of the source lives in the result.
struct ValuePlace {
  ValueId source = ValueId::None;
  std::string name;

  /// The value of the result that has its elements. None if they are no longer computed as they
  /// were, and then the other fields are empty.
  ValueId holder = ValueId::None;
  /// As a file has it. Empty for a value that has no name of its own.
  std::string holderName;
  Type holderType;

  /// The order of the source's axes a, b, c, ... in the holder, with blocks as in oneDNN: "abcd" is
  /// unchanged, "acdb" is channels last, and "abcd8b" has blocks of 8 along the second axis. Empty
  /// for an order that cuts across the axes.
  std::string layout;
  /// The same for any order. To get the holder, reshape the source's value to `shape`, transpose it
  /// by `perm`, and reshape it to the holder's shape.
  Dims shape;
  Ints perm;
  /// Empty, or the shape to which the source's value is first padded at the high end of each axis.
  /// The padding holds anything.
  Dims padded;
};

/// How an op of the source is computed in the result.
struct OpDecision {
  NodeId source = NodeId::None;
  std::string op, name;

  /// The node that computes its first result, and that node's op. None if there is no such node.
  NodeId node = NodeId::None;
  std::string computedBy;
  /// For a spatial op its layout, such as "NHWC". For any other, ValuePlace::layout of its result.
  std::string layout;
  std::string kernelLayout;
  /// Empty if it is computed as the source did.
  std::string form;
};

struct Decisions {
  /// The inputs, and the results of all nodes.
  std::vector<ValuePlace> values;
  /// Without constants, reshapes and transposes.
  std::vector<OpDecision> ops;
};

/// `result` is a copy of `source` on which passes have run. Those of your own are followed as far
/// as they use applyRewrites.
Decisions findDecisions(const Graph& source, const Graph& result, const LayoutReport& report = {});

}  // namespace reaxis
