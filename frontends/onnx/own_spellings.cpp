#include "frontends/onnx/own_spellings.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "frontends/onnx/model.h"

namespace reaxis {
namespace onnx {
namespace {

struct OwnSpelling {
  const OpDef* def;
  OnnxSpelling given;
  Spelling spelling;
};

struct OwnSpellings {
  std::mutex mutex;
  std::deque<OwnSpelling> all;
};

OwnSpellings& ownSpellings() {
  static OwnSpellings instance;
  return instance;
}

template <class Test>
const OwnSpelling* findOwnSpelling(Test test) {
  const std::lock_guard lock(ownSpellings().mutex);
  const auto found = std::ranges::find_if(ownSpellings().all, test);
  return found == ownSpellings().all.end() ? nullptr : &*found;
}

OnnxNode withEveryAttribute(Builder& /*builder*/, const Op& op, const ValueIds& operands) {
  OnnxNode node = {operands, op.attributes};
  for (const AttributeDef& attribute : op.def->attributes) {
    if (!attribute.fallback || node.attributes.has(attribute.name)) continue;
    if (!isPerAxis(attribute.kind)) {
      node.attributes.set(attribute.name, *attribute.fallback);
    } else if (attribute.kind == AttributeKind::PerAxisFloat) {
      node.attributes.set(attribute.name, op.floats(attribute.name));
    } else {
      node.attributes.set(attribute.name, op.dims(attribute.name));
    }
  }
  return node;
}

Attributes withElementTypes(const OpDef& def, Attributes attributes) {
  for (const AttributeDef& attribute : def.attributes) {
    const Attribute* code = attributes.find(attribute.name);
    if (attribute.kind == AttributeKind::DType && code != nullptr)
      attributes.set(attribute.name, dtypeOfCode(code->get<int64_t>()));
  }
  return attributes;
}

ValueIds writeOwn(const OnnxSpelling& given, NodeExport& out) {
  const Graph& graph = out.builder().graph();
  const std::vector<NodeId>& nodes = graph[out.builder().region()].nodes;
  const size_t firstNew = nodes.size();
  OnnxNode node = given.write(out.builder(), out.op(), out.operands());
  for (size_t i = firstNew; i < nodes.size(); ++i) {
    check(isViewOrConstant(graph[nodes[i]]),
          "`write` may add only constants, reshapes and transposes, found {}; use a rewrite",
          graph[nodes[i]].def->name);
  }
  return out.emit(given.domain + ':' + given.type, std::move(node.inputs),
                  std::move(node.attributes));
}

}  // namespace

const Spelling* ownSpellingOf(const OpDef& def) {
  const OwnSpelling* own = findOwnSpelling([&](const OwnSpelling& s) { return s.def == &def; });
  return own != nullptr ? &own->spelling : nullptr;
}

const OnnxSpelling* ownSpellingOf(const std::string& domain, const std::string& type) {
  const OwnSpelling* own = findOwnSpelling(
      [&](const OwnSpelling& s) { return s.given.domain == domain && s.given.type == type; });
  return own != nullptr ? &own->given : nullptr;
}

std::optional<int64_t> versionOfOwnDomain(const std::string& domain) {
  const OwnSpelling* own =
      findOwnSpelling([&](const OwnSpelling& s) { return s.given.domain == domain; });
  return own != nullptr ? std::optional<int64_t>(own->given.version) : std::nullopt;
}

}  // namespace onnx

void registerOnnxSpelling(OnnxSpelling spelling) {
  const OpDef& def = opNamed(spelling.op);
  check(!isBuiltIn(def) && !isOpaque(def) && def.regions == 0,
        "expected an op of your own, with `infer` and without regions, found '{}'", def.name);
  check(!spelling.type.empty() && spelling.version > 0,
        "expected the ONNX operator's type and a version above 0 for the op '{}'", def.name);
  check(onnx::ownSpellingOf(def) == nullptr &&
            onnx::ownSpellingOf(spelling.domain, spelling.type) == nullptr,
        "the op '{}' or the operator '{}' has a spelling already", def.name, spelling.type);
  if (!spelling.write) spelling.write = onnx::withEveryAttribute;
  if (!spelling.read) {
    spelling.read = [&def](Builder& builder, const OnnxNode& node) {
      return builder.insert({&def, node.inputs, onnx::withElementTypes(def, node.attributes)});
    };
  }
  const auto write = [spelling](onnx::NodeExport& out) { return onnx::writeOwn(spelling, out); };
  const std::lock_guard lock(onnx::ownSpellings().mutex);
  onnx::ownSpellings().all.push_back({&def, spelling, {write}});
}

}  // namespace reaxis
