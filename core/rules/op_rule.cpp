#include "core/rules/op_rule.h"

#include <algorithm>

#include "core/rules/rule_words.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

std::string portText(const OpRule& rule, const OpRule::Port& port) {
  using Form = OpRule::Form;
  if (port.form == Form::Omitted) return "_";
  std::vector<std::string_view> names;
  for (const size_t axis : port.axes) names.emplace_back(rule.axes[axis].name);
  std::string text = fmt::format("({})", fmt::join(names, ", "));
  if (port.form == Form::Broadcast) text = "broadcast";
  if (port.form == Form::Fixed) text = "fixed";
  if (port.dtype) text.insert(0, toString(*port.dtype));
  if (port.optional) text += '?';
  return port.like == 0 ? text : fmt::format("{} like {}", text, port.like + 1);
}

std::string portListText(const OpRule& rule, const std::vector<OpRule::Port>& ports) {
  std::vector<std::string> texts;
  for (const OpRule::Port& port : ports) texts.push_back(portText(rule, port));
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string noteText(const OpRule::Axis& axis) {
  std::string text = fmt::format("{}: {}", axis.name, wordFor(axis.role));
  if (axis.place != Place::Anywhere) text += fmt::format(" {}", wordFor(axis.place));
  if (!axis.attribute.empty()) text += " at " + axis.attribute;
  if (axis.fallback) text += fmt::format(" default {}", *axis.fallback);
  return axis.same ? text + " same" : text;
}

void keepPorts(std::vector<OpRule::Port>& ports, const std::vector<bool>& has,
               std::string_view noun) {
  for (size_t i = 0; i < std::max(ports.size(), has.size()); ++i) {
    const bool isAllowed = i < ports.size() && ports[i].form != OpRule::Form::Omitted;
    if (i < has.size() && has[i]) {
      check(isAllowed, "expected no {} {}, found one", noun, i + 1);
      ports[i].optional = false;
    } else if (isAllowed) {
      check(ports[i].optional, "expected {} {}, found none", noun, i + 1);
      ports[i] = {OpRule::Form::Omitted};
    }
  }
  while (ports.back().form == OpRule::Form::Omitted) ports.pop_back();
}

}  // namespace

const OpRule::Axis* OpRule::namedAxis() const {
  const auto found = std::ranges::find_if(axes, [](const Axis& a) { return !a.attribute.empty(); });
  return found == axes.end() ? nullptr : &*found;
}

std::string toString(const OpRule& rule) {
  std::vector<std::string> notes;
  for (const OpRule::Axis& axis : rule.axes) {
    if (!axis.isFree()) notes.push_back(noteText(axis));
  }
  return fmt::format("{} -> {}{}{}", portListText(rule, rule.operands),
                     portListText(rule, rule.results), notes.empty() ? "" : " where ",
                     fmt::join(notes, ", "));
}

OpRule forPorts(OpRule rule, const std::vector<bool>& hasOperand,
                const std::vector<bool>& hasResult) {
  keepPorts(rule.operands, hasOperand, "operand");
  keepPorts(rule.results, hasResult, "result");
  return rule;
}

}  // namespace reaxis
