#include "tests/support/ir_case.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "core/support/check.h"
#include "frontends/driver/check_models.h"
#include "passes/registry/option_syntax.h"
#include "reaxis/text.h"
#include "tests/support/moved_ops.h"
#include "tests/support/same_values.h"
#include "tests/support/stand_ins.h"

namespace reaxis {
namespace {

constexpr std::string_view kExpected = "// expected:\n";

struct Directives {
  PassManager passes;
  std::vector<SymbolSizes> sizes;
  std::vector<ChangedPort> ports;
  /// What some outputs must be, by name.
  NamedTensors values;
  std::string error;
  int errorLine = 0;
};

SymbolSizes parseSizes(std::istream& words) {
  SymbolSizes sizes;
  for (std::string word; words >> word;) sizes.insert(parseSymbolSize(word));
  return sizes;
}

/// NAME... FROM -> TO
void addPorts(std::istream& line, std::vector<ChangedPort>& ports) {
  const Strings words(std::istream_iterator<std::string>(line), {});
  check(words.size() >= 4 && words.end()[-2] == "->", "expected port: NAME... FROM -> TO");
  for (size_t i = 0; i + 3 < words.size(); ++i) {
    ChangedPort port;
    port.name = words[i];
    port.from = words.end()[-3];
    port.to = words.back();
    ports.push_back(port);
    port.isInput = true;
    ports.push_back(port);
  }
}

/// NAME = TENSOR
void addValue(std::istream& line, NamedTensors& values) {
  std::string name;
  std::string equals;
  std::string tensor;
  std::getline(line >> name >> equals, tensor);
  check(equals == "=", "expected value: NAME = TENSOR");
  values.emplace(
      name,
      evaluate(parseText(fmt::format("graph() {{ %y = constant {} return %y }}", tensor)), {})[0]);
}

Directives parseDirectives(const std::string& text) {
  Directives directives;
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const size_t comment = line.find("// ");
    if (comment == std::string::npos) continue;
    std::istringstream words(line.substr(comment + 3));
    std::string key;
    std::string rest;
    words >> key >> std::ws;
    if (key == "sizes:") directives.sizes.push_back(parseSizes(words));
    if (key == "port:") addPorts(words, directives.ports);
    if (key == "value:") addValue(words, directives.values);
    std::getline(words, rest);
    if (key == "passes:") directives.passes.add(rest);
    if (key == "expected-error:") {
      check(!rest.empty() && directives.error.empty(), "expected one error, with its message");
      directives.error = rest;
      directives.errorLine = number + (line.find_first_not_of(' ') == comment ? 1 : 0);
    }
  }
  if (directives.sizes.empty()) directives.sizes.emplace_back();
  return directives;
}

/// A set with booleans comes twice, once negated, so that both branches of an `if` run.
std::vector<NamedTensors> inputSets(const Graph& graph, const Directives& directives) {
  std::vector<NamedTensors> sets;
  for (const SymbolSizes& sizes : directives.sizes) {
    NamedTensors negated = sets.emplace_back(testInputs(graph, sizes));
    for (auto& [name, data] : negated) {
      if (data.dtype() != DType::Bool) continue;
      Ints bits = data.values<int64_t>();
      for (int64_t& bit : bits) bit = 1 - bit;
      data = Tensor::of(DType::Bool, data.shape(), bits);
    }
    if (negated != sets.back()) sets.push_back(negated);
  }
  return sets;
}

void checkStatedValues(const Graph& graph, const std::vector<Tensor>& results,
                       const NamedTensors& stated) {
  for (const auto& [name, value] : stated) {
    const auto port = std::ranges::find(graph.outputs, name, &Port::name);
    check(port != graph.outputs.end(), "expected the value of an output, found '{}'", name);
    const std::string difference =
        valueDifference({value}, {results[port - graph.outputs.begin()]});
    check(difference.empty(), "`{}` does not have its stated value: {}", name, difference);
  }
}

void checkValues(const Graph& before, const Graph& after, const Directives& directives) {
  for (NamedTensors& inputs : inputSets(before, directives)) {
    std::vector<Tensor> expected = evaluateWithStandIns(before, inputs);
    checkStatedValues(before, expected, directives.values);
    for (auto& [name, data] : inputs) data = inChangedLayout(data, name, true, directives.ports);
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[i] = inChangedLayout(expected[i], before.outputs[i].name, false, directives.ports);
    }
    const std::string difference = valueDifference(expected, evaluateWithStandIns(after, inputs));
    check(difference.empty(), "the passes changed the values: {}\n{}", difference, dump(after));
  }
}

void checkRoundTrip(const Graph& graph) {
  const std::string text = toText(graph);
  const std::string again = toText(parseText(text, "<printed>"));
  check(text == again, "this graph:\n{}reads back as:\n{}", text, again);
}

void checkError(const std::string& input, const std::string& name, const Directives& directives) {
  std::string message = "no error";
  try {
    Graph graph = parseText(input, name);
    directives.passes.run(graph);
    evaluate(graph, testInputs(graph, directives.sizes[0]));
  } catch (const Error& error) {
    message = error.what();
    const bool hasLine = message.starts_with(name + ':') && message[name.size() + 1] != ' ';
    // The further lines quote the source, and with it the expectation itself.
    if (hasLine) message = message.substr(0, message.find('\n'));
    const bool isInPlace = message.starts_with(fmt::format("{}:{}:", name, directives.errorLine));
    if (message.find(directives.error) != std::string::npos && (isInPlace || !hasLine)) return;
  }
  fail("expected the error \"{}\" for line {}, found: {}", directives.error, directives.errorLine,
       message);
}

std::string commentedOut(const std::string& text) {
  std::string comment;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) comment += "// " + line + '\n';
  return comment;
}

std::string blessedText(const std::string& text, const std::string& name) {
  std::string input = text.substr(0, text.find(kExpected));
  const Directives directives = parseDirectives(input);
  if (!directives.error.empty()) {
    checkError(input, name, directives);
    return input;
  }
  const Graph before = parseText(input, name);
  Graph after = before;
  directives.passes.run(after);
  checkValues(before, after, directives);
  checkRoundTrip(before);
  checkRoundTrip(after);
  input.erase(input.find_last_not_of('\n') + 1);
  return fmt::format("{}\n\n{}{}", input, kExpected, commentedOut(dump(after)));
}

}  // namespace

IrCaseResult runIrCase(const std::string& text, const std::string& name) {
  try {
    return {.blessed = blessedText(text, name)};
  } catch (const Error& error) {
    return {.fault = error.what()};
  }
}

std::vector<SymbolSizes> sizesOfCase(const std::string& text) {
  return parseDirectives(text).sizes;
}

std::set<std::string> opsMovedByCase(const std::string& text, const std::string& name) {
  const std::string input = text.substr(0, text.find(kExpected));
  const Directives directives = parseDirectives(input);
  if (!directives.error.empty()) return {};
  const Graph before = parseText(input, name);
  Graph after = before;
  directives.passes.run(after);
  return movedOps(before, after);
}

}  // namespace reaxis
