#include "core/ir/own_ops.h"

#include <algorithm>

#include "core/ir/node_types.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

template <class... Args>
void checkHook(bool holds, const Op& op, std::string_view hook, fmt::format_string<Args...> message,
               Args&&... args) {
  if (holds) return;
  throw InternalError(fmt::format("mend `{}` of the op {}: {}", hook, op.def->name,
                                  fmt::format(message, std::forward<Args>(args)...)));
}

void checkAttributeDef(const OpDef& def, const AttributeDef& attribute) {
  const bool isVariadic = !def.operands.empty() && def.operands.back().arity == Arity::Variadic;
  for (const int operand : attribute.operands) {
    check(operand >= 0 && (isVariadic || operand < std::ssize(def.operands)),
          "it describes operand {}, but the op declares {}", operand, def.operands.size());
  }
  for (const int result : attribute.results)
    check(result >= 0, "expected the position of a result, found {}", result);
  if (attribute.kind != AttributeKind::Layout) return;
  check(!attribute.operands.empty() && attribute.leadingAxes.size() == 2,
        "a layout needs an operand and two leading axes; make it with AttributeDef::layout");
}

void checkPortAxes(const Op& op, const AxisRule& rule, const PortAxes& axes, const Type& type,
                   const std::string& port) {
  if (axes.listAxis) {
    checkHook(*axes.listAxis >= 0 && *axes.listAxis < type.rank(), op, "axes",
              "{} is {}, and has no list axis {}", port, type, *axes.listAxis);
  }
  if (!axes.labels) return;
  checkHook(std::ssize(*axes.labels) == type.rank(), op, "axes",
            "expected a label for each axis of {}, which is {}, found {}", port, type,
            axes.labels->size());
  for (const int label : *axes.labels) {
    checkHook(label >= 0 && label < std::ssize(rule.labels), op, "axes",
              "{} has the label {}, but the rule has {} labels", port, label, rule.labels.size());
  }
}

}  // namespace

void checkDefinition(const OpDef& def) {
  check(!def.name.empty(), "expected a name for the op, found none");
  withContext([&] { return fmt::format("op '{}'", def.name); },
              [&] {
                for (const AttributeDef& attribute : def.attributes) {
                  withContext([&] { return fmt::format("attribute '{}'", attribute.name); },
                              [&] { checkAttributeDef(def, attribute); });
                }
                for (const OpForm& form : def.forms)
                  check(form.build != nullptr, "the form '{}' needs a `build` function", form.name);
                check(!def.groupsNodes || def.regions == 1,
                      "an op that groups nodes needs one region");
              });
}

void checkAxisRule(const Op& op, const AxisRule& rule) {
  for (const Label& label : rule.labels)
    checkHook(label.grain > 0, op, "axes", "expected a grain above 0, found {}", label.grain);
  const bool isProduct = std::ranges::count(rule.labels, Role::Contracted, &Label::role) > 0;
  const auto hasLabels = [](const PortAxes& port) { return port.labels.has_value(); };
  checkHook(!isProduct || std::ranges::count_if(rule.operands, hasLabels) >= 2, op, "axes",
            "only a matrix product of two operands has a Contracted axis");
  for (int i = 0; i < op.operandCount(); ++i)
    checkPortAxes(op, rule, rule.operands[i], op.type(i), fmt::format("operand {}", i));
  for (size_t i = 0; i < op.results.size(); ++i)
    checkPortAxes(op, rule, rule.results[i], op.results[i], fmt::format("result {}", i));
}

void checkEvaluated(const Op& op, const std::vector<Tensor>& results) {
  checkHook(results.size() >= op.results.size(), op, "evaluate", "expected {} results, found {}",
            op.results.size(), results.size());
  for (size_t i = 0; i < op.results.size(); ++i) {
    const Type& expected = op.results[i];
    const Type found = results[i].type();
    checkHook(fitsType(found, expected), op, "evaluate", "`infer` gives {}, found {}", expected,
              found);
  }
}

void checkTracked(const Op& op, const Dims& contents) {
  const int64_t count = product(op.results[0].shape).value();
  checkHook(std::ssize(contents) == count, op, "track", "expected {} elements, found {}", count,
            contents.size());
}

}  // namespace reaxis
