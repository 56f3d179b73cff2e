#pragma once

#include <memory>
#include <optional>
#include <string>

#include "reaxis/op.h"

namespace reaxis {

/// The layouts of one spatial op. Names are written for two spatial axes and adapt to the op's
/// rank, so "NHWC" also means NWC and NDHWC.
struct OpLayouts {
  std::string data;
  /// Empty for the one that goes with `data`.
  std::string kernel;
};

/// What a runtime or file format can run, and at what price. The base class can run everything.
class Target {
 public:
  virtual ~Target() = default;

  /// The highest rank that an op other than a transpose may be given.
  virtual int maxRank(const Op& /*op*/) const { return 8; }
  /// The highest rank of one transpose; a conversion beyond it takes several.
  virtual int maxTransposeRank() const { return 8; }

  /// The layouts that a spatial op gets when the user asks for `wanted`. The answer's kernel may
  /// be empty: that is channels first for channels-first data, OHWI for channels-last data, and
  /// blocked like the data for blocked data. Throws Error if the target cannot do what is asked.
  virtual OpLayouts layoutsFor(const Op& /*op*/, const OpLayouts& wanted) const { return wanted; }

  /// The bytes that running `proposed` moves beyond its own work, as a multiple of the size of its
  /// first result; nothing if the target cannot run it. `proposed` is `current` in another layout,
  /// or `current` itself. `dataLayout` is what the user asked for, such as "NHWC". It is also
  /// asked about each transpose that a conversion would take, which it can price but not forbid.
  virtual std::optional<double> penalty(const Op& /*proposed*/, const Op& /*current*/,
                                        const std::string& /*dataLayout*/) const {
    return 0;
  }
};

}  // namespace reaxis
