#include "frontends/common/lookalike.h"

#include "core/support/check.h"

namespace reaxis {

std::string_view lookalike(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 4096);
  const auto has = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  const auto hasAt = [&](size_t offset, std::string_view text) {
    return head.size() > offset && head.substr(offset).starts_with(text);
  };
  if (head.empty()) return "an empty file";
  if (head.starts_with("version https://git-lfs"))
    return "a Git LFS pointer; `git lfs pull` fetches the model";
  if (head.starts_with("PK\3\4"))
    return has("data.pkl") || has("/data/")
               ? "a PyTorch checkpoint; export it with torch.onnx.export"
               : "a zip archive, such as a PyTorch checkpoint or a Keras model";
  if (head[0] == '\x80')
    return "a pickle, such as a PyTorch checkpoint; export it with torch.onnx.export";
  if (head.starts_with("\x89HDF")) return "an HDF5 file, such as a Keras model";
  if (hasAt(4, "TFL3")) return "a TFLite model";
  if (hasAt(4, "ORTM")) return "a model in ONNX Runtime's own format";
  if (hasAt(8, "{\"")) return "a safetensors file, which holds only weights";
  if (head.starts_with("\x08\x01\x12") && has("serve"))
    return "a TensorFlow SavedModel; convert it with tf2onnx";
  if (head[0] == '\n' && (has("Placeholder") || has("\x12\x05"
                                                    "Const")))
    return "a TensorFlow graph; convert it with tf2onnx";
  // The IR version is the first field.
  if (head[0] == '\x08' && head.size() > 1 && head[1] >= 3 && head[1] < ' ') return "an ONNX model";
  if (has("ir_version:")) return "ONNX's text syntax; onnx.parser.parse_model makes a model of it";
  if (has("<html") || has("<!DOCTYPE")) return "a web page";
  return "";
}

void refuseLookalike(std::string_view bytes, std::string_view expected) {
  const std::string_view found = lookalike(bytes);
  check(found.empty() || found == expected, "expected {}, found what looks like {}", expected,
        found);
}

}  // namespace reaxis
