#include "reaxis/rewrite.h"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "reaxis/error.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

Rewrite doubleNegation() {
  return {"double-negation", {"neg"}, [](const Match& match) -> Replacement {
            const Node* inner = match.producer(0, "neg");
            if (inner == nullptr) return std::nullopt;
            return ValueIds{inner->operands[0]};
          }};
}

Rewrite renaming(const std::string& from, const std::string& to) {
  return {from + "-to-" + to, {from}, [to](const Match& match) {
            return ValueIds{match.builder().add(to, match.node().operands)};
          }};
}

/// A rewrite that only looks.
Rewrite watching(Strings ops, const std::function<void(const Match&)>& look) {
  return {"watch", std::move(ops), [look](const Match& match) {
            look(match);
            return std::nullopt;
          }};
}

Strings opsIn(const Graph& graph) {
  Strings ops;
  graph.forEachNode([&](NodeId id) { ops.push_back(graph[id].def->name); });
  return ops;
}

/// What the first `exp` sees of its operand's readers in the first walk, as "COUNT: op.operand...".
std::string readersAtExp(const std::string& text, std::vector<Rewrite> rewrites = {}) {
  Graph graph = parseText(text);
  std::string seen;
  rewrites.push_back(watching({"exp"}, [&](const Match& match) {
    if (!seen.empty()) return;
    std::multiset<std::string> readers;
    for (const auto& [node, operand] : match.readers(match.operand(0)))
      readers.insert(node->def->name + '.' + std::to_string(operand));
    seen = std::to_string(match.readerCount(match.operand(0))) + ':';
    for (const std::string& reader : readers) seen += ' ' + reader;
  }));
  applyRewrites(graph, rewrites);
  return seen;
}

TEST(Rewrite, ReplacesANodeAndRemovesWhatIsLeftUnread) {
  Graph graph = parseText("graph(%x: f32[3]) { %a = neg(%x) %b = neg(%a) %y = exp(%b) return %y }");
  EXPECT_TRUE(applyRewrites(graph, {doubleNegation()}));
  EXPECT_EQ(toText(graph), toText(parseText("graph(%x: f32[3]) { %y = exp(%x) return %y }")));
  EXPECT_FALSE(applyRewrites(graph, {doubleNegation()}));
}

TEST(Rewrite, OffersTheNodesOfAReplacementAndHandsOnTheName) {
  Graph graph = parseText("graph(%x: f32[3]) { %y = sin(%x) return %y }");
  applyRewrites(graph, {renaming("cos", "tan"), renaming("sin", "cos"), renaming("sin", "exp")});
  EXPECT_THAT(opsIn(graph), ElementsAre("tan"));
  EXPECT_EQ(graph[graph.body().results[0]].name, "y");
}

TEST(Rewrite, KnowsOfNoProducerOrReaderOfAnOmittedOperand) {
  Graph graph = parseText("graph(%x: f32[3]) { %a = neg(%x) %y = clip(%a, _, %x) return %y }");
  int offers = 0;
  applyRewrites(graph, {watching({"clip"}, [&](const Match& match) {
                  ++offers;
                  EXPECT_EQ(match.producer(0, "neg"), &graph[graph[match.operand(0)].producer]);
                  EXPECT_EQ(match.producer(0, "abs"), nullptr);
                  EXPECT_EQ(match.producer(2, "neg"), nullptr);
                  for (const int omitted : {1, 3}) {
                    EXPECT_EQ(match.operand(omitted), ValueId::None);
                    EXPECT_EQ(match.producer(omitted, "neg"), nullptr);
                    EXPECT_EQ(match.readerCount(match.operand(omitted)), 0);
                    EXPECT_THAT(match.readers(match.operand(omitted)), testing::IsEmpty());
                    EXPECT_FALSE(match.isInSameRegion(match.operand(omitted)));
                  }
                })});
  EXPECT_EQ(offers, 1);
}

TEST(Rewrite, CountsOperandsAndResultsAsReaders) {
  EXPECT_EQ(readersAtExp(R"(graph(%x: f32[3], %flag: bool[]) {
    %e = exp(%x)
    %m = mul(%x, %x)
    %y = if(%flag) region { %a = abs(%x) yield %a } region { yield %x }
    return %e, %m, %y, %x })"),
            "6: abs.0 exp.0 mul.0 mul.1");
}

TEST(Rewrite, HandsReadersToTheReplacement) {
  const std::string text = R"(graph(%x: f32[3]) {
    %a = neg(%x)
    %b = neg(%a)
    %e = exp(%b)
    %y = sub(%e, %b)
    return %y)";
  EXPECT_EQ(readersAtExp(text + "}", {doubleNegation()}), "2: exp.0 sub.1");
  EXPECT_EQ(readersAtExp(text + ", %a }", {doubleNegation()}), "3: exp.0 neg.0 sub.1");
}

TEST(Rewrite, CountsTheNodesOfAReplacementAsReaders) {
  const Rewrite asProduct = {"square", {"square"}, [](const Match& match) {
                               match.builder().add("abs", {match.operand(0)});  // Left unread.
                               const ValueIds twice(2, match.operand(0));
                               return ValueIds{match.builder().add("mul", twice)};
                             }};
  EXPECT_EQ(
      readersAtExp("graph(%x: f32[3]) { %s = square(%x) %e = exp(%x) return %s, %e }", {asProduct}),
      "3: exp.0 mul.0 mul.1");
}

TEST(Rewrite, ForgetsTheReadersInTheRegionsOfAReplacedNode) {
  const Rewrite toOther = {
      "if", {"if"}, [](const Match& match) { return ValueIds{match.graph().body().arguments[1]}; }};
  EXPECT_EQ(readersAtExp(R"(graph(%x: f32[3], %other: f32[3], %flag: bool[]) {
    %y = if(%flag) region { %a = abs(%x) yield %a } region { yield %x }
    %e = exp(%x)
    return %y, %e })",
                         {toOther}),
            "1: exp.0");
}

TEST(Rewrite, KeepsTheReadersInRegionsThatAReplacementTakesOver) {
  const Rewrite withoutNots = {"if-not-not", {"if"}, [](const Match& match) -> Replacement {
                                 const Node* outer = match.producer(0, "not");
                                 if (outer == nullptr) return std::nullopt;
                                 Node same = match.node();
                                 same.operands =
                                     match.graph().producer(outer->operands[0], "not")->operands;
                                 return match.builder().insert(same);
                               }};
  EXPECT_EQ(readersAtExp(R"(graph(%x: f32[3], %flag: bool[]) {
    %opposite = not(%flag)
    %again = not(%opposite)
    %y = if(%again) region { %a = abs(%x) yield %a } region { yield %x }
    %e = exp(%x)
    return %y, %e })",
                         {withoutNots}),
            "3: abs.0 exp.0");
}

TEST(Rewrite, WalksAgainForARewriteThatWaitedForReadersToGo) {
  Graph graph = parseText(R"(graph(%x: f32[3]) {
    %s = sin(%x)
    %a = neg(%s)
    %b = neg(%a)
    %y = sub(%s, %s)
    %c = abs(%x)
    return %y, %c })");
  const Rewrite onlyReader = {"abs", {"sin"}, [](const Match& match) -> Replacement {
                                if (match.readerCount(match.node().results[0]) != 2) return {};
                                return ValueIds{match.builder().add("cos", {match.operand(0)})};
                              }};
  applyRewrites(graph, {onlyReader, doubleNegation()});
  EXPECT_THAT(opsIn(graph), ElementsAre("cos", "sub", "abs"));
}

TEST(Rewrite, EntersBranchesAndLoopsButNoGroups) {
  Graph graph = parseText(R"(graph(%x: f32[3], %flag: bool[]) {
    %outer = neg(%x)
    %y = if(%flag) region { %far = abs(%outer) %near = abs(%far) yield %near }
                   region { %b = neg(%outer) yield %b }
    %f = fused() region { %c = neg(%outer) %sealed = abs(%c) yield %sealed }
    return %y, %f })");
  std::map<std::string, bool> isInSameRegion;
  const Rewrite watch = watching({"abs"}, [&](const Match& match) {
    isInSameRegion[graph[match.node().results[0]].name] = match.isInSameRegion(match.operand(0));
    EXPECT_TRUE(match.isInSameRegion(match.builder().add("exp", {match.operand(0)})));
  });
  applyRewrites(graph, {doubleNegation(), watch});
  EXPECT_THAT(isInSameRegion, ElementsAre(Pair("far", false), Pair("near", true)));
  EXPECT_THAT(opsIn(graph), UnorderedElementsAre("neg", "if", "abs", "abs", "fused", "neg", "abs"));
}

TEST(Rewrite, SettlesALongChainInOneWalk) {
  constexpr int kLength = 2001;
  Graph graph;
  Builder builder(graph);
  ValueId value = builder.add("exp", {builder.input("x", {DType::F32, {3}})});
  for (int i = 0; i < kLength; ++i) value = builder.add("abs", {value});
  builder.output("y", value);
  int offers = 0;
  const Rewrite merge = {"abs-of-abs", {"abs"}, [&](const Match& match) -> Replacement {
                           ++offers;
                           const Node* inner = match.producer(0, "abs");
                           if (inner == nullptr || !match.hasOneReader(match.operand(0))) return {};
                           return ValueIds{match.builder().add("abs", inner->operands)};
                         }};
  applyRewrites(graph, {merge});
  EXPECT_THAT(opsIn(graph), ElementsAre("exp", "abs"));
  // Each node, and the replacement of each but the first.
  EXPECT_EQ(offers, 2 * kLength - 1);
}

TEST(Rewrite, ThatDeclinesLeavesNothing) {
  const std::string text = "graph(%x: f32[3]) { %a = neg(%x) %y = exp(%x) return %a, %y }";
  const Rewrite declines =
      watching({}, [](const Match& match) { match.builder().add("abs", {match.operand(0)}); });
  const Rewrite keeps = {"keep", {}, [](const Match& match) {
                           match.builder().add("sin", {match.operand(0)});
                           return match.node().results;
                         }};
  Graph graph = parseText(text);
  EXPECT_FALSE(applyRewrites(graph, {declines, keeps}));
  EXPECT_EQ(toText(graph), toText(parseText(text)));
  EXPECT_EQ(readersAtExp(text, {declines, keeps}), "2: exp.0 neg.0");
}

TEST(Rewrite, ThatReadsTheResultWhichItReplacesIsNamed) {
  Graph graph = parseText("graph(%x: f32[3]) { %y = exp(%x) return %y }");
  const Rewrite appends = {"append-abs", {"exp"}, [](const Match& match) {
                             return ValueIds{match.builder().add("abs", match.node().results)};
                           }};
  EXPECT_THAT([&] { applyRewrites(graph, {appends}); },
              testing::ThrowsMessage<InternalError>(testing::HasSubstr("`append-abs`")));
}

TEST(Rewrite, TwoThatUndoEachOtherAreStopped) {
  Graph graph = parseText("graph(%x: f32[]) { %y = sin(%x) return %y }");
  EXPECT_THAT(
      [&] {
        applyRewrites(graph, {renaming("sin", "cos"), renaming("cos", "sin")});
      },
      testing::ThrowsMessage<InternalError>(
          testing::ContainsRegex("do not come to an end: `(sin-to-cos|cos-to-sin)`")));
}

}  // namespace
}  // namespace reaxis
