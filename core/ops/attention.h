// What the definitions of attention and rotary_embedding share with their users.
#pragma once

#include "reaxis/op.h"

namespace reaxis {

enum AttentionOperands : uint8_t {
  kQuery,
  kKey,
  kValue,
  kAttentionMask,
  kPastKey,
  kPastValue,
  kKeyLengths,
};

enum RotaryOperands : uint8_t { kRotated, kCosines, kSines, kRotaryPositions };

/// The order that turns a query, a key or a value into [batch, head, position, feature], and back.
Ints headsFirstOrder(const Op& op);

/// What the products of queries and keys are multiplied by.
double attentionScale(const Op& op);

}  // namespace reaxis
