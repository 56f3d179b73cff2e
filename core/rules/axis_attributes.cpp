// The one place where attributes that speak of axes follow a change of layout.
#include <algorithm>

#include "core/rules/axis_order.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

class AttributeRewriter {
 public:
  AttributeRewriter(const LabelledOp& op, const std::vector<const NewAxes*>& portAxes)
      : op_(op), portAxes_(portAxes), axes_(*portAxes[op.referencePort()]) {}

  Attribute rewritten(const AttributeDef& def, const Attribute& value) const {
    switch (def.kind) {
      case AttributeKind::Axis:
        return newAxis(value.get<int64_t>());
      case AttributeKind::AxisList:
        return axisList(value.get<Dims>());
      case AttributeKind::AxisSet:
        return axisSet(value.get<Dims>());
      case AttributeKind::PerAxis:
        return perAxis(value.get<Dims>(), Dim(def.fallback->get<int64_t>()));
      case AttributeKind::PerAxisFloat:
        return perAxis(value.get<Floats>(), def.fallback->get<double>());
      case AttributeKind::PerAxisIndex:
        return perAxisIndex(value.get<Dims>(), def.fallback->get<int64_t>());
      case AttributeKind::Lengths:
        return lengths(value.get<Dims>());
      case AttributeKind::Equation:
        return equation(value.get<std::string>());
      case AttributeKind::ResultAxes:
        return resultAxes();
      default:
        return value;
    }
  }

 private:
  int oldAxis(const Piece& piece) const { return op_.axisOf(op_.referencePort(), piece.label); }

  /// The axis that the outermost piece of an old one leads.
  int64_t newAxis(int64_t old) const {
    const auto found = std::ranges::find_if(axes_, [&](const NewAxis& axis) {
      return !axis.front().extent && oldAxis(axis.front()) == old;
    });
    ensure(found != axes_.end(), "an axis that an attribute names stays in one piece");
    return found - axes_.begin();
  }

  /// An index count along an old axis, for the new axis that stands for it.
  Dim scaled(const Dim& count, const NewAxis& axis) const {
    Dim splitOff = axis.front().stride;
    for (size_t i = 1; i < axis.size(); ++i) splitOff = floorDiv(splitOff, axis[i].extent.value());
    const std::optional<Dim> quotient = exactDiv(count, splitOff);
    ensure(quotient.has_value(), "the grain of an axis divides the op's index counts");
    return *quotient;
  }

  Ints axisList(const Dims& old) const {
    Ints axes;
    for (const Dim& axis : old) axes.push_back(newAxis(axis.value()));
    return axes;
  }

  Ints axisSet(const Dims& old) const {
    Ints axes;
    for (int64_t i = 0; i < std::ssize(axes_); ++i) {
      if (std::ranges::count(old, oldAxis(axes_[i].front())) > 0) axes.push_back(i);
    }
    return axes;
  }

  /// The operand's new axes are some of the result's, in the same order.
  Ints resultAxes() const {
    const NewAxes& ofResult = *portAxes_[op_.op().operandCount()];
    Ints axes;
    auto next = ofResult.begin();
    for (const NewAxis& axis : *portAxes_[0]) {
      next = std::find_if(next, ofResult.end(), [&](const NewAxis& other) {
        return other.front().label == axis.front().label;
      });
      ensure(next != ofResult.end(), "each axis of the operand is one of the result");
      axes.push_back(next++ - ofResult.begin());
    }
    return axes;
  }

  template <class T>
  std::vector<T> perAxis(const std::vector<T>& old, const T& neutral) const {
    std::vector<T> entries;
    for (const NewAxis& axis : axes_)
      entries.push_back(axis.front().extent ? neutral : old.at(oldAxis(axis.front())));
    return entries;
  }

  Dims perAxisIndex(const Dims& old, const Dim& neutral) const {
    Dims entries = perAxis(old, neutral);
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i] != neutral) entries[i] = scaled(entries[i], axes_[i]);
    }
    return entries;
  }

  Dims lengths(Dims counts) const {
    const auto def =
        std::ranges::find(op_.op().def->attributes, AttributeKind::Axis, &AttributeDef::kind);
    const NewAxis& axis = axes_[newAxis(op_.op().integer(def->name))];
    for (Dim& count : counts) count = scaled(count, axis);
    return counts;
  }

  std::string equation(std::string text) const {
    size_t start = 0;
    for (int port = 0; port < op_.portCount(); ++port) {
      const size_t end = std::min(text.find_first_of(",-", start), text.size());
      const std::string letters = text.substr(start, end - start);
      for (const NewAxis& axis : *portAxes_[port])
        text[start++] = letters.at(op_.axisOf(port, axis.front().label));
      start = end + (end < text.size() && text[end] == '-' ? 2 : 1);
    }
    return text;
  }

  const LabelledOp& op_;
  const std::vector<const NewAxes*>& portAxes_;
  const NewAxes& axes_;
};

}  // namespace

Attributes rewriteAxisAttributes(const LabelledOp& op,
                                 const std::vector<const NewAxes*>& portAxes) {
  const AttributeRewriter rewriter(op, portAxes);
  Attributes attributes = op.op().attributes;
  for (const auto& [name, value] : op.op().attributes) {
    const AttributeDef& def = *op.op().def->findAttribute(name);
    if (def.kind >= AttributeKind::Axis) attributes.set(name, rewriter.rewritten(def, value));
  }
  return attributes;
}

}  // namespace reaxis
