// What the definitions of lstm, gru and rnn share with their decompositions and the formats.
#pragma once

#include "reaxis/op.h"

namespace reaxis::recurrent {

/// The three ops agree on the operands that they have. All but x and the lengths have a first axis
/// for the directions.
enum Position : int {
  kInput,           ///< [steps, batch, features]
  kWeights,         ///< [directions, gates * units, features]
  kRecurrence,      ///< [directions, gates * units, outputs]
  kBiases,          ///< [directions, 2 * gates * units]: those of the weights, then the others
  kLengths,         ///< [batch]
  kHidden,          ///< [directions, batch, outputs]
  kCell,            ///< [directions, batch, units]
  kPeepholes,       ///< [directions, 3 * units]
  kGains,           ///< [directions, 4 * units]
  kProjection,      ///< [directions, outputs, units]
  kProjectionBias,  ///< [directions, outputs]
};

/// The order of the gates in the weights.
enum LstmGate : int { kInputGate, kOutputGate, kForgetGate, kCellGate };
enum GruGate : int { kUpdateGate, kResetGate, kNewGate };

/// Under the root of a gate's variance.
constexpr double kNormEpsilon = 1e-8;

struct Activation {
  std::string name;
  double alpha = 0, beta = 0;
};

int gateCount(const Op& op);
int directionCount(const Op& op);
bool runsBackwards(const Op& op, int direction);
Dim unitsOf(const Op& op);

/// Those of one direction. An lstm has them for its gates, its cell's input and its cell's output,
/// and a gru for its gates and its new state.
std::vector<Activation> activationsOf(const Op& op, int direction);
/// States the activations of all directions in `attributes`.
void setActivations(const std::vector<Activation>& activations, Attributes& attributes);

}  // namespace reaxis::recurrent
