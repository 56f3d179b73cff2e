// The scales and zero points that belong to inputs and outputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reaxis/builder.h"

namespace reaxis {

/// real = scale * (code - zeroPoint), for a whole tensor.
struct Coding {
  DType dtype;
  float scale;
  int64_t zeroPoint;

  /// The same real numbers in a type of the same width, which may have the other sign.
  std::optional<Coding> in(DType other) const;
  ValueId quantize(Builder& builder, ValueId real) const;
  ValueId dequantize(Builder& builder, ValueId codes) const;

  friend bool operator==(const Coding&, const Coding&) = default;
};

/// Such as "u8, with scale 0.5 and zero point 128".
std::string toString(const Coding& coding);

/// For a port of integers that stand for real numbers.
std::optional<Coding> codingOfInput(const Graph& graph, size_t position);
std::optional<Coding> codingOfOutput(const Graph& graph, size_t position);

/// For a port of floats: each way in which the graph quantizes the input as it comes, and the way
/// in which it has dequantized the output.
std::vector<Coding> codingsAfterInput(const Graph& graph, size_t position);
std::optional<Coding> codingBeforeOutput(const Graph& graph, size_t position);

/// A graph remembers the coding of a port, since no op shows it if an opaque one reads the codes.
void recordCoding(Graph& graph, const std::string& port, const Coding& coding);
std::optional<Coding> recordedCoding(const Graph& graph, const std::string& port, DType dtype);

/// Whether any node makes codes of values that are known only at run time, or reads such codes.
bool hasQuantizedActivations(const Graph& graph);

/// Removes each quantize that undoes a dequantize, with or without views between the two, if one of
/// them makes a value that the graph has gained since it had `oldValues`.
void joinCodes(Graph& graph, size_t oldValues);

}  // namespace reaxis
