#include "reaxis/text.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <limits>

#include "core/support/check.h"
#include "reaxis/builder.h"

namespace reaxis {
namespace {

using testing::HasSubstr;

std::string errorOf(const std::string& text) {
  try {
    parseText(text, "a.rx");
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

Tensor readBack(const Tensor& data) {
  Graph graph;
  Builder builder(graph);
  builder.output("y", builder.constant(data));
  const Graph parsed = parseText(toText(graph));
  return *parsed.constant(parsed.body().results[0]);
}

TEST(Text, KeepsEveryBitOfEveryElementType) {
  std::vector<uint8_t> bytes(16 * 300);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = i * 37 + i / 256;
  for (int code = 0; code <= static_cast<int>(DType::String); ++code) {
    const auto dtype = static_cast<DType>(code);
    const auto tensorAt = [&](int first, const Ints& shape) {
      return Tensor::build(dtype, shape, [&](std::span<std::byte> out) {
        std::ranges::copy(std::as_bytes(std::span(bytes).subspan(first, out.size())), out.begin());
      });
    };
    std::vector<Tensor> samples = {tensorAt(0, {2, 150}), tensorAt(1, {2, 1, 3}), tensorAt(0, {0})};
    for (int first = 0; first < 256; ++first) samples.push_back(tensorAt(first, {}));
    for (const Tensor& data : samples) ASSERT_TRUE(readBack(data) == data) << toString(data.type());
  }
}

TEST(Text, KeepsAttributesOfEveryType) {
  using Limits = std::numeric_limits<double>;
  Graph graph;
  graph.attributes = {
      {"flag", true},
      {"lowest", INT64_MIN},
      {"whole", 2.0},
      {"a.b", Floats{0.1, -0.0, 1e300, Limits::denorm_min(), -Limits::infinity()}},
      {"nan", Limits::quiet_NaN()},
      {"bytes", std::string("\0\xff\"\\\r\n\t\xc3\xa9\xc3", 10)},
      {"type", DType::BF16},
      {"no_dims", Dims{}},
      {"no_floats", Floats{}},
      {"no_strings", Strings{}},
      {"strings", Strings{"a", ""}},
      {"quoted_symbol", Dims{Dim::symbol("a b")}},
      {"misleading_symbols", Dims{Dim::symbol("inf"), Dim::symbol("min")}},
      {"expression", Dims{-max(Dim::symbol("a"), 3) * 2 - floorDiv(Dim::symbol("?1"), 4) - 1}},
      {"tensor", Tensor::list({1, 2})},
  };
  EXPECT_TRUE(parseText(toText(graph)).attributes == graph.attributes) << toText(graph);
}

constexpr const char* kFullText = R"(reaxis 1
graph "a net"(
  %x: f32[n <= 8, rgb: 3] as "x:0" declared f32[batch, ?],
  %"0": i8[2] default i8[2] [1, -2],
  %list: unknown[*]
) attributes {"onnx.opset" = 13} from {extra = "\x00"} {
  %x#2, %0 = opaque(%x, _, %list) : f32[?0], f16[*] from {name = "模型", domain = "d", kind = "K"}
  opaque(%"0") region(%a/b.c: i8[]) from {name = "body"} {
    yield
  }
  return %x#2, %0 as "" declared f16[*], %x as copy
}
)";

TEST(Text, KeepsNamesPortsAndOrigins) {
  const Graph graph = parseText(kFullText);
  EXPECT_EQ(toText(graph), kFullText);
  EXPECT_EQ(graph.inputs[0].name, "x:0");
  EXPECT_EQ(graph.inputs[1].name, "0");
  EXPECT_EQ(graph[graph.body().results[0]].name, "x");
  EXPECT_EQ(graph[graph.body().results[1]].name, "");
  EXPECT_EQ(graph[graph.body().nodes[0]].operands[1], ValueId::None);
}

TEST(Text, ReadsFilesAsEditorsSaveThem) {
  std::string saved = "\xef\xbb\xbf";
  for (const char c : std::string(kFullText)) {
    saved += c == '\n' ? " // a \"comment\r\n\t" : std::string(1, c);
  }
  EXPECT_EQ(toText(parseText(saved + "// no final newline")), kFullText);
}

TEST(Text, RefusesToReadADumpThatLeftDataOut) {
  const Graph graph = parseText("graph() { %w = constant f32[100] seeded(1) return %w }");
  EXPECT_THAT(errorOf(dump(graph)), HasSubstr("a.rx:2:26: this is a dump"));
}

TEST(Text, ReadsBackAnOpOfAnyName) {
  for (const std::string name : {"npu.conv", "a.b.2d", "npu::conv", "my op", "2x", "npu."}) {
    OpDef def = opNamed("relu");
    def.name = name;
    registerOp(def);
    Graph graph;
    Builder builder(graph);
    builder.output("y", builder.add(name, {builder.input("x", {DType::F32, {2}})}));
    for (const std::string& text : {toText(graph), dump(graph)}) {
      const Graph parsed = parseText(text);
      EXPECT_EQ(parsed[parsed.body().nodes.at(0)].def->name, name);
    }
  }
  EXPECT_THAT(dump(parseText("graph(%x: f32[2]) { %y = npu.conv(%x) return %y }")),
              HasSubstr("%y = npu.conv(%x)"));
}

TEST(Text, ADeclaredTypeIsOnlyALabel) {
  EXPECT_EQ(errorOf("graph(%x: f32[2] declared f32[4611686018427387904, 5]) { return }"),
            "no error");
}

TEST(Text, PointsAtAnError) {
  EXPECT_EQ(errorOf("graph(%\"é\": f32[2]) {\r\n\t%y = add(%\"é\", %z)\r\n"),
            "a.rx:2:17: this value is not defined before here, in this region or one around it\n"
            " %y = add(%\"é\", %z)\n"
            "                ^");
}

TEST(Text, SaysWhatItExpected) {
  const auto body = [](const std::string& nodes) {
    return "graph(%x: f32[2]) {" + nodes + " return }";
  };
  const auto constant = [&](const std::string& text) { return body("%c = constant " + text); };
  const auto repeated = [](const std::string& text) {
    return fmt::to_string(fmt::join(Strings(5000, text), ""));
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "1:1: expected 'graph', found the end of the file"},
      {"reaxis 2 graph() { return }", "version 1 or older, found version 2"},
      {"graph() { return } more", "expected the end of the file, found 'more'"},
      {"graph() { }", "expected a node or 'return', found '}'"},
      {"graph(%x: f32[-1])", "expected an extent of 0 or more, or ?, found -1"},
      {"graph(%x: float[1])", "expected a type such as f32[2, 3], found 'float'"},
      {"graph(%x: f32[2*n])", "symbol 'n' is not the extent of any earlier value"},
      {"graph(%x: f32[floordiv(1, 0)])", "1:15: an extent is divided by zero"},
      {"graph(%x: f32[4611686018427387904*2])", "overflows"},
      {"graph(%x: f32[] as a, %y: f32[] as a)", "two inputs are named `a`"},
      {"graph(%x: f32[2] default f32[3] 0)", "expected a default of type f32[2], found f32[3]"},
      {"graph(%x: f32[n] default i8[3] 0)", "expected a default of type f32[n], found i8[3]"},
      {"\xff\xfeg", "expected UTF-8, found UTF-16"},
      {"graph \"a", "no closing quote"},
      {R"(graph "\q")", R"(\xNN, found \q)"},
      {"graph \x01", R"(unexpected character "\x01")"},
      {body("%x = relu(%x)"), "defined twice"},
      {body("%y = rleu(%x)"), "unknown op 'rleu'"},
      {body("%y, %z = relu(%x)"), "expected names for 1 results, found 2"},
      {body("%y = relu(%x) {a = 1, a = 2}"), "given twice"},
      {body("opaque() region { %t = relu(%x) yield } %y = relu(%t)"), "not defined"},
      {constant("i8[] 300"), "300 does not fit in i8"},
      {constant("i8[] 0.5"), "expected an integer, found '0.5'"},
      {constant("f16[] 1e6"), "does not fit in f16"},
      {constant("f32[] 1e60"), "1e60 is out of range"},
      {constant("u8[2] seeded(1, 0, 300)"), "expected a range of u8 values, found 0 to 300"},
      {constant("i8[2, 2] [[1, 2, 3], [4]]"), "expected 2 elements, found 3"},
      {constant("i8[2] hex \"00\""), "expected 4 hexadecimal digits, found 2"},
      {constant("i8[1] hex \"0g\""), "expected a hexadecimal byte"},
      {constant("f32[n] 0"), "expected a constant with a static shape"},
      {constant("f32[100000, 100000] 0"), "at most 67108864 repeated or seeded elements"},
      {constant("f32[4294967296, 4294967296] [0]"), "overflows"},
      {"graph(%x: f32[4294967296, 4294967296])", "expected at most 2^48 elements"},
      {"graph(%x: f32[" + repeated("1,"), "at most 32 axes"},
      {"graph(%x: f32[" + repeated("("), "nests deeper than 256"},
      {body(repeated("opaque() region {")), "regions nest deeper than 32"},
  };
  for (const auto& [text, message] : cases) {
    const std::string error = errorOf(text);
    EXPECT_THAT(error.substr(0, error.find('\n')), HasSubstr(message));
    EXPECT_THAT(error, testing::StartsWith("a.rx:1:"));
    EXPECT_THAT(error, testing::EndsWith("^"));
  }
}

}  // namespace
}  // namespace reaxis
