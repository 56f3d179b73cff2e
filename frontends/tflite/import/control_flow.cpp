// Operators that call subgraphs.
#include "frontends/tflite/import/operator_import.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

ValueIds readIf(In& in) {
  Node node = {&opNamed("if"), {in.reshape(in.input(0), {})}};
  const ValueIds inputs = in.inputs(1);
  for (const char* branch : {"then_subgraph_index", "else_subgraph_index"}) {
    const RegionId region = node.regions.emplace_back(in.graph().addRegion());
    in.graph()[region].results = importSubgraph(in.state(), in.integer(branch), region, inputs);
  }
  return in.builder().insert(std::move(node));
}

/// A loop tests its condition before it starts and at the end of its body, so that subgraph is
/// read twice. An extent that turns out to change gets a symbol, and the body is read again.
class WhileImport {
 public:
  explicit WhileImport(In& in)
      : in_(in), initial_(in.inputs()), changing_(in.state().changingExtents[&in.op()]) {
    // calledSubgraphs has seen that the subgraph exists.
    const Subgraph& body = in.state().model.subgraphs[in.integer("body_subgraph_index")];
    check(body.inputs.size() == initial_.size() && body.outputs.size() == initial_.size(),
          "expected a body with {} inputs and outputs, found {} and {}", initial_.size(),
          body.inputs.size(), body.outputs.size());
    for (int i = 0; i < in.inputCount(); ++i) {
      if (body.inputs[i] != body.outputs[i]) carried_.push_back(i);
    }
  }

  ValueIds read() {
    std::optional<RegionId> body;
    while (!body) body = readBody();
    Node loop = {.def = &opNamed("loop"),
                 .operands = {ValueId::None, condition(in_.builder(), initial_)},
                 .regions = {*body}};
    for (int i : carried_) loop.operands.push_back(initial_[i]);
    declineUnless(!carried_.empty());
    const ValueIds finals = in_.builder().insert(std::move(loop));
    ValueIds results = initial_;
    for (size_t i = 0; i < carried_.size(); ++i) results[carried_[i]] = finals[i];
    return results;
  }

 private:
  ValueId condition(Builder& builder, const ValueIds& state) {
    const ValueIds results =
        importSubgraph(in_.state(), in_.integer("cond_subgraph_index"), builder.region(), state);
    check(results.size() == 1, "expected a condition with 1 output, found {}", results.size());
    return builder.reshape(results[0], {});
  }

  Type argumentType(int input) {
    Type type = in_.builder().type(initial_[input]);
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (changing_.contains({input, axis})) type.shape[axis] = Dim::unknown();
    }
    return type;
  }

  std::optional<RegionId> readBody() {
    Builder builder(in_.graph(), in_.graph().addRegion());
    builder.input("", {DType::I64});
    builder.input("", {DType::Bool});
    ValueIds state = initial_;
    for (int i : carried_) state[i] = builder.input("", argumentType(i));
    const ValueIds next =
        importSubgraph(in_.state(), in_.integer("body_subgraph_index"), builder.region(), state);

    const size_t changingBefore = changing_.size();
    for (int i : carried_) {
      declineUnless(builder.type(next[i]).ranked && in_.rank(next[i]) == in_.rank(state[i]));
      for (int axis = 0; axis < in_.rank(state[i]); ++axis) {
        if (in_.shape(next[i])[axis] != in_.shape(state[i])[axis]) changing_.insert({i, axis});
      }
    }
    if (changing_.size() > changingBefore) return std::nullopt;
    builder.output("", condition(builder, next));
    for (int i : carried_) builder.output("", next[i]);
    return builder.region();
  }

  In& in_;
  ValueIds initial_;
  /// The positions of the inputs that the body does not just hand on.
  std::vector<int> carried_;
  /// It outlives one reading, so that nested loops do not each start afresh.
  std::set<std::pair<int, int>>& changing_;
};

ValueIds readComposite(In& in) {
  return importSubgraph(in.state(), in.integer("decomposition_subgraph_index"),
                        in.builder().region(), in.inputs());
}

}  // namespace

void addControlFlowReaders(Readers& readers) {
  readers["IF"] = {readIf, Codes::Raw};
  readers["WHILE"] = {[](In& in) { return WhileImport(in).read(); }, Codes::Raw};
  readers["STABLEHLO_COMPOSITE"] = oneWay(readComposite, Codes::Raw);
}

}  // namespace reaxis::tflite
