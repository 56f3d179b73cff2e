// Reading images between their pixels, at positions that only the data gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/legalize/expression.h"

namespace reaxis::legalization {

/// What a list of samples reads along one axis. Both are f32[tap, sample].
struct SampleTaps {
  Expression indices;
  /// Nothing if there is one tap, with the weight 1.
  std::optional<Expression> weights;
};

/// Keys' cubic convolution with the coefficient `a`, for distances from 0 to 2.
Expression cubicWeights(Expression distances, double a);

/// For a list of positions, and the mode "nearest", "linear" or "cubic".
SampleTaps tapsAround(Expression positions, const std::string& mode);

/// A list of samples from a batch of channels-first images.
struct Samples {
  /// For each sample, the number of its image as i32.
  Expression images;
  /// For each spatial axis.
  std::vector<SampleTaps> taps;
  /// Whether there are zeros outside an image, rather than the nearest pixel.
  bool readsZeros = false;
  /// Whether a sample is the largest of its weighted taps, rather than their sum.
  bool takesLargest = false;
};

/// Gives [sample, channel].
Expression readSamples(Builder& builder, Expression x, const Samples& samples);

}  // namespace reaxis::legalization
