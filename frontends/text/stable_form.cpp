#include "frontends/text/stable_form.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/op_traits.h"
#include "core/support/check.h"

namespace reaxis::text {
namespace {

/// False for an omitted operand, and for the stray ids of a broken graph.
bool isValueOf(const Graph& graph, ValueId id) { return indexOf(id) < graph.valueCount(); }

/// Constants only move down, so one that comes too late still shows.
class ConstantSinker {
 public:
  explicit ConstantSinker(const Graph& graph) : graph_(graph) {}

  std::vector<NodeId> order(const Region& region) {
    for (NodeId id : region.nodes) {
      if (isConstant(graph_[id])) {
        waiting_.insert(id);
      } else {
        placeConstantsOf(graph_[id]);
        order_.push_back(id);
      }
    }
    placeProducers(region.results);
    for (NodeId id : region.nodes) place(id);
    return std::move(order_);
  }

 private:
  void placeConstantsOf(const Node& reader) {
    placeProducers(reader.operands);
    for (RegionId inner : reader.regions) {
      for (NodeId id : graph_[inner].nodes) placeConstantsOf(graph_[id]);
      placeProducers(graph_[inner].results);
    }
  }

  void placeProducers(const ValueIds& values) {
    for (ValueId value : values) {
      if (isValueOf(graph_, value)) place(graph_[value].producer);
    }
  }

  void place(NodeId id) {
    if (waiting_.erase(id) > 0) order_.push_back(id);
  }

  const Graph& graph_;
  std::unordered_set<NodeId> waiting_;
  std::vector<NodeId> order_;
};

void sinkConstants(Graph& graph, Region& region) {
  region.nodes = ConstantSinker(graph).order(region);
  for (NodeId id : region.nodes) {
    for (RegionId inner : graph[id].regions) sinkConstants(graph, graph[inner]);
  }
}

/// Walks backwards, so the first reader of a value has the last word on its owner.
class ValueNamer {
 public:
  explicit ValueNamer(Graph& graph) : graph_(graph), owners_(graph.valueCount()) {}

  void nameAll() {
    const ValueIds& results = graph_.body().results;
    for (size_t i = std::min(results.size(), graph_.outputs.size()); i-- > 0;)
      setOwner({results[i]}, graph_.outputs[i].name);
    nameRegion(graph_.body(), "");
  }

 private:
  void nameRegion(const Region& region, const std::string& regionOwner) {
    for (auto id = region.nodes.rbegin(); id != region.nodes.rend(); ++id) {
      const Node& node = graph_[*id];
      const std::string owner = ownerOf(node);
      name(node.results, owner, node.def->name);
      for (auto inner = node.regions.rbegin(); inner != node.regions.rend(); ++inner) {
        setOwner(graph_[*inner].results, owner);
        nameRegion(graph_[*inner], owner);
      }
      setOwner(node.operands, owner);
    }
    name(region.arguments, regionOwner, "argument");
  }

  std::string ownerOf(const Node& node) const {
    std::string inherited;
    for (ValueId result : node.results) {
      if (!graph_[result].name.empty()) return graph_[result].name;
      if (inherited.empty()) inherited = owners_[indexOf(result)];
    }
    return inherited;
  }

  void setOwner(const ValueIds& values, const std::string& owner) {
    for (ValueId value : values) {
      if (isValueOf(graph_, value) && !owner.empty()) owners_[indexOf(value)] = owner;
    }
  }

  void name(const ValueIds& values, const std::string& owner, const std::string& role) {
    for (ValueId value : values) {
      std::string& name = graph_[value].name;
      if (name.empty()) name = owner.empty() ? role : fmt::format("{}/{}", owner, role);
    }
  }

  Graph& graph_;
  Strings owners_;
};

/// The symbols of the inputs stay, since flags name them.
class SymbolRenumberer {
 public:
  explicit SymbolRenumberer(Graph& graph) : graph_(graph) {
    for (ValueId input : graph.body().arguments) {
      for (const Dim& extent : graph[input].type.shape) {
        if (const std::string* symbol = extent.symbolName()) ofInputs_.insert(*symbol);
      }
    }
  }

  void renumber(const Region& region) {
    for (NodeId id : region.nodes) {
      Node& node = graph_[id];
      for (const auto& [name, value] : Attributes(node.attributes)) {
        if (const auto* dims = value.getIf<Dims>()) node.attributes.set(name, renumbered(*dims));
      }
      for (RegionId inner : node.regions) {
        define(graph_[inner].arguments);
        renumber(graph_[inner]);
      }
      define(node.results);
    }
  }

 private:
  void define(const ValueIds& values) {
    for (ValueId value : values) {
      Dims& shape = graph_[value].type.shape;
      for (const Dim& extent : shape) {
        const std::string* symbol = extent.isUnknown() ? nullptr : extent.symbolName();
        if (symbol == nullptr || !symbol->starts_with('?') || ofInputs_.contains(*symbol)) continue;
        if (!symbols_.contains(*symbol))
          symbols_.emplace(*symbol, Dim::symbol(nextName(), extent.upperBound()));
      }
      shape = renumbered(shape);
    }
  }

  std::string nextName() {
    std::string name;
    do {
      name = fmt::format("?{}", next_++);
    } while (ofInputs_.contains(name));
    return name;
  }

  Dims renumbered(Dims dims) const {
    for (Dim& dim : dims) {
      if (symbols_.empty() || dim.isUnknown()) continue;
      dim = dim.substitute([&](const std::string& symbol) {
        const auto found = symbols_.find(symbol);
        return found == symbols_.end() ? std::nullopt : std::optional(found->second);
      });
    }
    return dims;
  }

  Graph& graph_;
  std::unordered_set<std::string> ofInputs_;
  std::unordered_map<std::string, Dim> symbols_;
  int64_t next_ = 0;
};

}  // namespace

Graph stableForm(Graph graph) {
  sinkConstants(graph, graph.body());
  ValueNamer(graph).nameAll();
  SymbolRenumberer(graph).renumber(graph.body());
  return graph;
}

}  // namespace reaxis::text
