#include "frontends/onnx/definitions.h"

#include "core/ir/op_hooks.h"
#include "core/rewrite/walk.h"
#include "core/support/permutation.h"
#include "frontends/onnx/custom_ops.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/import_again.h"
#include "frontends/onnx/mapping.h"
#include "frontends/onnx/omitted_ports.h"
#include "frontends/onnx/onnx.h"
#include "reaxis/error.h"

namespace reaxis::onnx {
namespace {

/// An attribute of a graph: the caveats of the definitions that it has got.
constexpr const char* kCaveatsAttribute = "onnx.caveats";

void noteCaveat(Graph& graph, const NodeForm& node) {
  const auto found = mappings().caveats.find(qualifiedKind(node));
  Strings caveats = caveatsOfDefinitions(graph);
  if (found == mappings().caveats.end() || contains(caveats, found->second)) return;
  caveats.push_back(found->second);
  graph.attributes.set(kCaveatsAttribute, caveats);
}

bool hasDefinition(const NodeForm& node) {
  return mappings().definitions.contains(qualifiedKind(node)) && !node.hasUnknownParts &&
         node.overload.empty() && node.subgraphs.empty();
}

/// A value for each output, or None for one that the node omits. A node that the definition does
/// not suit may still be valid, so even an Error only leaves it as it is.
std::optional<ValueIds> buildDefinition(const Builder& builder, const NodeForm& node,
                                        const ValueIds& inputs, int opset) {
  if (opset > kNewestKnownOpset) return std::nullopt;
  const std::vector<bool> wanted = namedPortsOf(node).results;
  try {
    NodeImport in(builder, opset, node.kind, inputs, wanted, node.attributes);
    ValueIds results = mappings().definitions.at(qualifiedKind(node))(in);
    declineUnless(in.readAllAttributes());
    results.resize(wanted.size(), ValueId::None);
    for (size_t i = 0; i < wanted.size(); ++i) {
      declineUnless(!wanted[i] || results[i] != ValueId::None);
      if (!wanted[i]) results[i] = ValueId::None;
    }
    return results;
  } catch (const Declined&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The node as ONNX has it, which for a custom op is made aside.
const Node& asOpaque(Graph& graph, const Node& node) {
  if (isOpaque(*node.def)) return node;
  Builder aside(graph, graph.addRegion());
  return graph[graph[lowerCustom(aside, node).at(0)].producer];
}

Replacement expandDefinition(Builder& builder, const Node& node,
                             const std::vector<Function>& functions) {
  if (!isOpaque(*node.def) && !node.is("custom")) return std::nullopt;
  Graph& graph = builder.graph();
  const Node& opaque = asOpaque(graph, node);
  const Origin& origin = opaque.origin;
  const auto isCalled = [&](const Function& each) {
    return each.domain == origin.domain && each.name == origin.kind;
  };
  if (!hasDefinition({.domain = origin.domain, .kind = origin.kind}) || !node.regions.empty() ||
      std::ranges::any_of(functions, isCalled)) {
    return std::nullopt;
  }
  const NodeForm form = formOfOpaque(opaque);
  const size_t firstNew = graph[builder.region()].nodes.size();
  Replacement results = hasDefinition(form)
                            ? buildDefinition(builder, form, opaque.operands, onnxOpsetOf(graph))
                            : std::nullopt;
  if (!results) {
    graph[builder.region()].nodes.resize(firstNew);
    return std::nullopt;
  }
  noteCaveat(graph, form);
  // A custom op has no results for omitted outputs, and nothing reads those of an opaque op.
  if (node.is("custom")) std::erase(*results, ValueId::None);
  for (size_t i = 0; i < results->size(); ++i) {
    if ((*results)[i] == ValueId::None) (*results)[i] = node.results[i];
  }
  return results;
}

}  // namespace

std::optional<std::vector<Type>> definedTypes(Graph& graph, const NodeForm& node,
                                              const ValueIds& inputs, int opset) {
  if (!hasDefinition(node)) return std::nullopt;
  const std::optional<ValueIds> results =
      buildDefinition(Builder(graph, graph.addRegion()), node, inputs, opset);
  if (!results) return std::nullopt;
  // The symbols that the definition adds are not part of the graph.
  Strings known;
  for (ValueId input : inputs) {
    if (input == ValueId::None) continue;
    for (const Dim& extent : graph[input].type.shape)
      extent.forEachSymbol([&](const std::string& symbol) { known.push_back(symbol); });
  }
  std::vector<Type> types;
  for (ValueId result : *results) {
    for (Dim& extent :
         types.emplace_back(result == ValueId::None ? Type::unranked() : graph[result].type)
             .shape) {
      extent = extent.substitute([&](const std::string& symbol) {
        return contains(known, symbol) ? std::nullopt : std::optional(Dim::unknown());
      });
    }
  }
  return types;
}

Strings caveatsOfDefinitions(const Graph& graph) {
  const Attribute* attribute = graph.attributes.find(kCaveatsAttribute);
  const Strings* caveats = attribute != nullptr ? attribute->getIf<Strings>() : nullptr;
  return caveats != nullptr ? *caveats : Strings{};
}

Pass expandDefinitions() {
  return {"expand-definitions", [](Graph& graph) {
            bool hasCandidate = false;
            graph.forEachNode([&](NodeId id) {
              hasCandidate |= isOpaque(*graph[id].def) || graph[id].is("custom");
            });
            if (!hasCandidate) return false;
            const std::vector<Function> functions = loadEnvelope(graph).value_or(Model{}).functions;
            return rewriteNodes(graph, [&](Builder& builder, const Node& node) {
              return expandDefinition(builder, node, functions);
            });
          }};
}

}  // namespace reaxis::onnx
