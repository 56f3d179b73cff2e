// The plan takes three walks over the strands of all nodes. The first goes backwards and marks the
// axes that lead to a blocked op. The second picks the strands that are padded: padding starts at a
// blocked op or in weights, and goes on for as long as it is needed or costs little. The third
// gives each of those strands its map.
#include "passes/layout/padding_plan.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>

#include "core/ir/op_hooks.h"
#include "core/support/permutation.h"
#include "passes/layout/padding_strands.h"
#include "passes/layout/pins.h"

namespace reaxis::layout {
namespace {

class PaddingPlanner {
 public:
  PaddingPlanner(const Graph& graph, const Context& context)
      : graph_(graph),
        context_(context),
        isRunTime_(findRunTimeValues(graph)),
        isMixed_(graph.valueCount()),
        firstAxis_(numberAxes(graph)),
        axes_(firstAxis_.back()),
        classes_(axes_.size()) {}

  std::unordered_map<ValueId, PaddedNode> run() {
    addRegion(graph_.body());
    if (std::ranges::none_of(steps_, &Step::lacksBlocks)) return {};
    std::for_each(steps_.rbegin(), steps_.rend(), [&](const Step& step) { markNeeds(step); });
    for (Step& step : steps_) pickStrands(step);
    for (const Step& step : steps_) noteClasses(step);
    for (const Step& step : steps_) noteDeciders(step);
    std::unordered_map<ValueId, PaddedNode> plan;
    for (const Step& step : steps_) {
      std::vector<Padding> ports = padPorts(step);
      if (!std::ranges::all_of(ports, isUnpadded))
        plan.emplace(step.node->results[0], PaddedNode{step.rule, std::move(ports)});
    }
    return plan;
  }

 private:
  struct Step {
    const Node* node;
    PaddingRule rule;
    /// After pickStrands(), only those that are padded.
    std::vector<Strand> strands;
    /// Whether it is a spatial op that is to take blocks, and whether it needs padding for that.
    bool takesBlocks = false, lacksBlocks = false;
  };

  /// What is known of one axis of a value.
  struct Axis {
    /// It reaches an op that takes blocks.
    bool isNeeded = false;
    /// Its node gives it in whole blocks, with this map.
    bool isInBlocks = false;
    AxisMap map;
  };

  static std::vector<size_t> numberAxes(const Graph& graph) {
    std::vector<size_t> first = {0};
    for (size_t i = 0; i < graph.valueCount(); ++i)
      first.push_back(first.back() + graph[static_cast<ValueId>(i)].type.rank());
    return first;
  }

  size_t numberOf(const StrandEnd& end) const { return firstAxis_[indexOf(end.value)] + end.axis; }
  Axis& axisOf(const StrandEnd& end) { return axes_[numberOf(end)]; }
  bool isWeights(ValueId value) const { return !isRunTime_[indexOf(value)]; }

  void addRegion(const Region& region) {
    for (NodeId id : region.nodes) {
      const Node& node = graph_[id];
      for (RegionId inner : node.def->groupsNodes ? std::vector<RegionId>() : node.regions) {
        for (ValueId argument : graph_[inner].arguments) isMixed_[indexOf(argument)] = true;
        addRegion(graph_[inner]);
      }
      if (!node.results.empty() && !isWeights(node.results[0])) addNode(node);
    }
  }

  void addNode(const Node& node) {
    const Op op = graph_.op(node);
    Step step{&node, paddingRuleOf(op)};
    const bool mixes = !step.rule.factors.empty() || !node.regions.empty() ||
                       std::ranges::any_of(node.operands, [&](ValueId operand) {
                         return operand != ValueId::None && isMixed_[indexOf(operand)];
                       });
    for (ValueId result : node.results) isMixed_[indexOf(result)] = mixes;
    if (hasBlocks(op)) return;
    step.strands = strandsOf(graph_, node, step.rule);
    if (const std::optional<NamedLayout> layout = dataLayoutOf(op)) {
      std::erase_if(step.strands, [&](const Strand& strand) {
        const auto data = std::ranges::find(strand.reads, 0, &StrandEnd::port);
        return data != strand.reads.end() && layout->sourceAxes()[data->axis] != 1;
      });
      decideBlocks(op, step);
    }
    if (step.rule.groups && !step.takesBlocks) return;
    steps_.push_back(std::move(step));
  }

  static bool hasBlocks(const Op& op) {
    return std::ranges::any_of(op.def->attributes, [&](const AttributeDef& attribute) {
      return attribute.kind == AttributeKind::Layout && layoutOf(op, attribute).isBlocked();
    });
  }

  void decideBlocks(const Op& op, Step& step) {
    constexpr int64_t kLargestBlock = 4096;
    const int64_t block =
        NamedLayout(allowedLayouts(context_, graph_, *step.node, op)[0].data, "NC").blockSize(1);
    const StrandEnd* input = channelsOf(step, 0);
    const StrandEnd* output = channelsOf(step, op.operandCount());
    if (block == 1 || input == nullptr || output == nullptr || staysPlain(op, *input, block))
      return;
    if (std::lcm(block_, block) > kLargestBlock) return;
    step.takesBlocks = true;
    step.lacksBlocks = input->extent % block != 0 || output->extent % block != 0;
    block_ = std::lcm(block_, block);
  }

  /// Of a spatial op, which keeps only the strands along its channels.
  static const StrandEnd* channelsOf(const Step& step, int port) {
    for (const Strand& strand : step.strands) {
      for (const std::vector<StrandEnd>* ends : {&strand.reads, &strand.writes}) {
        const auto end = std::ranges::find(*ends, port, &StrandEnd::port);
        if (end != ends->end()) return &*end;
      }
    }
    return nullptr;
  }

  /// An op on the few channels of an input image would mostly work on padding.
  bool staysPlain(const Op& op, const StrandEnd& input, int64_t block) const {
    const Strings offered = context_.target.layoutsOffered(op);
    const auto isPlain = [](const std::string& name) {
      return !NamedLayout(name, "NC").isBlocked();
    };
    return !isMixed_[indexOf(input.value)] && 2 * input.extent < block &&
           (offered.empty() || std::ranges::any_of(offered, isPlain));
  }

  bool isNeeded(const Strand& strand) {
    return std::ranges::any_of(strand.writes,
                               [&](const auto& end) { return axisOf(end).isNeeded; });
  }

  const StrandEnd* firstInBlocks(const Strand& strand) {
    const auto end =
        std::ranges::find_if(strand.reads, [&](const auto& e) { return axisOf(e).isInBlocks; });
    return end == strand.reads.end() ? nullptr : &*end;
  }

  bool readsOnlyWeights(const Strand& strand) const {
    return std::ranges::all_of(strand.reads, [&](const auto& end) { return isWeights(end.value); });
  }

  /// The first factor that is weights, or else the first.
  int zeroedFactor(const Step& step) const {
    const std::vector<int>& factors = step.rule.factors;
    const auto weights =
        std::ranges::find_if(factors, [&](int i) { return isWeights(step.node->operands[i]); });
    return weights != factors.end() ? *weights : factors[0];
  }

  void markNeeds(const Step& step) {
    for (const Strand& strand : step.strands) {
      if (!step.takesBlocks && !isNeeded(strand)) continue;
      for (const StrandEnd& end : strand.reads) axisOf(end).isNeeded = true;
    }
  }

  bool isPadded(const Step& step, const Strand& strand) {
    if (step.takesBlocks) return true;
    const StrandEnd* held = firstInBlocks(strand);
    if (held == nullptr) return isNeeded(strand) && readsOnlyWeights(strand);
    if (strand.kind == Strand::Kind::Summed)
      return isWeights(step.node->operands[zeroedFactor(step)]);
    if (isNeeded(strand)) return true;
    // An activation stays next to its op. The crop comes before what enlarges the value, or would
    // have another operand padded at run time.
    const auto sizeOf = [&](const StrandEnd& end) {
      return context_.sizes.of(product(graph_[end.value].type.shape));
    };
    const auto isAtHand = [&](const StrandEnd& end) {
      return axisOf(end).isInBlocks || isWeights(end.value);
    };
    return strand.kind == Strand::Kind::Carried && sizeOf(strand.writes[0]) <= sizeOf(*held) &&
           std::ranges::all_of(strand.reads, isAtHand);
  }

  void pickStrands(Step& step) {
    std::erase_if(step.strands, [&](const Strand& strand) { return !isPadded(step, strand); });
    for (const Strand& strand : step.strands) {
      for (const StrandEnd& end : strand.writes) axisOf(end).isInBlocks = true;
    }
  }

  // The axes that carried strands tie together form a class. A concat, a split or groups decide its
  // map, and the weights that feed it can give any.

  void noteClasses(const Step& step) {
    for (const Strand& strand : step.strands) {
      if (strand.kind != Strand::Kind::Carried) continue;
      for (const std::vector<StrandEnd>* ends : {&strand.reads, &strand.writes}) {
        for (const StrandEnd& end : *ends) {
          if (axisOf(end).isInBlocks) classes_.union_set(numberOf(end), numberOf(strand.writes[0]));
        }
      }
    }
  }

  void noteDeciders(const Step& step) {
    for (const Strand& strand : step.strands) {
      if (strand.kind == Strand::Kind::Joined) joins_.try_emplace(classOf(strand.whole()), &strand);
    }
    if (!step.rule.groups) return;
    const PaddedGroups groups = groupsOf(step);
    classMaps_.try_emplace(classOf(*channelsOf(step, 0)), groups.input);
    classMaps_.try_emplace(classOf(resultChannelsOf(step)), groups.output);
  }

  size_t classOf(const StrandEnd& end) { return classes_.find_set(numberOf(end)); }

  const AxisMap& classMapOf(const StrandEnd& end) {
    const size_t id = classOf(end);
    if (const auto known = classMaps_.find(id); known != classMaps_.end()) return known->second;
    const auto join = joins_.find(id);
    AxisMap map =
        join == joins_.end()
            ? paddedToBlock(end.extent, block_)
            : joinedMapOf(*join->second, [&](const auto& part) { return classMapOf(part); });
    return classMaps_[id] = std::move(map);
  }

  template <class MapOfPart>
  static AxisMap joinedMapOf(const Strand& strand, const MapOfPart& mapOfPart) {
    std::vector<AxisMap> maps;
    Ints extents;
    for (const StrandEnd& part : strand.parts()) {
      maps.push_back(mapOfPart(part));
      extents.push_back(part.extent);
    }
    return joinedMaps(maps, extents);
  }

  static const StrandEnd& resultChannelsOf(const Step& step) {
    return *channelsOf(step, static_cast<int>(step.node->operands.size()));
  }

  PaddedGroups groupsOf(const Step& step) const {
    return paddedGroups(step.rule.groups->count, channelsOf(step, 0)->extent,
                        resultChannelsOf(step).extent, block_);
  }

  /// As the operand comes if it is in blocks.
  AxisMap mapOfRead(const StrandEnd& end) {
    return axisOf(end).isInBlocks ? axisOf(end).map : paddedToBlock(end.extent, block_);
  }

  AxisMap carriedMap(const Step& step, const Strand& strand) {
    if (const StrandEnd* held = firstInBlocks(strand)) return axisOf(*held).map;
    const bool comesFromKernel = step.takesBlocks && strand.reads[0].port != 0;
    return comesFromKernel || readsOnlyWeights(strand) ? classMapOf(strand.writes[0])
                                                       : mapOfRead(strand.reads[0]);
  }

  // Zeros are the simplest padding for data that has none yet.
  AxisMap summedMap(const Step& step, const Strand& strand, const StrandEnd& end) {
    const StrandEnd* held = firstInBlocks(strand);
    const AxisMap map = mapOfRead(held != nullptr ? *held : end);
    return end.port == zeroedFactor(step) || !axisOf(end).isInBlocks ? withZeros(map) : map;
  }

  AxisMap joinedMap(const Strand& strand, const StrandEnd& end) {
    const bool isConcat = strand.writes.size() == 1;
    const auto mapOfPart = [&](const StrandEnd& part) {
      return isConcat ? mapOfRead(part) : classMapOf(part);
    };
    return end.port == strand.whole().port ? joinedMapOf(strand, mapOfPart) : mapOfPart(end);
  }

  AxisMap groupedMap(const Step& step, const Strand& strand, const StrandEnd& end) const {
    const PaddingRule::Groups& labels = *step.rule.groups;
    const PaddedGroups groups = groupsOf(step);
    if (strand.label == labels.output) return groups.output;
    if (strand.label == labels.input) return end.port == 0 ? groups.input : groups.inputWeights;
    const bool spansInputs = contains(*step.rule.axes.operands[end.port].labels, labels.input);
    return spansInputs ? groups.singleOutput : groups.singleInputWeights;
  }

  AxisMap mapOf(const Step& step, const Strand& strand, const StrandEnd& end) {
    if (strand.kind == Strand::Kind::Carried) return carriedMap(step, strand);
    if (strand.kind == Strand::Kind::Summed) return summedMap(step, strand, end);
    return strand.kind == Strand::Kind::Joined ? joinedMap(strand, end)
                                               : groupedMap(step, strand, end);
  }

  /// Nothing for a node that stays as it is.
  std::vector<Padding> padPorts(const Step& step) {
    if (step.strands.empty()) return {};
    const Op op = graph_.op(*step.node);
    std::vector<Padding> ports;
    for (const Operand& operand : op.operands) ports.emplace_back(operand.type.rank());
    for (const Type& result : op.results) ports.emplace_back(result.rank());
    for (const Strand& strand : step.strands) {
      for (const std::vector<StrandEnd>* ends : {&strand.reads, &strand.writes}) {
        for (const StrandEnd& end : *ends) ports[end.port][end.axis] = mapOf(step, strand, end);
      }
    }
    const bool isValid = infersItsResults(paddedOp(op, step.rule, ports));
    for (const Strand& strand : step.strands) {
      for (const StrandEnd& end : strand.writes) {
        axisOf(end).isInBlocks = isValid;
        axisOf(end).map = ports[end.port][end.axis];
      }
    }
    return isValid ? ports : std::vector<Padding>();
  }

  const Graph& graph_;
  const Context& context_;
  std::vector<bool> isRunTime_;
  /// Whether a sum of products lies between the inputs and a value.
  std::vector<bool> isMixed_;
  /// The axes of all values are numbered through.
  std::vector<size_t> firstAxis_;
  std::vector<Axis> axes_;
  std::vector<Step> steps_;
  /// A multiple of every block that is asked for.
  int64_t block_ = 1;
  boost::disjoint_sets_with_storage<> classes_;
  /// By class.
  std::map<size_t, const Strand*> joins_;
  std::map<size_t, AxisMap> classMaps_;
};

}  // namespace

std::unordered_map<ValueId, PaddedNode> planPadding(const Graph& graph, const Context& context) {
  return PaddingPlanner(graph, context).run();
}

}  // namespace reaxis::layout
