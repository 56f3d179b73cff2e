// TFLite (LiteRT) files.
#pragma once

#include <map>
#include <string>

#include "frontends/common/endpoints.h"
#include "frontends/common/model_facts.h"
#include "passes/target/named_target.h"

namespace reaxis {

struct TfliteReadOptions {
  /// The key of the only signature to read; empty for all.
  std::string signature;
  /// Operators that writeTflite could not put together again stay opaque.
  bool forTflite = false;
  /// See LoadOptions.
  std::map<std::string, Ints> inputShapes;
};

/// Throws Error, naming the place in the file, for a model that is not valid.
Graph readTflite(const Readable& source, const TfliteReadOptions& options = {});

/// Shows the operators of a file as they are, even those that readTflite would refuse.
void inspectTflite(const Readable& source, const Inspect& inspect);

/// Empty for a graph that did not come from TFLite.
ModelMetadata tfliteMetadataOf(const Graph& graph);
Inventory tfliteInventoryOf(const Readable& source);

struct TfliteOptions {
  /// Store float weights as float16. The runtime still computes in float32.
  bool float16Weights = false;
  /// Sees the operators before the file exists.
  Inspect inspect;
  /// For a graph that did not come from TFLite.
  ModelMetadata metadata;
};

NamedTarget tfliteTarget();

/// Takes a graph that has passed the check for tfliteTarget(). Throws Error before any file exists.
void writeTflite(const Graph& graph, const Writable& output, const TfliteOptions& options = {});

}  // namespace reaxis
