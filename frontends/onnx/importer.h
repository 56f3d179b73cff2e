// Builds a Graph from a Model. importer.cpp has graphs and plain nodes, import_control_flow.cpp has
// If, Loop and Scan, and import_calls.cpp has functions.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "frontends/common/op_rules.h"
#include "frontends/onnx/layout_function.h"
#include "frontends/onnx/mapping.h"
#include "frontends/onnx/model.h"
#include "passes/interface/loose_inputs.h"
#include "reaxis/onnx_spelling.h"

namespace reaxis::onnx {

class ModelImporter {
 public:
  /// `trustValueInfo` lets opaque results take their rank and element type from the file.
  ModelImporter(const Model& model, Graph& graph, OpRules& rules, bool trustValueInfo);

  void run(bool freezeInitializers, const InputShapes& inputShapes);
  /// Whether any type came from value_info, which may be stale.
  bool usedValueInfo() const { return usedValueInfo_; }
  /// See import_again.h.
  std::optional<ValueIds> importAgain(Builder& builder, const Node& opaque, bool lackedRank);

 private:
  /// The names of one graph or function body.
  struct Scope {
    Builder builder;
    const Scope* parent = nullptr;
    int depth = 0;
    /// Null in a function.
    const GraphForm* source = nullptr;
    std::unordered_map<std::string_view, ValueId> values;
    /// These two are filled when they are first needed.
    std::unordered_map<std::string_view, const Type*> declared;
    std::unordered_set<std::string_view> read;

    void define(const std::string& name, ValueId value);
    ValueId find(const std::string& name) const;
    /// Without a rank or an element type if the file declares none.
    Type declaredType(const std::string& name);
    bool isRead(const std::string& name);
  };

  /// A node with its inputs looked up.
  struct Site {
    const NodeForm& node;
    ValueIds inputs;
    Scope& scope;
  };

  void importInputs(Scope& scope, bool initializersAreConstant, const InputShapes& inputShapes);
  void importInitializer(const Initializer& initializer, Scope& scope);
  void importNodes(const std::vector<NodeForm>& nodes, Scope& scope);
  /// Adds a subgraph's nodes to the builder's region, and returns its outputs.
  ValueIds importBody(const GraphForm& form, Builder builder, const ValueIds& arguments,
                      const Scope& outer);
  RegionId importRegion(const Subgraph& subgraph, const std::vector<Type>& arguments,
                        const Scope& outer);

  void importNode(const NodeForm& node, Scope& scope);
  /// These throw Declined for a node that has to stay opaque.
  ValueIds importUnderstood(const Site& site);
  ValueIds applyMapping(const Importer& importer, const Site& site, const std::string& kind);
  std::optional<ValueIds> importOwn(const OnnxSpelling& spelling, const Site& site);
  const Importer& mappingFor(const std::string& kind) const;
  /// As a custom op where a rule allows that.
  ValueIds importOpaque(const Site& site);
  std::vector<Type> opaqueTypes(const Site& site, const std::vector<Type>& declared);
  void giveOrigin(const NodeForm& node, const Builder& builder, size_t firstNewNode);

  ValueIds importControlFlow(const Site& site);
  ValueIds importIf(const Site& site);
  ValueIds importLoop(const Site& site);
  /// See import_unrolled.cpp. It declines for a loop that has to stay one.
  ValueIds importUnrolled(const Site& site, const GraphForm& body);
  /// See import_filled_lists.cpp. It declines for a loop that fills no such list.
  ValueIds importFillingLoop(const Site& site, const GraphForm& body);
  ValueIds importScan(const Site& site);
  RegionId importIteration(const Site& site, std::vector<Type> arguments, size_t firstCarried,
                           size_t firstYield, size_t carried);

  const Function* calledFunction(const NodeForm& node) const;
  /// The number of nodes in the body with all its calls expanded, or more than may be imported.
  int64_t expandedSize(const Function& function, int depth);
  ValueIds importCall(const Site& site, const Function& function);
  ValueIds importAsRegion(const Site& site, const Function& function);
  ValueIds importLaidOut(Site site, const LayoutFunction& form);

  const Model& model_;
  Graph& graph_;
  OpRules& rules_;
  bool trustValueInfo_;
  bool usedValueInfo_ = false;
  int opset_ = 0;
  /// Loop bodies and functions are imported several times, but not without end.
  int64_t nodesLeft_;
  /// By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, const Function*> functions_;
  std::map<const Function*, std::optional<LayoutFunction>> layoutFunctions_;
  std::map<const Function*, int64_t> expandedSizes_;
  /// The version of each domain, from the model or else from a function that was imported.
  OpsetImports opsets_;
  /// See kAliasesAttribute. An Identity leaves one.
  Strings aliases_;
};

}  // namespace reaxis::onnx
