// reaxis ops: the op set.
#include "core/support/check.h"
#include "frontends/cli/commands.h"
#include "frontends/common/op_rules.h"
#include "frontends/common/option_error.h"
#include "frontends/report/op_manual.h"

namespace reaxis::cli {
namespace {

void printOp(const OpDef& def) {
  const OpEntry entry = describeOp(def);
  fmt::print("{}\n    {}\n", entry.signature, def.summary);
  if (!entry.example.empty()) fmt::print("    example: {}{}\n", def.name, entry.example);
  fmt::print("    axis rule: {}\n", entry.rule.value_or("depends on the operands"));
}

void printCustomOp(const std::string& name, const OpRules::Alternatives& alternatives) {
  const std::string& place = alternatives.front().place;
  fmt::print("{}\n    A custom op with {}.\n", name,
             place.empty() ? "built-in rules" : "rules from " + place);
  for (const OpRules::Alternative& alternative : alternatives)
    fmt::print("    axis rule: {}\n", alternative.rule ? toString(*alternative.rule) : "opaque");
}

}  // namespace

void opsCommand(const OpsFlags& flags) {
  const OpRules rules(flags.opRules);
  Strings names = flags.names;
  if (names.empty()) {
    for (const OpDef* def : registeredOps()) names.push_back(def->name);
    for (const auto& [name, alternatives] : rules.table()) names.push_back(name);
  }
  for (const std::string& name : names) {
    if (!rules.table().contains(name)) blameOption({"OP"}, [&] { opNamed(name); });
  }
  for (const std::string& name : names) {
    if (const OpDef* def = findOp(name)) {
      printOp(*def);
    } else {
      printCustomOp(name, rules.table().at(name));
    }
  }
}

}  // namespace reaxis::cli
