#include "frontends/testing/ir_case.h"

#include <algorithm>

#include "core/support/check.h"
#include "frontends/driver/check_models.h"
#include "frontends/testing/case_file.h"
#include "frontends/testing/line_diff.h"
#include "frontends/testing/stand_ins.h"
#include "frontends/testing/test_values.h"
#include "frontends/text/printer.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

/// A set with booleans comes twice, once negated, so that both branches of an `if` run.
std::vector<NamedTensors> inputSets(const Graph& graph, const CaseFile& parsed) {
  std::vector<NamedTensors> sets;
  for (const SymbolSizes& sizes : parsed.sizes) {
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

std::vector<Tensor> outputsOf(const Graph& graph, const NamedTensors& inputs,
                              std::string_view when) {
  try {
    return evaluateWithStandIns(graph, inputs);
  } catch (const Error& error) {
    fail(
        "cannot evaluate the graph {} the passes: {}\n"
        "The comments `// sizes:`, `// port:` and `// no-evaluation:` say how to evaluate it.",
        when, error.what());
  }
}

void checkValues(const Graph& before, const Graph& after, const CaseFile& parsed) {
  for (NamedTensors& inputs : inputSets(before, parsed)) {
    std::vector<Tensor> expected = outputsOf(before, inputs, "before");
    checkStatedValues(before, expected, parsed.values);
    for (auto& [name, data] : inputs) data = inChangedLayout(data, name, true, parsed.ports);
    for (size_t i = 0; i < expected.size(); ++i)
      expected[i] = inChangedLayout(expected[i], before.outputs[i].name, false, parsed.ports);
    const std::string difference =
        valueDifference(expected, outputsOf(after, inputs, "after"), parsed.tolerance);
    if (!difference.empty()) fail("the passes changed the values: {}\n{}", difference, dump(after));
  }
}

void checkRoundTrip(const Graph& graph) {
  const std::string text = toText(graph);
  const std::string again = toText(parseText(text, "<printed>"));
  check(text == again, "this graph:\n{}reads back as:\n{}", text, again);
}

void checkError(const std::string& input, const std::string& name, const CaseFile& parsed) {
  std::string message = "no error";
  try {
    Graph graph = parseText(input, name);
    parsed.passes.run(graph);
    if (parsed.evaluates) evaluate(graph, testInputs(graph, parsed.sizes[0]));
  } catch (const Error& error) {
    message = error.what();
    const bool hasLine = message.starts_with(name + ':') && message[name.size() + 1] != ' ';
    // The further lines quote the source, and with it the expectation itself.
    if (hasLine) message = message.substr(0, message.find('\n'));
    const bool isInPlace = message.starts_with(fmt::format("{}:{}:", name, parsed.errorLine));
    if (message.find(parsed.error) != std::string::npos && (isInPlace || !hasLine)) return;
  }
  fail("expected the error \"{}\" for line {}, found: {}", parsed.error, parsed.errorLine, message);
}

IrCaseResult runCase(const std::string& text, const std::string& name) {
  const CaseFile parsed = parseCase(text, name);
  const ExpectedBlock expected = parsed.expected.value_or(ExpectedBlock{});
  std::string found;
  bool matchesAsNumbered = false;
  if (parsed.error.empty()) {
    const Graph before = parseText(text, name);
    Graph after = before;
    parsed.passes.run(after);
    if (parsed.evaluates) checkValues(before, after, parsed);
    checkRoundTrip(before);
    checkRoundTrip(after);
    found = dump(after);
    matchesAsNumbered = holdsDump(expected, text::numberedDump(after));
  } else {
    checkError(text, name, parsed);
  }
  if (holdsDump(expected, found)) return {.blessed = text};
  return {.diff = matchesAsNumbered ? "" : lineDiff(expected.dump, found),
          .blessed = withExpected(text, parsed, found)};
}

}  // namespace

IrCaseResult runIrCase(const std::string& text, const std::string& name) {
  try {
    return runCase(text, name);
  } catch (const Error& error) {
    return {.fault = error.what()};
  } catch (const std::exception& error) {
    return {.fault = fmt::format("internal error: {}", error.what())};
  }
}

}  // namespace reaxis
