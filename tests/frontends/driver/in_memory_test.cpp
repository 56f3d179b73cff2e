// Conversions of graphs and bytes, and a caller's passes within a conversion.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <future>

#include "frontends/common/files.h"
#include "reaxis/error.h"
#include "reaxis/io.h"
#include "reaxis/rewrite.h"
#include "reaxis/text.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kPooled = R"(graph(%x: f32[1, 3, 4, 5]) {
  %p = max_pool(%x) {window = [2, 2]}
  %s = add(%p, %p)
  %r = relu(%s)
  %y = tile(%r) {repeats = [1, 2, 1, 1]}
  return %y })";

Strings opNamesOf(const Graph& graph) {
  Strings names;
  graph.forEachNode([&](NodeId id) { names.push_back(graph[id].def->name); });
  return names;
}

/// Replaces each `from` by `to`, which need not compute the same.
Pass replacing(const std::string& from, const std::string& to) {
  return {"replace", [=](Graph& graph) {
            const auto apply = [&](const Match& match) -> Replacement {
              return ValueIds{match.builder().add(to, {match.operand(0)})};
            };
            return applyRewrites(graph, {{"replace", {from}, apply}});
          }};
}

class InMemory : public testing::TestWithParam<std::string> {};

TEST_P(InMemory, GivesTheBytesOfTheFiles) {
  const std::string stem = fmt::format("{}reaxis-memory-{}.", testing::TempDir(), getpid());
  const std::string source = stem + GetParam();
  const Graph graph = loadBytes(convertBytes(kPooled, GetParam()).bytes);
  save(graph, source);
  const std::string model = saveBytes(graph, GetParam());
  EXPECT_EQ(model, mapFile(source).text());
  for (const std::string format : {"onnx", "tflite", "rx"}) {
    const ConvertOptions options = {.layout = {.to = "NHWC"}, .verify = true};
    const std::string output = stem + "out." + format;
    // An overload of convert would break a caller like this one.
    const ConvertSummary summary = std::async(convert, source, output, options).get();
    const ConvertedBytes result = convertBytes(model, format, options);
    EXPECT_EQ(result.bytes, mapFile(output).text());
    EXPECT_EQ(result.summary.after, summary.after);
    EXPECT_EQ(result.summary.largestError, 0);
    std::filesystem::remove(output);
  }
  std::filesystem::remove(source);
}

TEST_P(InMemory, AGraphOutlivesItsBytes) {
  const Graph source = parseText(R"(graph(%x: f32[2048]) {
    %w = constant f32[2048] seeded(1)
    %y = mul(%x, %w)
    return %y })");
  std::string bytes = saveBytes(source, GetParam());
  const Graph loaded = loadBytes(bytes);
  bytes.assign(bytes.size(), '\0');
  EXPECT_EQ(valueDifference(source, loaded), "");
}

TEST_P(InMemory, AConvertedGraphIsWhatWouldBeWritten) {
  ConvertOptions options = {.layout = {.to = "NHWC"}, .verify = true};
  if (GetParam() != "rx") options.save.target = GetParam() == "onnx" ? "onnxruntime" : "xnnpack";
  Graph graph = parseText(kPooled);
  const ConvertSummary summary = convertGraph(graph, options);
  // The input, and the result of the pool.
  EXPECT_EQ(summary.after, (Movement{2, 4 * (3 * 4 * 5 + 3 * 3 * 4)}));
  EXPECT_EQ(summary.largestError, 0);
  EXPECT_EQ(summary.fit.has_value(), GetParam() != "rx");
  EXPECT_EQ(saveBytes(graph, GetParam(), options.save),
            convertBytes(kPooled, GetParam(), options).bytes);
}

INSTANTIATE_TEST_SUITE_P(Formats, InMemory, testing::Values("onnx", "tflite", "rx"));

TEST(Bytes, ErrorsNameTheCause) {
  EXPECT_THAT([] { loadBytes(""); }, ThrowsMessage<Error>(HasSubstr("an empty file")));
  EXPECT_THAT([] { loadBytes("version https://git-lfs.github.com/spec/v1"); },
              ThrowsMessage<Error>(HasSubstr("a Git LFS pointer")));
  EXPECT_THAT([] { loadBytes("\xef\xbb\xbf// A comment.\r\ngraph() { return %y }"); },
              ThrowsMessage<Error>(HasSubstr("model.rx:2:")));
  EXPECT_THAT([] { convertBytes(kPooled, "pb"); },
              ThrowsMessage<Error>(HasSubstr("format: expected one of onnx, rx, tflite")));
}

TEST(Bytes, HoldTheWeightsThatAFileKeptApart) {
  Graph graph = parseText(R"(graph(%x: f32[2048]) {
    %w = constant f32[2048] seeded(1)
    %y = mul(%x, %w)
    return %y })");
  graph.attributes.set("onnx.external_data", true);
  EXPECT_EQ(valueDifference(graph, loadBytes(saveBytes(graph, "onnx"))), "");

  const StagedOutputs neverPublished;
  const std::string path = fmt::format("{}reaxis-apart-{}.onnx", testing::TempDir(), getpid());
  save(graph, path);
  EXPECT_THAT([&] { loadBytes(mapFile(path).text()); },
              ThrowsMessage<Error>(HasSubstr("a model in memory has no folder")));
}

TEST(CallersPasses, SeeTheLayoutsBeforeAndAfter) {
  Strings layouts;
  const Pass look = {"look", [&](Graph& graph) {
                       graph.forEachNode([&](NodeId id) {
                         if (graph[id].is("max_pool"))
                           layouts.push_back(graph.op(graph[id]).text("layout"));
                       });
                       return false;
                     }};
  convertBytes(kPooled, "tflite", {.beforeLayout = {look}, .afterLayout = {look}});
  EXPECT_THAT(layouts, ElementsAre("NCHW", "NHWC"));
}

TEST(CallersPasses, WhatTheyAddIsLegalized) {
  const std::string text = "graph(%x: f32[3]) { %y = tanh(%x) return %y }";
  const Pass pass = replacing("tanh", "softsign");
  for (const ConvertOptions& options :
       {ConvertOptions{.beforeLayout = {pass}}, ConvertOptions{.afterLayout = {pass}}}) {
    EXPECT_THAT(opNamesOf(loadBytes(convertBytes(text, "tflite", options).bytes)),
                testing::IsSupersetOf({"abs", "add", "div"}));
  }
}

TEST(CallersPasses, AWrongOneFailsVerificationAndLeavesTheGraph) {
  Graph graph = parseText(kPooled);
  const ConvertOptions options = {.verify = true, .afterLayout = {replacing("relu", "neg")}};
  EXPECT_THAT([&] { convertGraph(graph, options); },
              ThrowsMessage<Error>(HasSubstr("the result differs from the source")));
  EXPECT_EQ(toText(graph), toText(parseText(kPooled)));
}

}  // namespace
}  // namespace reaxis
