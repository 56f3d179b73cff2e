#include "core/rules/axis_order.h"

#include <algorithm>
#include <forward_list>

#include "core/ir/op_hooks.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

/// The axes of the reference port that an attribute singles out, and so needs in one piece.
Ints singledOutAxes(const AttributeDef& def, const Attribute& value) {
  if (def.kind == AttributeKind::Axis) return {value.get<int64_t>()};
  if (def.kind == AttributeKind::AxisList) return toInts(value.get<Dims>());
  Ints axes;
  const auto collect = [&](const auto& entries, const auto& neutral) {
    for (int64_t axis = 0; axis < std::ssize(entries); ++axis) {
      if (entries[axis] != neutral) axes.push_back(axis);
    }
  };
  if (def.kind == AttributeKind::PerAxisFloat) {
    collect(value.get<Floats>(), def.fallback.value().get<double>());
  } else if (isPerAxis(def.kind)) {
    collect(value.get<Dims>(), def.fallback.value().get<int64_t>());
  }
  return axes;
}

Ints listOrder(const LabelledOp& op, const NewAxes& referenceAxes, int64_t length) {
  const auto rank = std::ssize(referenceAxes);
  Ints order;
  for (int64_t i = 0; i < length; ++i) {
    order.push_back(i / rank * rank +
                    op.axisOf(op.referencePort(), referenceAxes[i % rank].front().label));
  }
  return order;
}

Type& typeOfPort(Op& op, int port) {
  return port < op.operandCount() ? op.operands[port].type : op.results[port - op.operandCount()];
}

bool isSameType(const Type& a, const Type& b) { return a == b && a.axisNames == b.axisNames; }

}  // namespace

LabelledOp::LabelledOp(const Op& op, const AxisRule& rule)
    : op_(op), rule_(rule), fluid_(rule.labels.size()), unit_(rule.labels.size()) {
  rankMayChange_ =
      std::ranges::none_of(rule.operands,
                           [](const PortAxes& port) { return port.listAxis.has_value(); }) &&
      std::ranges::find(op.def->attributes, AttributeKind::Equation, &AttributeDef::kind) ==
          op.def->attributes.end();
  static const Dim kOne = 1;
  extents_.resize(portCount() * rule.labels.size(), &kOne);
  for (int l = 0; l < labelCount(); ++l) {
    const Dim* common = nullptr;
    bool uniform = true;
    for (int port = 0; port < portCount(); ++port) {
      const int axis = axisOf(port, l);
      const Dim& own = axis < 0 ? kOne : Arrangement::portType(op, port).shape[axis];
      extents_[port * labelCount() + l] = &own;
      if (own == kOne) continue;
      uniform = uniform && (common == nullptr || *common == own);
      common = &own;
    }
    unit_[l] = common == nullptr;
    fluid_[l] = rankMayChange_ && uniform && label(l).place == Place::Anywhere &&
                label(l).role != Role::Touched && label(l).role != Role::Pinned;
  }
  for (const AttributeDef& def : op.def->attributes) {
    const Attribute* value = op.attributes.find(def.name);
    if (value == nullptr) continue;
    for (int64_t axis : singledOutAxes(def, *value))
      fluid_[axes(referencePort()).labels.value().at(axis)] = false;
  }
}

const PortAxes& LabelledOp::axes(int port) const {
  return port < op_.operandCount() ? rule_.operands[port]
                                   : rule_.results[port - op_.operandCount()];
}

int LabelledOp::axisOf(int port, int label) const {
  const auto& labels = axes(port).labels;
  if (!labels) return -1;
  const auto found = std::ranges::find(*labels, label);
  return found == labels->end() ? -1 : static_cast<int>(found - labels->begin());
}

std::optional<Pieces> LabelledOp::cut(int port, const Layout& layout) const {
  const Dims& shape = Arrangement::portType(op_, port).shape;
  const auto parts =
      layout.isRowMajor() ? Layout::rowMajor(product(shape)).cut(shape) : layout.cut(shape);
  if (!parts) return std::nullopt;
  Pieces pieces;
  pieces.reserve(parts->size() + rule_.labels.size());
  for (const AxisPart& part : *parts) {
    const int l = (*axes(port).labels)[part.axis];
    const bool outermost = part.stride * part.extent == shape[part.axis];
    if (outermost && part.stride != 1 && !fluid_[l]) {
      const bool linesUp = rankMayChange_ && label(l).role == Role::Touched &&
                           label(l).place == Place::Anywhere &&
                           exactDiv(label(l).grain, part.stride);
      if (!linesUp) return std::nullopt;
    }
    pieces.push_back({l, part.stride, outermost ? std::nullopt : std::optional(part.extent)});
  }
  return pieces;
}

NewAxes LabelledOp::group(const Pieces& pieces) const {
  NewAxes result;
  result.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    // What an op does along a touched axis only carries over to an axis that its outer piece leads.
    const bool joins = !result.empty() && result.back().back().label == piece.label &&
                       (fluid_[piece.label] || piece.extent);
    if (!joins) result.emplace_back();
    result.back().push_back(piece);
  }
  return result;
}

bool LabelledOp::canMerge(const NewAxis& outer, const NewAxis& inner) const {
  const int a = outer.back().label;
  const int b = inner.front().label;
  if (!fluid_[a] || !fluid_[b] || label(a).role != label(b).role) return false;
  for (int port = 0; port < portCount(); ++port) {
    if ((extent(port, a) == 1) != (extent(port, b) == 1)) return false;
    if (!axes(port).broadcasts && (axisOf(port, a) < 0) != (axisOf(port, b) < 0)) return false;
  }
  return true;
}

void LabelledOp::reduceRank(NewAxes& axes, int rank) const {
  for (auto i = std::ssize(axes); i-- > 0 && std::ssize(axes) > rank;) {
    const int l = axes[i].front().label;
    if (fluid_[l] && label(l).role == Role::Carried && isUnit(l)) axes.erase(axes.begin() + i);
  }
  for (auto i = std::ssize(axes); i-- > 1 && std::ssize(axes) > rank;) {
    if (!canMerge(axes[i - 1], axes[i])) continue;
    axes[i - 1].insert(axes[i - 1].end(), axes[i].begin(), axes[i].end());
    axes.erase(axes.begin() + i);
  }
}

bool LabelledOp::realizePort(int port, const NewAxes& axes, Arrangement& result) const {
  const Type& old = Arrangement::portType(op_, port);
  Type type{old.dtype};
  type.shape.reserve(axes.size());
  std::vector<AxisPart> parts;
  parts.reserve(axes.size());
  for (const NewAxis& axis : axes) {
    Dim total = 1;
    bool broadcast = false;
    for (const Piece& piece : axis) {
      const Dim& whole = extent(port, piece.label);
      broadcast = broadcast || (whole == 1 && !isUnit(piece.label));
      if (whole == 1) continue;
      const std::optional<Dim> own = piece.extent ? piece.extent : exactDiv(whole, piece.stride);
      if (!own) return false;
      parts.push_back({axisOf(port, piece.label), *own, piece.stride});
      total = total * *own;
    }
    // An axis is broadcast whole or not at all.
    if (broadcast && total != 1) return false;
    type.shape.push_back(total);
    if (old.axisNames.empty()) continue;
    const int named = axis.empty() || axis.front().label != axis.back().label
                          ? -1
                          : axisOf(port, axis.front().label);
    type.axisNames.push_back(named < 0 ? "" : old.axisNames[named]);
  }
  result.layouts[port] = Layout::ofParts(old.shape, parts);
  typeOfPort(result.op, port) = std::move(type);
  return true;
}

std::optional<Arrangement> LabelledOp::realize(const std::vector<const NewAxes*>& portAxes) const {
  Arrangement result = Arrangement::asIs(op_);
  for (int port = 0; port < portCount(); ++port) {
    if (!axes(port).labels) continue;
    const bool isLikePrevious =
        port > 0 && portAxes[port] == portAxes[port - 1] &&
        axes(port).labels == axes(port - 1).labels &&
        isSameType(Arrangement::portType(op_, port), Arrangement::portType(op_, port - 1));
    if (isLikePrevious) {
      result.layouts[port] = result.layouts[port - 1];
      typeOfPort(result.op, port) = typeOfPort(result.op, port - 1);
    } else if (!realizePort(port, *portAxes[port], result)) {
      return std::nullopt;
    }
  }
  const bool isProduct =
      std::ranges::find(rule_.labels, Role::Contracted, &Label::role) != rule_.labels.end();
  for (int i = 0; i < op_.operandCount(); ++i) {
    Operand& operand = result.op.operands[i];
    if ((axes(i).broadcasts || (isProduct && axes(i).labels)) &&
        op_.rank(i) < op_.results[0].rank()) {
      // An operand of lower rank stays as low as it can.
      Type& type = operand.type;
      while (type.rank() > op_.rank(i) && type.shape.front() == 1) {
        type.shape.erase(type.shape.begin());
        if (!type.axisNames.empty()) type.axisNames.erase(type.axisNames.begin());
      }
    }
    if (!result.layouts[i].isRowMajor()) operand.contents.reset();
    if (operand.data && axes(i).labels)
      operand.data = reordered(*operand.data, result.layouts[i], operand.type.shape);
    if (!axes(i).listAxis) continue;

    const Dim& length = op_.shape(i).at(*axes(i).listAxis);
    const NewAxes& referenceAxes = *portAxes[referencePort()];
    if (!length.isStatic() || referenceAxes.empty()) return std::nullopt;
    Ints order = listOrder(*this, referenceAxes, length.value());
    if (!isPermutation(order)) return std::nullopt;
    if (std::ranges::is_sorted(order)) continue;
    result.listOrders[i] = std::move(order);
    operand = {operand.type};
  }
  result.op.attributes = rewriteAxisAttributes(*this, portAxes);
  return result;
}

std::optional<Arrangement> LabelledOp::realizeInOneOrder(const NewAxes& newAxes,
                                                         int sharedLabel) const {
  // Most ports take all axes, and share that list.
  std::vector<const NewAxes*> portAxes(portCount(), &newAxes);
  std::forward_list<NewAxes> ownLists;
  for (int port = 0; port < portCount(); ++port) {
    const int owner = axes(port).broadcasts ? op_.operandCount() : port;
    const auto takes = [&](const NewAxis& axis) {
      return axis.front().label == sharedLabel || axisOf(owner, axis.front().label) >= 0;
    };
    if (std::ranges::all_of(newAxes, takes)) continue;
    std::ranges::copy_if(newAxes, std::back_inserter(ownLists.emplace_front()), takes);
    portAxes[port] = &ownLists.front();
  }
  return realize(portAxes);
}

}  // namespace reaxis
