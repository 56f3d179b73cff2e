// The generated code for schema.fbs, and reflection on it. Only encoding and decoding include this.
#pragma once

#include <flatbuffers/reflection.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/support/check.h"
#include "schema_bfbs_generated.h"
#include "schema_generated.h"

namespace reaxis::tflite {

constexpr uint32_t kSchemaVersion = 3;
/// The name of the metadata which says that buffers are appended to the flatbuffer.
constexpr const char* kBufferLocation = "buffer_location";
/// With its number, the code of a built-in operator that the schema does not name.
constexpr std::string_view kUnnamedCode = "BUILTIN_";

constexpr std::array<std::pair<DType, schema::TensorType>, 16> kTensorTypes = {{
    {DType::Bool, schema::TensorType::BOOL},
    {DType::I8, schema::TensorType::INT8},
    {DType::I16, schema::TensorType::INT16},
    {DType::I32, schema::TensorType::INT32},
    {DType::I64, schema::TensorType::INT64},
    {DType::U8, schema::TensorType::UINT8},
    {DType::U16, schema::TensorType::UINT16},
    {DType::U32, schema::TensorType::UINT32},
    {DType::U64, schema::TensorType::UINT64},
    {DType::F16, schema::TensorType::FLOAT16},
    {DType::BF16, schema::TensorType::BFLOAT16},
    {DType::F32, schema::TensorType::FLOAT32},
    {DType::F64, schema::TensorType::FLOAT64},
    {DType::C64, schema::TensorType::COMPLEX64},
    {DType::C128, schema::TensorType::COMPLEX128},
    {DType::String, schema::TensorType::STRING},
}};

inline const reflection::Schema& reflectedSchema() {
  // The generated array is not aligned for the 64-bit values in it.
  static const std::vector<uint8_t> bytes(
      schema::ModelBinarySchema::data(),
      schema::ModelBinarySchema::data() + schema::ModelBinarySchema::size());
  return *reflection::GetSchema(bytes.data());
}

/// An enum or a union.
inline const reflection::Enum& reflectedEnum(const std::string& name) {
  return *reflectedSchema().enums()->LookupByKey(("reaxis.tflite.schema." + name).c_str());
}

inline const reflection::EnumVal* findMember(const reflection::Enum& type,
                                             const std::string& name) {
  for (const reflection::EnumVal* member : *type.values()) {
    if (member->name()->string_view() == name) return member;
  }
  return nullptr;
}

inline const reflection::EnumVal& memberNamed(const reflection::Enum& type,
                                              const std::string& name) {
  if (const reflection::EnumVal* member = findMember(type, name)) return *member;
  fail("expected a member of {}, found '{}'", type.name()->str(), name);
}

/// The table that a member of BuiltinOptions stands for.
inline const reflection::Object& tableOf(const reflection::EnumVal& member) {
  return *reflectedSchema().objects()->Get(member.union_type()->index());
}

}  // namespace reaxis::tflite
