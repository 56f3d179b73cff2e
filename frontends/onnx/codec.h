// Between the bytes of an ONNX file and a Model. Weights are not copied either way: decoded tensors
// borrow from the file, and encoded ones are read only as they are written.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontends/common/files.h"
#include "frontends/common/model_facts.h"
#include "frontends/onnx/model.h"

namespace reaxis::onnx {

/// Where a tensor's data lies outside the model's file.
struct ExternalPlace {
  std::string location;
  int64_t offset = 0;
  int64_t length = 0;
};

using ExternalLoader = std::function<MappedFile(const ExternalPlace&)>;
/// Returns nothing for a tensor that is to stay in the model's file.
using ExternalPlacer = std::function<std::optional<ExternalPlace>(const Tensor&)>;

/// Without a loader, external data is refused.
Model decodeModel(const MappedFile& file, const ExternalLoader& load = {});

/// Encoded bytes, in which tensors stand for their data.
class Encoded {
 public:
  void append(std::string_view bytes);
  void append(const Tensor& tensor);
  /// These add a length-delimited field.
  void appendField(int number, std::string_view payload);
  void appendField(int number, const Encoded& payload);

  int64_t size() const { return std::ssize(plain_) + tensorBytes_; }
  void write(const std::function<void(std::string_view)>& sink) const;

 private:
  struct PlacedTensor {
    /// How many of the plain bytes come before it.
    size_t position;
    Tensor data;
  };

  void startField(int number, int64_t size);

  std::string plain_;
  std::vector<PlacedTensor> tensors_;
  int64_t tensorBytes_ = 0;
};

Encoded encodeModel(const Model& model, const ExternalPlacer& place = {});

/// The doc_string and the metadata_props, which lie in Model::rest.
ModelMetadata propertiesOf(const Model& model);
void addProperties(Model& model, const ModelMetadata& properties);

/// For the parts of a file that wait inside a Graph until it is written.
std::string toBytes(const Model& model);
std::string toBytes(const GraphForm& graph);
std::string toBytes(const NodeForm& node);
GraphForm graphFromBytes(std::string bytes);
NodeForm nodeFromBytes(std::string bytes);

}  // namespace reaxis::onnx
