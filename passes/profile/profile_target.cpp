#include "passes/profile/profile_target.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/ir/op_memo.h"
#include "core/ops/operands.h"
#include "core/ops/window.h"
#include "core/support/nearest.h"
#include "core/support/permutation.h"
#include "core/support/source_text.h"
#include "passes/profile/profile_files.h"
#include "passes/target/kernels.h"
#include "passes/target/limits.h"

namespace reaxis {
namespace profile {
namespace {

bool hasReason(const Target::Limit& limit) { return !limit.reason.empty(); }

Op onPaddedInput(const Op& conv) {
  Op plain = asChannelsFirst(conv);
  const Dims& kernel = plain.shape(kKernel);
  const auto window = windowAxes(plain, {kernel.begin() + 2, kernel.end()});
  for (size_t i = 0; i < window.size(); ++i)
    plain.operands[0].type.shape[i + 2] = window[i].input + window[i].padLow + window[i].padHigh;
  plain.operands[0].data.reset();
  for (const char* name : {"padding", "pads"}) plain.attributes.erase(name);
  return plain;
}

struct Findings {
  OpMemo<std::vector<Target::Limit>> limits;
  OpMemo<Target::Price> staticPrices;
};

class ProfileTarget : public FusingTarget {
 public:
  ProfileTarget(std::shared_ptr<const Target> format, std::shared_ptr<const Profile> profile,
                int version, bool isQuantized, std::shared_ptr<Findings> findings)
      : format_(std::move(format)),
        fusing_(dynamic_cast<const FusingTarget*>(format_.get())),
        profile_(std::move(profile)),
        version_(version),
        isQuantized_(isQuantized),
        timePerByte_(referenceTimePerByte()),
        findings_(std::move(findings)) {}

  int maxRank(const Op& op) const override { return capped(format_->maxRank(op), op); }

  int maxTransposeRank() const override {
    return capped(format_->maxTransposeRank(), referenceTranspose());
  }

  OpLayouts layoutsFor(const Op& op, const OpLayouts& wanted) const override {
    const Strings offered = layoutsOffered(op);
    const bool runs = offered.empty() || contains(offered, wanted.data);
    return format_->layoutsFor(op, runs ? wanted : OpLayouts{offered[0]});
  }

  Strings layoutsOffered(const Op& op) const override {
    const Rule* rule = ruleFor(op);
    if (rule == nullptr) return {};
    auto layouts = rule->layouts;
    std::ranges::stable_sort(layouts, {}, [](const auto& layout) { return layout.second; });
    Strings names;
    for (const auto& layout : layouts) names.push_back(layout.first);
    return names;
  }

  std::optional<double> penalty(const Op& proposed, const Op& current,
                                const std::string& dataLayout) const override {
    return format_->penalty(proposed, current, dataLayout);
  }

  std::optional<Price> price(const Proposal& proposal) const override {
    const std::optional<double> inFormat =
        penalty(proposal.op, proposal.current, proposal.dataLayout);
    if (!inFormat && !proposal.op.is("transpose")) return std::nullopt;
    Signature signature(proposal.op, kLongestList);
    for (const std::string& layout : proposal.layouts) signature.add(layout);
    OpMemo<Price>& prices = signature.isStatic() ? findings_->staticPrices : symbolicPrices_;
    Price price =
        prices.find(withSettings(std::move(signature)), [&] { return priceOnBackEnd(proposal); });
    if (!profile_->pricesEveryOp && inFormat > 0)
      price.time += *inFormat * timePerByte_ * proposal.bytesOf(proposal.current.results[0]);
    return price;
  }

  bool padsChannels() const override { return profile_->padsChannels; }
  bool pricesLayouts() const override { return profile_->pricesLayouts; }
  bool pricesWork() const override { return true; }
  bool isTimed() const override { return profile_->isTimed; }
  double timePerByte() const override { return timePerByte_; }

  std::vector<Limit> limitsOn(const Graph& graph, const Node& node) const override {
    std::vector<Limit> limits = format_->limitsOn(graph, node);
    if (isOpaque(*node.def) || !node.regions.empty() || node.operands.empty()) return limits;
    const Surroundings around = surroundingsOf(graph, node);
    Signature signature = readsDequantizedWeights(graph, node)
                              ? Signature(withWeights(graph, node), kLongestList)
                              : Signature(graph, node, kLongestList);
    signature.add(around.maker);
    signature.add(around.readsOneValueTwice ? 1U : 0U);
    const std::vector<Limit>& own = findings_->limits.find(withSettings(std::move(signature)), [&] {
      return limitsOfBackEnd(withWeights(graph, node), around);
    });
    limits.insert(limits.end(), own.begin(), own.end());
    return limits;
  }

  bool failsOnEmptyTensors(const Graph& graph, const Node& node) const override {
    return fusing_ != nullptr && fusing_->failsOnEmptyTensors(graph, node);
  }

  bool takesActivation(const Graph& graph, const Node& host,
                       const Node& activation) const override {
    if (fusing_ == nullptr || !fusing_->takesActivation(graph, host, activation)) return false;
    const auto withActivation = profile_->vocabulary->withActivation;
    if (withActivation == nullptr) return true;
    const Op op = withWeights(graph, host);
    return runsAll(withActivation(op, graph.op(activation))) || !runsAll(operationsOf(op));
  }

  IntegerKernel integerKernelOf(const Graph& graph, const Node& node) const override {
    if (fusing_ == nullptr) return {};
    IntegerKernel kernel = fusing_->integerKernelOf(graph, node);
    kernel.needsSymmetry = kernel.use == IntegerUse::Contracts && limitsZeroPoint(graph.op(node));
    return kernel;
  }

 private:
  static constexpr int64_t kSide = 64;
  /// Limits look at axes, widths and the like, and not at weights.
  static constexpr int64_t kLongestList = 16;

  /// What an op alone does not tell of its first two operands.
  struct Surroundings {
    /// The operation that gives the first.
    std::string maker;
    bool readsOneValueTwice = false;
  };

  /// The targets that share their findings may differ in these.
  Signature withSettings(Signature signature) const {
    signature.add(2 * static_cast<uint64_t>(version_) + (isQuantized_ ? 1 : 0));
    return signature;
  }

  Price priceOnBackEnd(const Proposal& proposal) const {
    std::optional<Operations> operations = operationsOf(proposal.op);
    if (!operations)
      return {profile_->priceOf({operationOf(proposal.op), proposal.sizeOf}, true), true};
    if (operations->size() == 1) nameLayouts(operations->front(), proposal);
    Price price;
    for (const Operation& operation : *operations) {
      const std::vector<Limit> limits = profile_->limitsOn(operation);
      price.time +=
          profile_->priceOf({operation, proposal.sizeOf}, std::ranges::any_of(limits, hasReason));
      price.mayBeReplaced = price.mayBeReplaced || !limits.empty();
    }
    return price;
  }

  std::vector<Limit> limitsOfBackEnd(const Op& op, const Surroundings& around) const {
    std::optional<Operations> written = operationsOf(op);
    // Its padding will become an op of its own, too late to lift the limits of the rest.
    if (!written && op.is("conv")) written = operationsOf(onPaddedInput(op));
    Operations operations = std::move(written).value_or(Operations{});
    if (operations.size() == 1) addSurroundings(operations[0], op, around);
    std::vector<Limit> limits;
    for (const Operation& operation : operations) {
      for (Limit& limit : profile_->limitsOn(operation)) limits.push_back(std::move(limit));
    }
    return limits;
  }

  /// From channels first to channels last, on an image of the usual size.
  static const Op& referenceTranspose() {
    static const Type kImage = {DType::F32, {1, kSide, kSide, kSide}};
    static const Op kOp = {
        &opNamed("transpose"), {{"perm", Ints{0, 2, 3, 1}}}, {{kImage}}, {kImage}};
    return kOp;
  }

  double referenceTimePerByte() const {
    double time = 0;
    for (const Operation& operation : operationsOf(referenceTranspose()).value_or(Operations{})) {
      if (profile_->ruleFor(operation.name) != nullptr)
        time += profile_->priceOf({operation}, false);
    }
    return time > 0 ? time / (kSide * kSide * kSide * sizeof(float)) : 1;
  }

  /// Whether the op would break the limit `zero_point` on codes whose zero point is not 0.
  bool limitsZeroPoint(const Op& op) const {
    return std::ranges::any_of(operationsOf(op).value_or(Operations{}), [&](Operation onCodes) {
      for (Operation::Port& port : onCodes.ports) {
        port.type.dtype = DType::I8;
        port.quantization = Quantization{{1}, {1}};
      }
      return contains(namesOf(profile_->limitsOn(onCodes), true), "zero_point");
    });
  }

  static void nameLayouts(Operation& operation, const Proposal& proposal) {
    if (proposal.layouts.empty()) return;
    const auto resultCount = std::ssize(operation.ports) - operation.operands;
    for (int i = 0; i < std::ssize(proposal.layouts); ++i) {
      // The format may give its operator other operands than the op has.
      const int result = i - proposal.op.operandCount();
      if (result >= 0 && result < resultCount)
        operation.ports[operation.operands + result].layout = proposal.layouts[i];
      if (result < 0 && i < operation.operands &&
          operation.ports[i].type.shape == proposal.op.shape(i))
        operation.ports[i].layout = proposal.layouts[i];
    }
  }

  Surroundings surroundingsOf(const Graph& graph, const Node& node) const {
    const ValueId first = node.operands[0];
    if (first == ValueId::None) return {};
    const NodeId maker = graph[first].producer;
    const bool isNamed =
        profile_->readsMakers && maker != NodeId::None && graph[maker].regions.empty();
    return {isNamed ? profile_->vocabulary->nameOf(graph.op(graph[maker])) : "",
            node.operands.size() > 1 && node.operands[1] == first};
  }

  /// They hold where the operator has the op's own operands.
  static void addSurroundings(Operation& operation, const Op& op, const Surroundings& around) {
    const auto isShared = [&](int i) {
      return i < operation.operands && op.has(i) && operation.ports[i].identity == i;
    };
    if (!isShared(0)) return;
    if (isShared(1) && around.readsOneValueTwice) operation.ports[1].identity = 0;
    if (!operation.ports[0].isConstant) operation.ports[0].maker = around.maker;
  }

  bool runsAll(std::optional<Operations> operations) const {
    return operations && std::ranges::all_of(*operations, [&](Operation& operation) {
             profile_->quantize(operation);
             return std::ranges::none_of(profile_->limitsOn(operation), hasReason);
           });
  }

  const Rule* ruleFor(const Op& op) const {
    return profile_->ruleFor(profile_->vocabulary->nameOf(op));
  }

  int capped(int rank, const Op& op) const {
    const Rule* rule = ruleFor(op);
    return std::min(rank, rule != nullptr ? rule->maxRank.value_or(rank) : rank);
  }

  /// A model that has quantize ops still computes in floats until they are fused, at the very end.
  std::optional<Operations> operationsOf(const Op& op) const {
    std::optional<Operations> operations = profile_->vocabulary->operationsOf(op);
    if (!operations) return std::nullopt;
    for (Operation& operation : *operations) {
      profile_->quantize(operation, isQuantized_);
      operation.version = std::max(operation.version, version_);
    }
    return operations;
  }

  std::shared_ptr<const Target> format_;
  /// The same, if it fuses.
  const FusingTarget* fusing_;
  std::shared_ptr<const Profile> profile_;
  int version_;
  bool isQuantized_;
  double timePerByte_;
  std::shared_ptr<Findings> findings_;
  /// Each pass has a target of its own, and plans with one set of sizes.
  mutable OpMemo<Price> symbolicPrices_;
};

/// Without `shared`, each target keeps its findings to itself.
NamedTarget withProfileTargets(NamedTarget named, std::shared_ptr<Findings> shared) {
  named.create = [inFormat = named.createWithoutProfile, versionOf = named.versionOf,
                  profile = named.profile, shared = std::move(shared)](const Graph& graph) {
    return std::make_shared<ProfileTarget>(
        inFormat ? inFormat(graph) : std::make_shared<Target>(), profile, versionOf(graph),
        !profile->quantizedOps.empty() && programOf(graph, versionOf(graph)).isQuantized,
        shared ? shared : std::make_shared<Findings>());
  };
  return named;
}

}  // namespace
}  // namespace profile

NamedTarget withProfile(NamedTarget format, std::shared_ptr<const profile::Profile> profile) {
  format.name = profile->name;
  format.profile = std::move(profile);
  format.createWithoutProfile = format.create;
  return profile::withProfileTargets(std::move(format), nullptr);
}

NamedTarget forOneModel(NamedTarget target) {
  if (!target.profile) return target;
  return profile::withProfileTargets(std::move(target), std::make_shared<profile::Findings>());
}

NamedTarget targetNamed(const std::string& given) {
  check(!given.empty(), "expected a target");
  const std::string name = profile::isProfilePath(given) ? given : lowerCase(given);
  Strings names = formatTargetNames();
  if (contains(names, name)) return formatTarget(name);
  for (const std::string& builtIn : profile::builtInProfileNames()) names.push_back(builtIn);
  if (!profile::isProfilePath(name)) {
    check(contains(names, name), "unknown target '{}'; did you mean '{}'? The targets are: {}",
          name, nearestName(name, names), fmt::join(names, ", "));
  }
  const std::shared_ptr<const profile::Profile> profile = profile::loadProfile(name);
  return withProfile(
      profile->format.empty() ? NamedTarget{.title = profile->name} : formatTarget(profile->format),
      profile);
}

}  // namespace reaxis
