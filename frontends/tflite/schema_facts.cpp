// The names and defaults that schema.fbs gives.
#include <map>

#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/operator_table.h"
#include "frontends/tflite/schema.h"

namespace reaxis::tflite {
namespace {

Attribute defaultOf(const reflection::Field& field) {
  const reflection::Type& type = *field.type();
  const int64_t value = field.default_integer();
  if (type.base_type() == reflection::String) return "";
  if (type.base_type() == reflection::Vector) return Ints{};
  if (type.base_type() == reflection::Float) return field.default_real();
  if (type.base_type() == reflection::Bool) return value != 0;
  if (type.index() < 0) return value;
  return reflectedSchema().enums()->Get(type.index())->values()->LookupByKey(value)->name()->str();
}

std::map<std::string, Attributes> defaultsByCode() {
  std::map<std::string, const reflection::Object*> tables;
  for (const char* unionName : {"BuiltinOptions", "BuiltinOptions2"}) {
    for (const reflection::EnumVal* member : *reflectedEnum(unionName).values()) {
      if (member->value() != 0) tables[optionsKey(member->name()->str())] = &tableOf(*member);
    }
  }
  std::map<std::string, Attributes> defaults;
  for (const std::string& code : operatorCodes()) {
    const auto table = tables.find(optionsKeyOf(code));
    if (table == tables.end()) continue;
    for (const reflection::Field* field : *table->second->fields()) {
      if (!field->deprecated()) defaults[code].set(field->name()->str(), defaultOf(*field));
    }
  }
  return defaults;
}

}  // namespace

Strings operatorCodes() {
  Strings codes;
  for (const reflection::EnumVal* member : *reflectedEnum("BuiltinOperator").values())
    codes.push_back(member->name()->str());
  return codes;
}

Attributes defaultOptions(const std::string& code) {
  static const std::map<std::string, Attributes> kDefaults = defaultsByCode();
  const auto found = kDefaults.find(code);
  return found != kDefaults.end() ? found->second : Attributes();
}

}  // namespace reaxis::tflite
