#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/import/importer.h"
#include "frontends/tflite/operations.h"

namespace reaxis {

Graph readTflite(const std::filesystem::path& path, const TfliteReadOptions& options) {
  return tflite::importModel(tflite::decode(mapFile(path)), options);
}

void inspectTflite(const std::filesystem::path& path, const Inspect& inspect) {
  inspect(tflite::programOf(tflite::decode(mapFile(path))));
}

}  // namespace reaxis
