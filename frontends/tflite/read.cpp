#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/import/importer.h"
#include "frontends/tflite/operations.h"

namespace reaxis {

Graph readTflite(const Readable& source, const TfliteReadOptions& options) {
  return tflite::importModel(tflite::decode(source.contents()), options);
}

void inspectTflite(const Readable& source, const Inspect& inspect) {
  inspect(tflite::programOf(tflite::decode(source.contents())));
}

}  // namespace reaxis
