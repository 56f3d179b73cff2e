// The working form of an arrangement: an op's labels cut into pieces, and the pieces grouped into
// the axes of the rearranged op.
#pragma once

#include <optional>
#include <vector>

#include "core/rules/arrangement.h"

namespace reaxis {

/// The indices `stride * i` of one label.
struct Piece {
  int label;
  Dim stride = 1;
  /// Nothing for the outermost piece, which takes what each port's extent leaves.
  std::optional<Dim> extent;
};

using Pieces = std::vector<Piece>;
/// An axis of the rearranged op is the product of its pieces, outermost first.
using NewAxis = Pieces;
using NewAxes = std::vector<NewAxis>;

/// An op's labels, with what its shapes and attributes allow for each.
class LabelledOp {
 public:
  LabelledOp(const Op& op, const AxisRule& rule);

  const Op& op() const { return op_; }
  int labelCount() const { return static_cast<int>(rule_.labels.size()); }
  int portCount() const { return op_.operandCount() + static_cast<int>(op_.results.size()); }
  const Label& label(int label) const { return rule_.labels[label]; }
  const PortAxes& axes(int port) const;
  int referencePort() const { return rule_.attributesFollowResult ? op_.operandCount() : 0; }

  /// The axis of `port` with this label, or -1.
  int axisOf(int port, int label) const;
  /// 1 if the port lacks the label.
  const Dim& extent(int port, int label) const { return *extents_[port * labelCount() + label]; }
  /// Whether the label has extent 1 in every port.
  bool isUnit(int label) const { return unit_[label]; }

  /// The pieces that `layout` cuts the labels of `port` into, if the rule allows those cuts.
  std::optional<Pieces> cut(int port, const Layout& layout) const;
  /// Neighbouring pieces of one label become one axis.
  NewAxes group(const Pieces& pieces) const;
  /// Drops and merges axes that the op cannot tell apart, until at most `rank` are left.
  void reduceRank(NewAxes& axes, int rank) const;

  /// Gives each port with labels the axes listed for it, and rewrites the attributes to match.
  std::optional<Arrangement> realize(const std::vector<const NewAxes*>& portAxes) const;
  /// The same where each port takes its own labels from one list. All ports take `sharedLabel`.
  std::optional<Arrangement> realizeInOneOrder(const NewAxes& newAxes, int sharedLabel = -1) const;

 private:
  bool canMerge(const NewAxis& outer, const NewAxis& inner) const;
  bool realizePort(int port, const NewAxes& axes, Arrangement& result) const;

  const Op& op_;
  const AxisRule& rule_;
  /// By port, then by label.
  std::vector<const Dim*> extents_;
  /// Whether the op may be given more or fewer axes at all.
  bool rankMayChange_ = true;
  /// For each label, whether it may be split and merged at will.
  std::vector<bool> fluid_;
  std::vector<bool> unit_;
};

/// The attributes of `op` for the given axes of each port.
Attributes rewriteAxisAttributes(const LabelledOp& op, const std::vector<const NewAxes*>& portAxes);

/// The part of arrange() for rules with a Contracted label.
std::vector<Arrangement> arrangeProduct(const LabelledOp& op, const ArrangementRequest& request);

}  // namespace reaxis
