// Between a Model and the bytes of a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "frontends/common/files.h"
#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// Whether a tensor in a file can have this type.
bool hasTensorType(DType dtype);
/// Such as "FLOAT32", for options that name a type.
std::string tensorTypeName(DType dtype);

/// The names of all built-in operators, and CUSTOM.
Strings operatorCodes();
/// Each option of an operator, with the value that it has if a file leaves it out.
Attributes defaultOptions(const std::string& code);

constexpr int64_t kLargestFlatBuffer = INT32_MAX - 1;

using ByteSink = std::function<void(std::span<const std::byte>)>;

/// Gives the file to `write` piece by piece, holding one weight at a time. If it would be larger
/// than `flatbufferLimit`, the weights are appended buffers, which older runtimes cannot read.
/// `expect`, if given, first hears the least size of the file.
void encode(const Model& model, const ByteSink& write, int64_t flatbufferLimit = kLargestFlatBuffer,
            const std::function<void(int64_t)>& expect = nullptr);

/// Verifies the flatbuffer and every index in it, and throws Error for a fault or for what a Model
/// cannot hold. Weights borrow the file's bytes; sparse ones become dense.
Model decode(const MappedFile& file);

}  // namespace reaxis::tflite
