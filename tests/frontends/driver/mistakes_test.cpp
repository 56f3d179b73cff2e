// Mistakes that a program can make through the public headers. Each must throw an error that says
// what to do, and `make sanitize` shows that none does harm before that.
#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>

#include "reaxis/decisions.h"
#include "reaxis/equivalence.h"
#include "reaxis/error.h"
#include "reaxis/form.h"
#include "reaxis/io.h"
#include "reaxis/onnx_spelling.h"
#include "reaxis/rewrite.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

/// A small graph, and ids that do not belong to it.
struct Scene {
  Graph graph = parseText(R"(graph(%x: f32[1, 2, 4, 4]) {
    %pooled = max_pool(%x) {window = [2, 2]}
    %unread = neg(%pooled)
    %y = relu(%pooled)
    return %y
  })");
  Builder builder{graph};
  ValueId x = graph.body().arguments[0];
  NodeId last = graph.body().nodes.back();
  ValueId foreignValue{99};
  NodeId foreignNode{99};
  RegionId foreignRegion{99};

  /// Makes the output read a value whose node a pass has removed.
  void useStaleId() {
    const ValueId unread = graph[graph.body().nodes[1]].results[0];
    eliminateDeadCode().run(graph);
    graph[last].operands[0] = unread;
  }

  void rewriteRelu(const std::function<Replacement(const Match&)>& apply) {
    applyRewrites(graph, {{"mine", {"relu"}, apply}});
  }

  /// Appends a node of a sound op, after `spoil` has changed its definition.
  const OpDef& useOp(const std::function<void(OpDef&)>& spoil) {
    static int count = 0;
    OpDef def = {.name = "spoilt" + std::to_string(count++),
                 .operands = {{"x"}},
                 .infer = [](const Op& op) { return std::vector{op.type(0)}; },
                 .axes = [](const Op& op) { return AxisRule::carried(op.rank(0)); },
                 .evaluate = [](const Op& op) { return std::vector{op.data(0)}; }};
    spoil(def);
    const OpDef& registered = registerOp(std::move(def));
    builder.output("z", builder.add(registered.name, {graph.body().results[0]}));
    return registered;
  }

  void convertWithRule(const std::function<void(AxisRule&)>& spoil) {
    useOp([&](OpDef& def) {
      def.axes = [spoil](const Op& op) {
        AxisRule rule = AxisRule::carried(op.rank(0));
        spoil(rule);
        return rule;
      };
    });
    convertLayout().run(graph);
  }

  void run() const { evaluate(graph, seededInputs(graph, 0)); }

  void saveAs(const std::string& extension) const {
    save(graph, std::filesystem::path(testing::TempDir()) / ("mistake." + extension));
  }
};

struct OddTarget : Target {
  int transposeRank = 8;
  double perByte = 1;
  double time = 0;

  int maxTransposeRank() const override { return transposeRank; }
  double timePerByte() const override { return perByte; }
  std::optional<Price> price(const Proposal& /*proposal*/) const override { return Price{time}; }
  bool pricesWork() const override { return true; }
};

void convertFor(Scene& scene, const std::function<void(OddTarget&)>& spoil) {
  const auto target = std::make_shared<OddTarget>();
  spoil(*target);
  convertLayout({.target = target}).run(scene.graph);
}

void convertWithForm(Scene& scene, const decltype(OpForm::build)& build) {
  scene.useOp([&](OpDef& def) { def.forms = {{"mine", "", build}}; });
  convertFor(scene, [](OddTarget& /*target*/) {});
}

struct Mistake {
  const char* name;
  /// A part of the message.
  const char* advice;
  void (*make)(Scene&);
};

std::ostream& operator<<(std::ostream& out, const Mistake& mistake) { return out << mistake.name; }

std::vector<Mistake> mistakesWithIds() {
  return {
      {"ForeignValue", "use an id only with the graph", [](Scene& s) { s.graph[s.foreignValue]; }},
      {"ForeignNode", "no node 99", [](Scene& s) { s.graph[s.foreignNode]; }},
      {"ForeignRegion", "no region 99",
       [](Scene& s) { Builder(s.graph, s.foreignRegion).input("i", {DType::F32}); }},
      {"ForeignOperand", "no value 99", [](Scene& s) { s.builder.add("relu", {s.foreignValue}); }},
      {"ForeignOutput", "output `o`", [](Scene& s) { s.builder.output("o", s.foreignValue); }},
      {"ForeignConstant", "no value 99", [](Scene& s) { s.graph.constant(s.foreignValue); }},
      {"ForeignNodeInRegion", "no node 99",
       [](Scene& s) {
         s.graph.body().nodes.push_back(s.foreignNode);
         verify(s.graph);
       }},
      {"ProducerOfInput", "test for None", [](Scene& s) { s.graph[s.graph[s.x].producer]; }},
      {"TypeOfNone", "test for None", [](Scene& s) { s.builder.type(ValueId::None); }},
      {"NoneAsOutput", "test for None", [](Scene& s) { s.builder.output("o", ValueId::None); }},
      {"MovedGraph", "moved from",
       [](Scene& s) {
         const Graph other = std::move(s.graph);
         s.builder.add("dims", {}, {{"values", Ints{1}}});
       }},
      {"StaleIdInOnnx", "`unread` is stale", [](Scene& s) { s.useStaleId(), s.saveAs("onnx"); }},
      {"StaleIdInTflite", "is stale", [](Scene& s) { s.useStaleId(), s.saveAs("tflite"); }},
      {"StaleIdInText", "is stale", [](Scene& s) { s.useStaleId(), s.saveAs("rx"); }},
      {"StaleIdInRun", "is stale", [](Scene& s) { s.useStaleId(), s.run(); }},
      {"StaleIdInLayouts", "is stale",
       [](Scene& s) { s.useStaleId(), convertLayout().run(s.graph); }},
      {"StaleIdInNarrow", "is stale", [](Scene& s) { s.useStaleId(), narrow().run(s.graph); }},
      {"StaleIdInSimplify", "is stale", [](Scene& s) { s.useStaleId(), simplify().run(s.graph); }},
      {"StaleIdInFolding", "is stale",
       [](Scene& s) { s.useStaleId(), foldConstants().run(s.graph); }},
      {"StaleIdInShapes", "is stale", [](Scene& s) { s.useStaleId(), inferShapes().run(s.graph); }},
      {"StaleIdInMeasure", "is stale", [](Scene& s) { s.useStaleId(), measureMovement(s.graph); }},
      {"StaleConstant", "copy its Tensor before",
       [](Scene& s) {
         const ValueId weights = s.builder.constant(Tensor::zeros(DType::F32, {1000}));
         eliminateDeadCode().run(s.graph);
         s.graph.constant(weights)->bytes();
       }},
      {"DecisionsOfAnotherGraph", "a copy of it",
       [](Scene& s) { findDecisions(s.graph, Graph()); }},
  };
}

std::vector<Mistake> mistakesWithGraphs() {
  return {
      {"NullDefinitionInserted", "opNamed()",
       [](Scene& s) {
         s.builder.insert({nullptr, {s.x}});
       }},
      {"NullDefinitionAdded", "opNamed()", [](Scene& s) { s.graph.addNode({}); }},
      {"NullDefinitionVerified", "opNamed()",
       [](Scene& s) { s.graph[s.last].def = findOp("rleu"), verify(s.graph); }},
      {"NullDefinitionDumped", "opNamed()",
       [](Scene& s) { s.graph[s.last].def = nullptr, dump(s.graph); }},
      {"NullDefinitionOfOp", "opNamed()", [](Scene& /*s*/) { Op().integer("axis"); }},
      {"UnknownOp", "unknown op 'rleu'", [](Scene& s) { s.builder.add("rleu", {s.x}); }},
      {"OpaqueWithoutTypes", "Builder::insert", [](Scene& s) { s.builder.add("opaque", {s.x}); }},
      {"MissingOperand", "missing operand", [](Scene& s) { s.builder.add("sub", {s.x}); }},
      {"MisspeltAttribute", "unknown attribute 'prem'",
       [](Scene& s) {
         s.builder.add("transpose", {s.x}, {{"prem", Ints{0}}});
       }},
      {"ShortPermutation", "permutation of 4",
       [](Scene& s) {
         s.builder.transpose(s.x, {1, 0});
       }},
      {"ReshapeToOtherSize", "reshape", [](Scene& s) { s.builder.reshape(s.x, {5}); }},
      {"TooFewAxisNames", "one for each of 2 axes",
       [](Scene& s) {
         s.builder.input("i", {DType::F32, {2, 3}, {"rows"}});
       }},
      {"NegativeExtent", "extents of 0 or more",
       [](Scene& s) {
         s.builder.input("i", {DType::F32, {-1}}), verify(s.graph);
       }},
      {"PortWithoutValue", "with the Builder",
       [](Scene& s) { s.graph.inputs.push_back({"i"}), s.run(); }},
      {"AddingWhileVisiting", "collect their ids first",
       [](Scene& s) { s.graph.forEachNode([&](NodeId /*id*/) { s.builder.add("neg", {s.x}); }); }},
      {"RemovingWhileVisiting", "collect their ids first",
       [](Scene& s) {
         s.graph.forEachNode([&](NodeId id) { std::erase(s.graph.body().nodes, id); });
       }},
      {"NoVisitor", "expected a function", [](Scene& s) { s.graph.forEachNode(nullptr); }},
      {"RegionInItself", "holds itself",
       [](Scene& s) {
         s.graph[s.last].regions = {RegionId::Body};
         s.graph.forEachNode([](NodeId /*id*/) {});
       }},
      {"NodesOutOfOrder", "before its definition",
       [](Scene& s) { std::ranges::reverse(s.graph.body().nodes), s.run(); }},
      {"NodeListedTwice", "defined twice",
       [](Scene& s) { s.graph.body().nodes.push_back(s.last), s.saveAs("onnx"); }},
      {"OperandOfOtherType", "expected the result type",
       [](Scene& s) { s.graph[s.last].operands[0] = s.x, s.saveAs("onnx"); }},
      {"NoInputData", "no data for input `x`", [](Scene& s) { evaluate(s.graph, {}); }},
      {"InputOfOtherShape", "expected f32[1, 2, 4, 4]",
       [](Scene& s) {
         evaluate(s.graph, {{"x", Tensor::zeros(DType::F32, {3})}});
       }},
      {"TooFewElements", "expected 4 elements",
       [](Scene& /*s*/) { Tensor::of(DType::F32, {4}, Floats{1}); }},
      {"TooFewBytes", "expected 16 bytes",
       [](Scene& /*s*/) { Tensor::borrow(DType::F32, {4}, {}, nullptr); }},
      {"NoFill", "fills the tensor",
       [](Scene& /*s*/) { Tensor::deferred(DType::F32, {4}, nullptr); }},
      {"ValueOfSymbol", "found n", [](Scene& /*s*/) { Dim::symbol("n").value(); }},
      {"DivisionByZero", "zero", [](Scene& /*s*/) { floorDiv(Dim::symbol("n"), 0); }},
      {"AttributeOfOtherType", "expected a", [](Scene& /*s*/) { Attribute(1).get<Floats>(); }},
  };
}

std::vector<Mistake> mistakesWithOps() {
  using Kind = AttributeKind;
  return {
      {"NamelessOp", "a name for the op", [](Scene& /*s*/) { registerOp({}); }},
      {"TakenName", "already registered", [](Scene& /*s*/) { registerOp({.name = "relu"}); }},
      {"NoChoices", "at least one choice", [](Scene& /*s*/) { AttributeDef::choice("mode", {}); }},
      {"BareLayoutAttribute", "AttributeDef::layout",
       [](Scene& s) { s.useOp([](OpDef& def) {
                        def.attributes = {{"layout", Kind::Layout}};
                      }); }},
      {"LayoutOfMissingOperand", "describes operand 1",
       [](Scene& s) {
         s.useOp([](OpDef& def) { def.attributes = {AttributeDef::layout("layout", "NC", {1})}; });
       }},
      {"InferWithoutResults", "has no result",
       [](Scene& s) {
         s.useOp([](OpDef& def) { def.infer = [](const Op&) { return std::vector<Type>(); }; });
       }},
      {"InferReadsMissingOperand", "ask Op::has",
       [](Scene& s) {
         s.useOp(
             [](OpDef& def) { def.infer = [](const Op& op) { return std::vector{op.type(1)}; }; });
       }},
      {"InferReadsData", "only a constant has",
       [](Scene& s) {
         s.useOp([](OpDef& def) {
           def.infer = [](const Op& op) { return std::vector{op.data(0).type()}; };
         });
       }},
      {"NoEvaluation", "cannot be evaluated",
       [](Scene& s) { s.useOp([](OpDef& def) { def.evaluate = nullptr; }), s.run(); }},
      {"EvaluatesNothing", "mend `evaluate`",
       [](Scene& s) {
         s.useOp(
             [](OpDef& def) { def.evaluate = [](const Op&) { return std::vector<Tensor>(); }; });
         s.run();
       }},
      {"EvaluatesOtherShape", "`infer` gives f32[1, 2, 3, 3]",
       [](Scene& s) {
         s.useOp([](OpDef& def) {
           def.evaluate = [](const Op& op) { return std::vector{op.data(0).reshaped({18})}; };
         });
         s.run();
       }},
      {"TracksTooFew", "mend `track`",
       [](Scene& s) {
         s.useOp([](OpDef& def) {
           def.infer = [](const Op&) { return std::vector<Type>{{DType::I64, {2}}}; };
           def.track = [](const Op&) { return Dims{1}; };
         });
       }},
      {"RuleWithTooFewAxes", "a label for each axis of operand 0",
       [](Scene& s) { s.convertWithRule([](AxisRule& rule) { rule = AxisRule::carried(2); }); }},
      {"RuleWithTooManyAxes", "a label for each axis of result 0",
       [](Scene& s) {
         s.convertWithRule([](AxisRule& rule) { rule.results[0].labels->push_back(0); });
       }},
      {"RuleWithoutLabels", "the rule has 0 labels",
       [](Scene& s) { s.convertWithRule([](AxisRule& rule) { rule.labels.clear(); }); }},
      {"RuleWithNegativeLabel", "has the label -1",
       [](Scene& s) {
         s.convertWithRule([](AxisRule& rule) { rule.operands[0] = AxisRule::broadcast(4, 3); });
       }},
      {"RuleWithoutGrain", "a grain above 0",
       [](Scene& s) {
         s.convertWithRule([](AxisRule& rule) { rule.labels[1] = {Role::Touched, 0}; });
       }},
      {"RuleWithMissingListAxis", "no list axis 7",
       [](Scene& s) {
         s.convertWithRule([](AxisRule& rule) { rule.operands[0] = PortAxes::axisList(7); });
       }},
      {"RuleWithInnerAxisAlone", "a matrix product",
       [](Scene& s) {
         s.convertWithRule([](AxisRule& rule) { rule.labels[1].role = Role::Contracted; });
       }},
      {"RuleOfNegativeRank", "counts of 0 or more", [](Scene& /*s*/) { AxisRule::carried(-1); }},
      {"FormWithoutBuild", "needs a `build`", [](Scene& s) { convertWithForm(s, nullptr); }},
      {"FormOfOtherType", "the op's own types",
       [](Scene& s) {
         convertWithForm(s, [](const FormRequest& r) { return ValueIds{r.builder.list({1})}; });
       }},
      {"FormWithPartialOrder", "wholeAxes()",
       [](Scene& s) {
         convertWithForm(s, [](const FormRequest& r) {
           return ValueIds{inOrder(r.builder, r.operands[0], {{9, 2, 1}}, r.op.shape(0))};
         });
       }},
      {"NoOnnxSpelling", "registerOnnxSpelling",
       [](Scene& s) { s.useOp([](OpDef& /*def*/) {}), s.saveAs("onnx"); }},
      {"SpellingOfBuiltInOp", "an op of your own",
       [](Scene& /*s*/) { registerOnnxSpelling({.op = "relu", .type = "Mine"}); }},
      {"SpellingThatComputes", "use a rewrite",
       [](Scene& s) {
         const auto write = [](Builder& builder, const Op& /*op*/, const ValueIds& operands) {
           return OnnxNode{{builder.add("neg", operands)}};
         };
         const std::string& op = s.useOp([](OpDef& /*def*/) {}).name;
         registerOnnxSpelling({.op = op, .domain = "mine", .type = op, .write = write});
         s.saveAs("onnx");
       }},
  };
}

std::vector<Mistake> mistakesWithPasses() {
  return {
      {"PassWithoutRun", "needs a `run`", [](Scene& /*s*/) { PassManager().add(Pass{"mine"}); }},
      {"PassWithoutCreate", "a `create` function", [](Scene& /*s*/) { registerPass({"mine"}); }},
      {"UnknownPass", "the passes are", [](Scene& /*s*/) { PassManager().add("dec"); }},
      {"PassThatBreaksTheGraph", "pass mine broke the graph",
       [](Scene& s) {
         const auto dropFirst = [](Graph& graph) {
           graph.body().nodes.erase(graph.body().nodes.begin());
           return true;
         };
         PassManager().add({"mine", dropFirst}).run(s.graph);
       }},
      {"RewriteWithoutApply", "needs an `apply`", [](Scene& s) { s.rewriteRelu(nullptr); }},
      {"RewriteToNoValues", "for each result of relu",
       [](Scene& s) { s.rewriteRelu([](const Match&) { return ValueIds(); }); }},
      {"RewriteToNone", "a value of this graph",
       [](Scene& s) { s.rewriteRelu([](const Match& m) { return ValueIds{m.operand(1)}; }); }},
      {"RewriteToOtherType", "with its type: f32[1, 2, 3, 3]",
       [](Scene& s) { s.rewriteRelu([&](const Match&) { return ValueIds{s.x}; }); }},
      {"RewriteThatReadsItself", "which it replaces",
       [](Scene& s) {
         s.rewriteRelu(
             [](const Match& m) { return ValueIds{m.builder().add("abs", m.node().results)}; });
       }},
      {"RewriteToLaterValue", "before its definition",
       [](Scene& s) {
         const ValueId later = s.builder.add("max_pool", {s.x}, {{"window", Ints{2, 2}}});
         const auto toLater = [&](const Match& m) {
           return m.node().results[0] == later ? std::nullopt : Replacement({later});
         };
         applyRewrites(s.graph, {{"mine", {"max_pool"}, toLater}});
       }},
      {"ReadersOfForeignValue", "no value 99",
       [](Scene& s) {
         s.rewriteRelu([&](const Match& m) -> Replacement {
           m.readers(s.foreignValue);
           return std::nullopt;
         });
       }},
      {"UnknownLayout", "NHCX", [](Scene& s) { convertLayout({.to = "NHCX"}).run(s.graph); }},
      {"TargetWithoutTransposes", "at least 2",
       [](Scene& s) { convertFor(s, [](OddTarget& target) { target.transposeRank = 0; }); }},
      {"TargetWithFreeBytes", "above 0",
       [](Scene& s) { convertFor(s, [](OddTarget& target) { target.perByte = 0; }); }},
      {"TargetWithNanPrice", "give a number",
       [](Scene& s) { convertFor(s, [](OddTarget& target) { target.time = NAN; }); }},
  };
}

class Mistakes : public testing::TestWithParam<Mistake> {};

TEST_P(Mistakes, ThrowWithAdvice) {
  Scene scene;
  std::string message;
  try {
    GetParam().make(scene);
  } catch (const Error& error) {
    message = error.what();
  } catch (const InternalError& error) {
    message = error.what();
  }
  EXPECT_THAT(message, testing::HasSubstr(GetParam().advice));
}

INSTANTIATE_TEST_SUITE_P(Ids, Mistakes, testing::ValuesIn(mistakesWithIds()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Graphs, Mistakes, testing::ValuesIn(mistakesWithGraphs()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Ops, Mistakes, testing::ValuesIn(mistakesWithOps()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Passes, Mistakes, testing::ValuesIn(mistakesWithPasses()),
                         testing::PrintToStringParamName());

// No error can come out of a loop over a vector, so it has to be harmless.
TEST(Builder, LetsALoopOverTheNodesFinishAsItBegan) {
  Scene scene;
  const std::vector<NodeId> before = scene.graph.body().nodes;
  std::vector<NodeId> seen;
  for (const NodeId id : scene.graph.body().nodes) {
    seen.push_back(id);
    for (int i = 0; i < 10; ++i) scene.builder.add("neg", {scene.x});
  }
  EXPECT_EQ(seen, before);
}

}  // namespace
}  // namespace reaxis
