// From a Model to a graph.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "frontends/tflite/model.h"
#include "frontends/tflite/tflite.h"
#include "reaxis/builder.h"

namespace reaxis::tflite {

Graph importModel(const Model& model, const TfliteReadOptions& options);

/// What the subgraphs of one model share.
struct ImportState {
  const Model& model;
  Graph& graph;
  bool forTflite;
  /// How much more work may be done, in tensors, operators and kilobytes. A subgraph is read or
  /// copied again for each of its callers.
  int64_t budget;
  /// The entry of the model that is being read, and how deep in its calls.
  int entry = 0;
  int depth = 0;
  /// See WhileImport. By operator, the inputs and axes whose extents change.
  std::map<const Operator*, std::set<std::pair<int, int>>> changingExtents;
  int64_t foldedBytes = 0;
  /// Whether the entry's static extents are going to change, even those after a reshape.
  bool isResized = false;
};

/// Adds the operators of a subgraph to a region, and gives the values of its outputs.
ValueIds importSubgraph(ImportState& state, int64_t number, RegionId region,
                        const ValueIds& inputs);

/// The values of the tensors of one subgraph.
class TensorValues {
 public:
  TensorValues(const Subgraph& subgraph, Builder builder)
      : subgraph_(subgraph),
        builder_(builder),
        stored_(subgraph.tensors.size(), ValueId::None),
        real_(stored_) {}

  const Subgraph& subgraph() const { return subgraph_; }
  Builder& builder() { return builder_; }

  void bind(TensorId tensor, ValueId value);
  /// The elements as the file has them; throws Error if nothing has written them.
  ValueId stored(TensorId tensor);
  /// The same, but a constant that a Tensor cannot hold is the list of its bytes.
  ValueId verbatim(TensorId tensor);
  /// What they stand for, which differs for a quantized tensor.
  ValueId real(TensorId tensor);

  /// `op` is "quantize" or "dequantize".
  ValueId convert(std::string_view op, ValueId x, DType codes, const Quantization& parameters);

 private:
  ValueId constantFor(const TensorInfo& tensor);

  const Subgraph& subgraph_;
  Builder builder_;
  ValueIds stored_, real_;
  /// By their place in the file, which several tensors may share.
  std::map<std::tuple<const std::byte*, DType, Ints>, ValueId> weights_;
};

/// Whether kernels take its elements for codes. Only as a bias do wider integers count as such.
bool isQuantized(const TensorInfo& tensor);
/// Whether the IR can compute with it, as numbers or as codes.
bool holdsNumbers(const TensorInfo& tensor);

}  // namespace reaxis::tflite
