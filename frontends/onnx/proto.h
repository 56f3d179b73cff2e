// What decode.cpp and encode.cpp share. No other file includes Protobuf.
#pragma once

#include <onnx_schema.pb.h>

#include <string_view>

#include "core/support/check.h"
#include "frontends/onnx/codec.h"

namespace reaxis::onnx {

/// How a field's payload is encoded. It stands in the low bits of a tag, below the field's number.
enum class WireType : uint8_t { Varint, Fixed64, Delimited, GroupStart, GroupEnd, Fixed32 };
constexpr int kWireTypeBits = 3;

// Fields that are newer than the installed schema.
constexpr int kNodeOverloadField = 8;
constexpr int kNodeMetadataField = 9;
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionValueInfoField = 12;
constexpr int kFunctionOverloadField = 13;
constexpr int kFunctionMetadataField = 14;

constexpr std::string_view kMalformed = "the file is cut short, damaged or no ONNX model";

inline void parseInto(google::protobuf::MessageLite& message, std::string_view bytes) {
  check(bytes.empty() || message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())), "{}",
        kMalformed);
}

template <class Message>
Message parse(std::string_view bytes) {
  Message message;
  parseInto(message, bytes);
  return message;
}

/// See ValueInfo::type.
Type typeOf(const pb::TypeProto& proto);

}  // namespace reaxis::onnx
