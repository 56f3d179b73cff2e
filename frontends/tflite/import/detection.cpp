// The operators that suppress boxes, and the custom one that ends TensorFlow's SSD detectors.
#include <flatbuffers/flexbuffers.h>

#include <cmath>

#include "frontends/tflite/import/operator_import.h"
#include "passes/legalize/index_math.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

// The kernel's arithmetic on codes has roundings of its own.
ValueIds readSuppression(In& in) {
  const bool isV5 = in.op().code == "NON_MAX_SUPPRESSION_V5";
  declineUnless(in.inputCount() == (isV5 ? 6 : 5) && in.info(0).dtype == DType::F32);
  const ValueIds found = in.addAll("padded_suppression", in.inputs());
  return isV5 ? ValueIds{found[0], found[2], found[1]} : found;
}

struct PostProcess {
  int64_t classes, detections, classesPerDetection, detectionsPerClass;
  bool suppressesEachClass;
  float leastScore, overlap;
  /// What the encodings of y, x, the height and the width are divided by.
  Floats scales;
};

PostProcess postProcessOf(const std::string& options) {
  constexpr int64_t kUsualDetectionsPerClass = 100;
  const std::vector<uint8_t> bytes(options.begin(), options.end());
  declineUnless(flexbuffers::VerifyBuffer(bytes.data(), bytes.size()));
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
  const flexbuffers::Reference perClass = map["detections_per_class"];
  return {map["num_classes"].AsInt32(),
          map["max_detections"].AsInt32(),
          map["max_classes_per_detection"].AsInt32(),
          perClass.IsNull() ? kUsualDetectionsPerClass : perClass.AsInt32(),
          map["use_regular_nms"].AsBool(),
          map["nms_score_threshold"].AsFloat(),
          map["nms_iou_threshold"].AsFloat(),
          {map["y_scale"].AsFloat(), map["x_scale"].AsFloat(), map["h_scale"].AsFloat(),
           map["w_scale"].AsFloat()}};
}

/// [box, corner coordinate]. Further columns of the encodings are key points.
Expression decodedBoxes(Expression encodings, Expression anchors, const Floats& scales) {
  const Expression steps =
      encodings.sliced(1, 0, 4) / encodings.constant(Tensor::of(DType::F32, {4}, scales));
  const Expression sizes = anchors.sliced(1, 2, 2);
  const Expression centres = steps.sliced(1, 0, 2) * sizes + anchors.sliced(1, 0, 2);
  const Expression halves = steps.sliced(1, 2, 2).apply("exp") * 0.5 * sizes;
  const Expression low = centres - halves;
  return concatenated({low, centres + halves}, 1);
}

/// Lists with an entry for each detection, the best first.
struct Detections {
  Expression boxes, classes, scores;
};

class Detector {
 public:
  /// `scores` is [box, class], without the background.
  Detector(In& in, PostProcess options, Expression boxes, Expression scores)
      : in_(in), options_(std::move(options)), boxes_(boxes), scores_(scores) {}

  /// Each result is padded with zeros.
  ValueIds results() {
    const Detections found = options_.suppressesEachClass ? ofEachClass() : ofBestClasses();
    const int64_t slots = options_.detections * options_.classesPerDetection;
    const auto filled = [&](Expression list, const Dims& shape) {
      Dims high(list.rank(), 0);
      high[0] = slots;
      const Expression table = list.cast(DType::F32);
      if (!options_.suppressesEachClass) {
        high[0] = options_.detections;
        high[1] = options_.classesPerDetection - list.shape()[1];
      }
      return table.padded(Dims(list.rank(), 0), high).sliced(0, 0, high[0]).reshaped(shape);
    };
    return {filled(found.boxes, {1, slots, 4}), filled(found.classes, {1, slots}),
            filled(found.scores, {1, slots}),
            scores_.extent(found.scores.shape()[0]).reshaped({1})};
  }

 private:
  /// Rows of (0, class, box), for scores of [class, box]. A score may equal the threshold.
  Expression survivors(Expression scores, int64_t limit) {
    const Expression boxes = boxes_.unsqueezed(0);
    const Expression batch = scores.unsqueezed(0);
    const Expression overlap = scores.number(options_.overlap);
    const Expression least = nextFloat(scores.number(options_.leastScore), -1);
    return boxes.apply("non_max_suppression", {batch, in_.builder().list({limit}), overlap, least});
  }

  /// The values and the places of the largest elements along the last axis.
  std::pair<Expression, Expression> largest(Expression x, const Dim& count) {
    const ValueIds found =
        in_.addAll("top_k", {x, in_.builder().list({count})}, {{"axis", x.rank() - 1}});
    return {x.with(found[0]), x.with(found[1])};
  }

  static Expression column(Expression rows, int index) {
    return rows.sliced(1, index, 1).reshaped({rows.shape()[0]});
  }

  Detections ofEachClass() {
    const Expression byClass = scores_.transposed({1, 0});
    const Expression rows = survivors(byClass, options_.detectionsPerClass);
    const Expression scores = byClass.apply("gather_nd", {rows.sliced(1, 1, 2)});
    const auto [best, places] = largest(scores, min(rows.shape()[0], options_.detections));
    const Expression kept = rows.apply("gather", {places});
    return {boxes_.apply("gather", {column(kept, 2)}), column(kept, 1), best};
  }

  /// Here each detection has a further axis, for its best classes.
  Detections ofBestClasses() {
    const int64_t count = std::min(options_.classesPerDetection, options_.classes);
    const Expression kept =
        column(survivors(reducedAlong(scores_, "max", 1).unsqueezed(0), options_.detections), 2);
    const auto [scores, classes] = largest(scores_, count);
    const Expression boxes = boxes_.apply("gather", {kept}).unsqueezed(1);
    return {spreadTo(boxes, {kept.shape()[0], count, 4}), classes.apply("gather", {kept}),
            scores.apply("gather", {kept})};
  }

  In& in_;
  PostProcess options_;
  Expression boxes_, scores_;
};

ValueIds readDetectionPostProcess(In& in) {
  const PostProcess options = postProcessOf(in.op().customOptions);
  declineUnless(in.inputCount() == 3 && in.outputCount() == 4 && options.classes > 0 &&
                options.detections > 0 && options.classesPerDetection > 0 &&
                options.detectionsPerClass > 0 && options.overlap > 0 && options.overlap <= 1);
  const auto matrix = [&](int input, int rank) {
    const Expression x(in.builder(), in.input(input));
    declineUnless(x.rank() == rank && x.type().dtype == DType::F32 && x.shape().back().isStatic());
    return x.reshaped({x.shape()[rank - 2], x.shape().back()});
  };
  const Expression encodings = matrix(0, 3);
  const Expression scores = matrix(1, 3);
  const Expression anchors = matrix(2, 2);
  const int64_t background = scores.shape()[1].value() - options.classes;
  declineUnless((background == 0 || background == 1) && provedAtMost(4, encodings.shape()[1]) &&
                anchors.shape()[1] == 4);
  const Expression boxes = decodedBoxes(encodings, anchors, options.scales);
  return Detector(in, options, boxes, scores.sliced(1, background, options.classes)).results();
}

}  // namespace

void addDetectionReaders(Readers& readers) {
  readers.insert({
      {"NON_MAX_SUPPRESSION_V4", {readSuppression}},
      {"NON_MAX_SUPPRESSION_V5", {readSuppression}},
      {"CUSTOM TFLite_Detection_PostProcess", oneWay(readDetectionPostProcess)},
  });
}

}  // namespace reaxis::tflite
