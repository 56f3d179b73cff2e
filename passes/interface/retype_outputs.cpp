// retype-outputs gives a quantized model's codes as they are, and casts any other output.
#include <cmath>

#include "passes/interface/interface.h"
#include "passes/interface/port_codes.h"
#include "passes/interface/port_names.h"
#include "passes/legalize/expression.h"

namespace reaxis {
namespace {

/// Formats leave a cast of a float beyond the integers' range undefined, so it is clipped first.
Expression clippedAndCast(Expression x, DType dtype) {
  if (!isFloat(x.type().dtype) || !isInteger(dtype) || bitWidth(dtype) > 16) return x.cast(dtype);
  return (bitWidth(x.type().dtype) < 32 ? x.cast(DType::F32) : x).saturated(dtype);
}

/// The codes that the output is to be, if it is to be any.
std::optional<Coding> wantedCoding(const Graph& graph, size_t position, DType dtype) {
  if (const std::optional<Coding> gives = codingOfOutput(graph, position)) {
    check(isFloat(dtype) || gives->in(dtype),
          "it is {}, so expected floats or integers of that width, found {}", toString(*gives),
          dtype);
    return gives->in(dtype);
  }
  const Value& value = graph[graph.body().results[position]];
  if (!isInteger(dtype) || !isFloat(value.type.dtype)) return std::nullopt;
  const std::optional<Coding> before = codingBeforeOutput(graph, position);
  if (before && before->in(dtype)) return before->in(dtype);
  // A cast would turn its probabilities into zeros where the user expects codes.
  check(bitWidth(dtype) > 16 || !hasQuantizedActivations(graph),
        "the model is quantized, but {}, so there is no scale for {}",
        before ? "its codes are " + toString(before->dtype) : "computes this output in floats",
        dtype);
  return std::nullopt;
}

/// Returns a note.
std::string retypeOutput(Graph& graph, size_t position, DType dtype) {
  Builder builder(graph);
  Port& port = graph.outputs[position];
  const Expression old(builder, graph.body().results[position]);
  check(isComputable(old.type().dtype) && old.type().ranked,
        "expected numbers of a known rank, found {}", old.type());
  check(isComputable(dtype) && bitWidth(dtype) >= 8, "cannot be given as {}", dtype);
  check(!hasPortNamed(graph.inputs, port.name), "it is an input too");
  const std::optional<Coding> gives = codingOfOutput(graph, position);
  const std::optional<Coding> wanted = wantedCoding(graph, position, dtype);
  const Expression real = gives ? old.with(gives->dequantize(builder, old)) : old;
  const ValueId result =
      wanted ? wanted->quantize(builder, real.cast(DType::F32)) : clippedAndCast(real, dtype);
  if (graph[old].name == port.name) graph[old].name += "_" + toString(old.type().dtype);
  graph[result].name = port.name;
  graph.body().results[position] = result;
  if (port.declared) port.declared->dtype = dtype;
  if (wanted) recordCoding(graph, port.name, *wanted);
  const char* how = gives ? "dequantized" : "cast";
  return fmt::format(
      "Output `{}` is now {}.", port.name,
      wanted ? toString(*wanted) : fmt::format("{}, {} from {}", dtype, how, old.type().dtype));
}

}  // namespace

Pass retypeOutputs(std::map<std::string, DType> types, SharedNotes notes) {
  return {"retype-outputs", [types = std::move(types), notes = std::move(notes)](Graph& graph) {
            const size_t oldValues = graph.valueCount();
            for (const auto& entry : types) {
              const size_t position = portNamed(graph.outputs, entry.first, "output");
              if (graph[graph.body().results[position]].type.dtype == entry.second) continue;
              addNote(notes,
                      withContext([&] { return fmt::format("output `{}`", entry.first); },
                                  [&] { return retypeOutput(graph, position, entry.second); }));
            }
            joinCodes(graph, oldValues);
            return graph.valueCount() > oldValues;
          }};
}

}  // namespace reaxis
