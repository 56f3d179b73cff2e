// What a Graph keeps of its ONNX file, in attributes and origins that passes do not look at.
#pragma once

#include <optional>
#include <string_view>

#include "frontends/onnx/model.h"
#include "reaxis/graph.h"

namespace reaxis::onnx {

/// Graph attributes: the version of the default domain, and whether the source had external data.
constexpr std::string_view kOpsetAttribute = "onnx.opset";
constexpr std::string_view kExternalDataAttribute = "onnx.external_data";

/// On an opaque node, the positions of the results that the ONNX node does not name.
constexpr std::string_view kOmittedAttribute = "onnx.omitted";

/// The kinds of opaque nodes that stand for initializers without a plain form.
constexpr std::string_view kRawInitializer = "onnx.initializer";
constexpr std::string_view kSparseInitializer = "onnx.sparse_initializer";

/// The opset of a graph that did not come from ONNX, unless its ops need a newer one.
constexpr int kDefaultOpset = 17;
/// Before raising it, compare each op's newer schemas with what its mapping takes it to mean.
constexpr int kNewestKnownOpset = 29;

/// The opset that the graph has to keep.
std::optional<int> fixedOpset(const Graph& graph);

/// Whether the graph was read from an ONNX file.
bool hasEnvelope(const Graph& graph);

/// The envelope is the model without the nodes and constants of its graph.
void storeEnvelope(Graph& graph, const Model& envelope);
std::optional<Model> loadEnvelope(const Graph& graph);
/// The same for a subgraph; it is kept in the origin of its region.
GraphForm shellOf(const GraphForm& graph);

/// A -1 in a Reshape is ambiguous beside an extent of 0, so where the source has one, it shows that
/// the other extents are never 0, and the exporter may rely on that too.
void noteNeverZero(Graph& graph, const Dim& extent);
bool isNeverZero(const Graph& graph, const Dim& extent);

/// How a file can declare the type: extents other than numbers and named symbols are unknown.
Type labelsOf(const Type& type);

}  // namespace reaxis::onnx
