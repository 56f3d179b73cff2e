// Tensors that lie in files next to a model.
#pragma once

#include <filesystem>
#include <map>

#include "frontends/common/endpoints.h"
#include "frontends/onnx/codec.h"

namespace reaxis::onnx {

/// Maps each data file once, and refuses whatever lies outside the model's folder or that file.
class ExternalReader {
 public:
  ExternalReader(const Readable& model, bool allowLinks);

  MappedFile load(const ExternalPlace& place);
  bool wasUsed() const { return !files_.empty(); }

 private:
  std::filesystem::path confined(const std::string& location) const;

  /// Empty for a model in memory.
  std::filesystem::path folder_;
  bool allowLinks_;
  std::map<std::string, MappedFile> files_;
};

/// Writes the model with its large tensors in a second file, `<name>.data`. Two files cannot be
/// replaced in one step, so an existing data file with other contents, which the previous output or
/// the source may need, is left alone and the new one is `<name>.1.data`, and so on.
void writeWithExternalData(const Model& model, const std::filesystem::path& path);

}  // namespace reaxis::onnx
