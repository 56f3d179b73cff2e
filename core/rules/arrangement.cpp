#include "core/rules/arrangement.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/rules/axis_order.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

/// The position after the last piece that passes `test`, or 0.
template <class Test>
int64_t positionAfter(const Pieces& pieces, Test test) {
  return std::find_if(pieces.rbegin(), pieces.rend(), test).base() - pieces.begin();
}

/// The position of the first piece whose label has this place, or the end.
int64_t startOfGroup(const LabelledOp& op, const Pieces& pieces, Place place) {
  const auto placeOf = [&](const Piece& piece) { return op.label(piece.label).place; };
  return std::ranges::find(pieces, place, placeOf) - pieces.begin();
}

/// The position after the labels that have the same place and a lower number, or 0.
int64_t positionAfterEarlierMates(const LabelledOp& op, const Pieces& pieces, int label) {
  return positionAfter(pieces, [&](const Piece& piece) {
    return op.label(piece.label).place == op.label(label).place && piece.label < label;
  });
}

/// Behind the label before it, as far as the groups allow: not before the end of the First group,
/// not inside that label's Together group, and not past the start of the Last group.
int64_t positionBehindPrevious(const LabelledOp& op, const Pieces& pieces, int label) {
  const bool previousIsTogether = label > 0 && op.label(label - 1).place == Place::Together;
  const auto mustComeBefore = [&](const Piece& piece) {
    const Place place = op.label(piece.label).place;
    return piece.label == label - 1 || place == Place::First ||
           (previousIsTogether && place == Place::Together);
  };
  return std::min(positionAfter(pieces, mustComeBefore), startOfGroup(op, pieces, Place::Last));
}

/// Where to insert a label that the requested layout says nothing about, because the port lacks it
/// or has it with extent 1. Labels are inserted by rising number.
///
/// For example, an add over (N, C, H, W) with N = H = 1 is asked for the order (W, C). N has no
/// label before it and goes to the front, and H goes behind C, which gives (N, W, C, H).
int64_t naturalPosition(const LabelledOp& op, const Pieces& pieces, int label) {
  const Place place = op.label(label).place;
  if (place == Place::Last) return std::ssize(pieces);
  if (place == Place::First) return positionAfterEarlierMates(op, pieces, label);
  const int64_t group = startOfGroup(op, pieces, Place::Together);
  const bool joinsGroup = place == Place::Together && group < std::ssize(pieces);
  if (joinsGroup) return std::max(group, positionAfterEarlierMates(op, pieces, label));
  return positionBehindPrevious(op, pieces, label);
}

bool respectsPlaces(const LabelledOp& op, const NewAxes& axes) {
  const auto placeOf = [&](const NewAxis& axis) { return op.label(axis.front().label).place; };
  for (Place place : {Place::First, Place::Together, Place::Last}) {
    const auto count = std::ranges::count(axes, place, placeOf);
    const auto first = std::ranges::find(axes, place, placeOf);
    if (count == 0) continue;
    if (std::ranges::count(first, first + count, place, placeOf) != count) return false;
    if (place == Place::First && first != axes.begin()) return false;
    if (place == Place::Last && first + count != axes.end()) return false;
  }
  return true;
}

/// Moves the axes of unit labels to where `shape` has extents of 1.
NewAxes withUnitAxesAt(const LabelledOp& op, NewAxes axes, const Dims& shape) {
  NewAxes units;
  NewAxes others;
  for (const NewAxis& axis : axes) (op.isUnit(axis.front().label) ? units : others).push_back(axis);
  if (shape.size() != axes.size() || std::ranges::count(shape, 1) != std::ssize(units)) return axes;
  std::ranges::sort(units, {}, [](const NewAxis& axis) { return axis.front().label; });
  auto unit = units.begin();
  auto other = others.begin();
  for (size_t i = 0; i < axes.size(); ++i) axes[i] = shape[i] == 1 ? *unit++ : *other++;
  return axes;
}

/// One order of all pieces, of which each port takes its own.
std::optional<Arrangement> arrangeInOneOrder(const LabelledOp& op,
                                             const ArrangementRequest& request) {
  std::optional<Pieces> pieces = op.cut(request.port, request.layout);
  if (!pieces) return std::nullopt;
  for (int label = 0; label < op.labelCount(); ++label) {
    if (std::ranges::find(*pieces, label, &Piece::label) != pieces->end()) continue;
    pieces->insert(pieces->begin() + naturalPosition(op, *pieces, label), {label});
  }
  NewAxes axes = op.group(*pieces);
  if (request.preferredShape) axes = withUnitAxesAt(op, std::move(axes), *request.preferredShape);
  op.reduceRank(axes, request.maxRank);
  return respectsPlaces(op, axes) ? op.realizeInOneOrder(axes) : std::nullopt;
}

bool repeatsLabel(const PortAxes& port) {
  return port.labels && std::ranges::any_of(*port.labels, [&](int label) {
           return std::ranges::count(*port.labels, label) > 1;
         });
}

}  // namespace

Arrangement Arrangement::asIs(Op op) {
  const size_t operands = op.operands.size();
  const size_t ports = operands + op.results.size();
  return {std::move(op), std::vector<Layout>(ports), std::vector<Ints>(operands)};
}

const Type& Arrangement::portType(const Op& op, int port) {
  return port < op.operandCount() ? op.type(port) : op.results[port - op.operandCount()];
}

Arranger::Arranger(const Op& op, const AxisRule& rule) {
  const auto hasRole = [&](Role role) {
    return std::ranges::find(rule.labels, role, &Label::role) != rule.labels.end();
  };
  if (hasRole(Role::Pinned) || std::ranges::any_of(rule.operands, repeatsLabel)) return;
  auto labelled = std::make_unique<const LabelledOp>(op, rule);
  for (int port = 0; port < labelled->portCount(); ++port) {
    if (labelled->axes(port).labels && !hasLayouts(Arrangement::portType(op, port).shape)) return;
  }
  op_ = std::move(labelled);
  isProduct_ = hasRole(Role::Contracted);
}

Arranger::~Arranger() = default;

std::vector<Arrangement> Arranger::arrange(const ArrangementRequest& request) const {
  if (!op_ || !op_->axes(request.port).labels) return {};
  std::vector<Arrangement> found;
  if (isProduct_) {
    found = arrangeProduct(*op_, request);
  } else if (std::optional<Arrangement> one = arrangeInOneOrder(*op_, request)) {
    found.push_back(std::move(*one));
  }
  const int maxRank = std::max(highestRank(op_->op()), request.maxRank);
  std::erase_if(found, [&](const Arrangement& one) { return highestRank(one.op) > maxRank; });
  return found;
}

int Arranger::firstPortLike(int port) const {
  // Looking further would take a wide op quadratic time.
  constexpr int kPortsTried = 4;
  for (int other = 0; op_ && !isProduct_ && other < std::min(port, kPortsTried); ++other) {
    if (op_->axes(other).labels == op_->axes(port).labels &&
        Arrangement::portType(op_->op(), other) == Arrangement::portType(op_->op(), port))
      return other;
  }
  return port;
}

std::vector<Arrangement> arrange(const Op& op, const AxisRule& rule,
                                 const ArrangementRequest& request) {
  return Arranger(op, rule).arrange(request);
}

std::optional<Arrangement> arrangeSpatial(const Op& op,
                                          const std::map<std::string, NamedLayout>& layouts) {
  Arrangement result = Arrangement::asIs(op);
  for (const auto& entry : layouts) {
    const AttributeDef& attribute = *op.def->findAttribute(entry.first);
    const NamedLayout current = layoutOf(op, attribute);
    const NamedLayout& wanted = entry.second;
    const auto move = [&](int port, Type& type) {
      std::optional<std::pair<Layout, Type>> moved = relayout(type, current, wanted);
      if (moved) std::tie(result.layouts[port], type) = std::move(*moved);
      return moved.has_value();
    };
    for (int i : attribute.operands) {
      if (!op.has(i)) continue;
      Operand& operand = result.op.operands[i];
      if (!move(i, operand.type)) return std::nullopt;
      if (operand.data)
        operand.data = reordered(*operand.data, result.layouts[i], operand.type.shape);
    }
    for (int i : attribute.results) {
      if (i < std::ssize(op.results) && !move(op.operandCount() + i, result.op.results[i]))
        return std::nullopt;
    }
    result.op.attributes.set(attribute.name, wanted.name());
  }
  return result;
}

}  // namespace reaxis
