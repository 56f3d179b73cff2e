// The tables come first, and the weights after them. Offsets in a flatbuffer point forwards, so the
// tables can refer to weights that the builder never sees.
#include <map>
#include <tuple>

#include "frontends/common/single_precision.h"
#include "frontends/tflite/archive.h"
#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/memory_plan.h"
#include "frontends/tflite/schema.h"

namespace reaxis::tflite {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

constexpr int64_t kAlignment = 16;
/// Before each weight: padding, and the length that makes it a flatbuffer vector.
constexpr int64_t kHeaderBytes = kAlignment;
/// XNNPACK reads a little past the end of a weight, which may be the end of a mapped file.
constexpr int64_t kSlackBytes = 128;

int64_t paddingAfter(int64_t bytes) { return (kAlignment - bytes % kAlignment) % kAlignment; }

auto findTensorType(DType dtype) {
  return std::ranges::find(kTensorTypes, dtype, &decltype(kTensorTypes)::value_type::first);
}

schema::TensorType tensorType(DType dtype) {
  check(hasTensorType(dtype), "TFLite has no tensors of type {}", dtype);
  return findTensorType(dtype)->second;
}

int32_t narrowed(int64_t value) {
  check(std::in_range<int32_t>(value), "expected a number that fits in 32 bits, found {}", value);
  return static_cast<int32_t>(value);
}

Offset<flatbuffers::Vector<int32_t>> intVector(FlatBufferBuilder& builder, const Ints& values) {
  std::vector<int32_t> narrow(values.size());
  std::ranges::transform(values, narrow.begin(), narrowed);
  return builder.CreateVector(narrow);
}

Offset<void> integerList(FlatBufferBuilder& builder, reflection::BaseType type, const Ints& list) {
  if (flatbuffers::IsLong(type)) return builder.CreateVector(list).Union();
  if (flatbuffers::GetTypeSize(type) > 1) return intVector(builder, list).Union();
  return builder.CreateVector(std::vector<uint8_t>(list.begin(), list.end())).Union();
}

Offset<void> indirectField(FlatBufferBuilder& builder, const reflection::Field& field,
                           const Attribute& value) {
  if (const auto* ints = value.getIf<Dims>())
    return integerList(builder, field.type()->element(), toInts(*ints));
  if (const auto* text = value.getIf<std::string>()) return builder.CreateString(*text).Union();
  const auto& floats = value.get<Floats>();
  return builder.CreateVector(std::vector<float>(floats.begin(), floats.end())).Union();
}

int64_t integerOf(const reflection::Field& field, const Attribute& value) {
  if (const auto* flag = value.getIf<bool>()) return *flag ? 1 : 0;
  if (const auto* name = value.getIf<std::string>())
    return memberNamed(*reflectedSchema().enums()->Get(field.type()->index()), *name).value();
  return value.get<int64_t>();
}

void addScalarField(FlatBufferBuilder& builder, const reflection::Field& field,
                    const Attribute& value) {
  const reflection::BaseType type = field.type()->base_type();
  if (type == reflection::Float) {
    builder.AddElement(field.offset(), inSinglePrecision(value.get<double>()));
  } else if (flatbuffers::GetTypeSize(type) == 1) {
    builder.AddElement(field.offset(), static_cast<int8_t>(integerOf(field, value)));
  } else if (flatbuffers::IsLong(type)) {
    builder.AddElement(field.offset(), integerOf(field, value));
  } else {
    builder.AddElement(field.offset(), narrowed(integerOf(field, value)));
  }
}

Offset<void> encodeOptions(FlatBufferBuilder& builder, const reflection::Object& table,
                           const Attributes& fields) {
  std::vector<std::pair<const reflection::Field*, const Attribute*>> scalars;
  std::vector<std::pair<flatbuffers::voffset_t, Offset<void>>> indirect;
  for (const auto& [name, value] : fields) {
    const reflection::Field* field = table.fields()->LookupByKey(name.c_str());
    check(field != nullptr, "expected a field of {}, found '{}'", table.name()->str(), name);
    if (flatbuffers::IsScalar(field->type()->base_type())) {
      scalars.emplace_back(field, &value);
    } else {
      indirect.emplace_back(field->offset(), indirectField(builder, *field, value));
    }
  }
  const flatbuffers::uoffset_t start = builder.StartTable();
  for (const auto& [field, value] : scalars) addScalarField(builder, *field, *value);
  for (const auto& [slot, offset] : indirect) builder.AddOffset(slot, offset);
  return {builder.EndTable(start)};
}

/// The two fields of one of an operator's unions, which are empty if the table is in the other.
template <class Union>
std::pair<Union, Offset<void>> encodeUnion(FlatBufferBuilder& builder, const std::string& name,
                                           const Options& options) {
  const reflection::EnumVal* member = findMember(reflectedEnum(name), options.table);
  if (member == nullptr) return {};
  return {static_cast<Union>(member->value()),
          encodeOptions(builder, tableOf(*member), options.fields)};
}

int64_t numberOfCode(const std::string& code) {
  if (code.starts_with(kUnnamedCode)) return std::stoi(code.substr(kUnnamedCode.size()));
  return memberNamed(reflectedEnum("BuiltinOperator"), code).value();
}

schema::TensorType tensorType(const TensorInfo& info) {
  if (info.rawType.empty()) return tensorType(info.dtype);
  return static_cast<schema::TensorType>(
      memberNamed(reflectedEnum("TensorType"), info.rawType).value());
}

/// Builds the tables, and lists the weights that must follow them.
class TableEncoder {
 public:
  /// With `appendedAt`, buffers give their place in the file, whose weights start there.
  TableEncoder(const Model& model, std::optional<int64_t> appendedAt)
      : appendedAt_(appendedAt),
        archive_(model.archive),
        sharesWeights_(model.signatures.size() > 1) {
    buffers_.push_back(schema::CreateBuffer(builder_));
    const auto subgraphs = each(model.subgraphs, &TableEncoder::subgraph);
    const auto signatures = each(model.signatures, &TableEncoder::signature);
    const auto metadata = each(metadataOf(model), &TableEncoder::metadatum);
    const auto codes = builder_.CreateVector(codes_);
    const auto buffers = builder_.CreateVector(buffers_);
    const auto description = builder_.CreateString(model.description);
    builder_.TrackMinAlign(kAlignment);
    schema::FinishModelBuffer(
        builder_, schema::CreateModel(builder_, kSchemaVersion, codes, subgraphs, description,
                                      buffers, 0, metadata, signatures));
  }

  int64_t tableBytes() const { return builder_.GetSize(); }
  int64_t fileBytes() const { return tableBytes() + weightBytes_ + kSlackBytes; }

  void writeTo(const ByteSink& write) const {
    static constexpr std::array<std::byte, kSlackBytes> kZeros{};
    write(std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize())));
    for (const Tensor& weight : weights_) {
      const std::array<uint32_t, kHeaderBytes / 4> header = {
          0, 0, 0, flatbuffers::EndianScalar(static_cast<uint32_t>(weight.byteSize()))};
      write(std::as_bytes(std::span(header)));
      weight.readInPieces(write);
      write(std::span(kZeros).first(paddingAfter(weight.byteSize())));
    }
    write(kZeros);
    if (archive_) write(archiveAt(*archive_, fileBytes()).bytes());
  }

 private:
  template <class Item, class Table>
  Offset<flatbuffers::Vector<Offset<Table>>> each(
      const std::vector<Item>& items, Offset<Table> (TableEncoder::*encodeOne)(const Item&)) {
    std::vector<Offset<Table>> tables;
    tables.reserve(items.size());
    for (const Item& item : items) tables.push_back((this->*encodeOne)(item));
    return builder_.CreateVector(tables);
  }

  std::vector<Metadata> metadataOf(const Model& model) const {
    std::vector<Metadata> metadata = model.metadata;
    if (const std::optional<Metadata> plan = memoryPlanOf(model)) metadata.push_back(*plan);
    std::erase_if(metadata, [](const Metadata& entry) { return entry.name == kBufferLocation; });
    constexpr std::string_view kOutside = "outside flatbuffers";
    if (appendedAt_) {
      metadata.push_back({kBufferLocation, Tensor::borrow(DType::U8, {std::ssize(kOutside)},
                                                          std::as_bytes(std::span(kOutside)), {})});
    }
    return metadata;
  }

  uint32_t addBuffer(Offset<schema::Buffer> buffer) {
    buffers_.push_back(buffer);
    return buffers_.size() - 1;
  }

  uint32_t inlineBuffer(const Tensor& data) {
    builder_.ForceVectorAlignment(data.byteSize(), 1, kAlignment);
    const auto bytes = builder_.CreateVector(reinterpret_cast<const uint8_t*>(data.bytes().data()),
                                             data.byteSize());
    return addBuffer(schema::CreateBuffer(builder_, bytes));
  }

  // Signatures tend to have the same weights. Looking for those takes a further pass over them.
  uint32_t sharedBuffer(const Tensor& data) {
    if (!sharesWeights_) return buffer(data);
    size_t hash = 0;
    data.readOnce([&](std::span<const std::byte> bytes) {
      hash = std::hash<std::string_view>()(MappedFile{bytes}.text());
    });
    for (auto [entry, end] = shared_.equal_range(hash); entry != end; ++entry) {
      if (entry->second.first == data) return entry->second.second;
    }
    return shared_.insert({hash, {data, buffer(data)}})->second.second;
  }

  // Small constants stay among the tables, where a runtime looks for shapes and axes.
  uint32_t buffer(const Tensor& data) {
    constexpr int64_t kInlineBytes = 256;
    if (data.byteSize() <= kInlineBytes) return inlineBuffer(data);
    const int64_t start = weightBytes_ + kHeaderBytes;
    weights_.push_back(data);
    weightBytes_ = start + data.byteSize() + paddingAfter(data.byteSize());
    if (appendedAt_)
      return addBuffer(schema::CreateBuffer(builder_, 0, *appendedAt_ + start, data.byteSize()));
    // The field lies four bytes below the builder's present size, and points at the length, four
    // bytes below the weight.
    builder_.Align(sizeof(uint32_t));
    const flatbuffers::uoffset_t table = builder_.StartTable();
    builder_.AddElement(schema::Buffer::VT_DATA, static_cast<uint32_t>(builder_.GetSize() + start));
    return addBuffer({builder_.EndTable(table)});
  }

  Offset<schema::QuantizationParameters> quantization(const std::optional<Quantization>& given) {
    if (!given) return 0;
    return schema::CreateQuantizationParametersDirect(builder_, nullptr, nullptr, &given->scales,
                                                      &given->zeroPoints, 0, 0, given->axis);
  }

  Offset<schema::Tensor> tensor(const TensorInfo& info) {
    Ints initial = info.initialShape.empty() ? info.shape : info.initialShape;
    std::ranges::replace(initial, kDynamic, 1);
    const uint32_t data = info.data ? sharedBuffer(*info.data) : 0;
    const auto shape = intVector(builder_, initial);
    const auto signature = initial == info.shape ? 0 : intVector(builder_, info.shape);
    const auto name = builder_.CreateString(info.name);
    const auto parameters = quantization(info.quantization);
    return schema::CreateTensor(builder_, shape, tensorType(info), data, name, parameters,
                                info.isVariable, 0, signature, info.hasRank);
  }

  uint32_t codeIndex(const Operator& op) {
    const auto [entry, isNew] =
        codeIndices_.try_emplace({op.code, op.customCode, op.version}, codes_.size());
    if (isNew) {
      const int64_t code = numberOfCode(op.code);
      codes_.push_back(schema::CreateOperatorCodeDirect(
          builder_, static_cast<int8_t>(std::min<int64_t>(code, INT8_MAX)),
          op.customCode.empty() ? nullptr : op.customCode.c_str(), op.version,
          static_cast<schema::BuiltinOperator>(code)));
    }
    return entry->second;
  }

  Offset<schema::Operator> operation(const Operator& op) {
    const auto [kind, options] =
        encodeUnion<schema::BuiltinOptions>(builder_, "BuiltinOptions", op.options);
    const auto [kind2, options2] =
        encodeUnion<schema::BuiltinOptions2>(builder_, "BuiltinOptions2", op.options);
    ensure(op.options.table.empty() || !options.IsNull() || !options2.IsNull(),
           "the schema has each option table");
    const std::vector<uint8_t> custom(op.customOptions.begin(), op.customOptions.end());
    return schema::CreateOperatorDirect(builder_, codeIndex(op), &op.inputs, &op.outputs, kind,
                                        options, custom.empty() ? nullptr : &custom, 0, nullptr,
                                        op.intermediates.empty() ? nullptr : &op.intermediates, 0,
                                        0, kind2, options2);
  }

  Offset<schema::SubGraph> subgraph(const Subgraph& given) {
    const auto tensors = each(given.tensors, &TableEncoder::tensor);
    const auto inputs = builder_.CreateVector(given.inputs);
    const auto outputs = builder_.CreateVector(given.outputs);
    const auto operators = each(given.operators, &TableEncoder::operation);
    return schema::CreateSubGraph(builder_, tensors, inputs, outputs, operators,
                                  builder_.CreateString(given.name));
  }

  Offset<schema::TensorMap> port(const Signature::Port& given) {
    return schema::CreateTensorMap(builder_, builder_.CreateString(given.name), given.tensor);
  }

  Offset<schema::SignatureDef> signature(const Signature& given) {
    const auto inputs = each(given.inputs, &TableEncoder::port);
    const auto outputs = each(given.outputs, &TableEncoder::port);
    return schema::CreateSignatureDef(builder_, inputs, outputs, builder_.CreateString(given.key),
                                      given.subgraph);
  }

  Offset<schema::Metadata> metadatum(const Metadata& given) {
    const uint32_t data = inlineBuffer(given.data);
    return schema::CreateMetadata(builder_, builder_.CreateString(given.name), data);
  }

  std::optional<int64_t> appendedAt_;
  std::optional<Tensor> archive_;
  bool sharesWeights_;
  /// By the hash of its bytes, each weight and its buffer.
  std::multimap<size_t, std::pair<Tensor, uint32_t>> shared_;
  FlatBufferBuilder builder_;
  std::vector<Offset<schema::Buffer>> buffers_;
  std::vector<Offset<schema::OperatorCode>> codes_;
  std::map<std::tuple<std::string, std::string, int>, uint32_t> codeIndices_;
  std::vector<Tensor> weights_;
  int64_t weightBytes_ = 0;
};

}  // namespace

bool hasTensorType(DType dtype) { return findTensorType(dtype) != kTensorTypes.end(); }

std::string tensorTypeName(DType dtype) { return schema::EnumNameTensorType(tensorType(dtype)); }

void encode(const Model& model, const ByteSink& write, int64_t flatbufferLimit,
            const std::function<void(int64_t)>& expect) {
  const auto writeOut = [&](const TableEncoder& encoder) {
    if (expect) expect(encoder.fileBytes());
    encoder.writeTo(write);
  };
  const TableEncoder whole(model, std::nullopt);
  if (whole.fileBytes() <= flatbufferLimit) return writeOut(whole);
  // The size of the tables does not depend on the offsets in them.
  writeOut(TableEncoder(model, TableEncoder(model, 0).tableBytes()));
}

}  // namespace reaxis::tflite
