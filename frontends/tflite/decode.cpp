#include <cstring>

#include "core/shape/bounds.h"
#include "frontends/common/lookalike.h"
#include "frontends/tflite/archive.h"
#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/memory_plan.h"
#include "frontends/tflite/schema.h"
#include "frontends/tflite/sparse.h"

namespace reaxis::tflite {
namespace {

using Bytes = std::span<const std::byte>;

template <class T>
int64_t countOf(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : vector->size();
}

void checkIndex(int64_t index, int64_t count, const char* what) {
  check(index >= 0 && index < count, "expected the number of one of {} {}, found {}", count, what,
        index);
}

/// Copies out of a flatbuffer. Its tables may share their parts, so that a small file could stand
/// for a huge model; this refuses one that is out of proportion.
class Copier {
 public:
  explicit Copier(int64_t fileBytes) : room_(kLeastRoom + kMostGrowth * fileBytes) {}

  void makeRoom(int64_t count, int64_t width) {
    check(count <= room_ / width, "expected a model of at most {} times the size of its file",
          kMostGrowth);
    room_ -= count * width;
  }

  template <class List, class T>
  List list(const flatbuffers::Vector<T>* vector) {
    makeRoom(countOf(vector), sizeof(typename List::value_type));
    if (countOf(vector) == 0) return {};
    // The verifier aligns a vector for its length, which is narrower than some elements.
    std::vector<T> aligned(vector->size());
    std::memcpy(aligned.data(), vector->Data(), aligned.size() * sizeof(T));
    return List(aligned.begin(), aligned.end());
  }

  std::string text(const flatbuffers::String* text) {
    makeRoom(countOf(text), 1);
    return flatbuffers::GetString(text);
  }

  /// Decodes each table of a list, and puts its place in front of any Error.
  template <class Table, class Decode>
  auto each(const flatbuffers::Vector<flatbuffers::Offset<Table>>* tables, const char* what,
            const Decode& decodeOne) {
    using Item = decltype(decodeOne(std::declval<const Table&>()));
    makeRoom(countOf(tables), sizeof(Item));
    std::vector<Item> items;
    for (int64_t i = 0; i < countOf(tables); ++i) {
      items.push_back(withContext([&] { return fmt::format("{} {}", what, i); },
                                  [&] { return decodeOne(*tables->Get(i)); }));
    }
    return items;
  }

 private:
  static constexpr int64_t kLeastRoom = int64_t{64} << 20;
  /// Sparse weights grow the most.
  static constexpr int64_t kMostGrowth = 128;

  int64_t room_;
};

Attribute listField(Copier& copier, const flatbuffers::VectorOfAny* list,
                    reflection::BaseType element) {
  copier.makeRoom(list->size(), sizeof(Dim));
  Floats reals;
  Ints integers;
  for (size_t i = 0; i < list->size(); ++i) {
    if (flatbuffers::IsFloat(element)) {
      reals.push_back(flatbuffers::GetAnyVectorElemF(list, element, i));
    } else {
      integers.push_back(flatbuffers::GetAnyVectorElemI(list, element, i));
    }
  }
  return flatbuffers::IsFloat(element) ? Attribute(reals) : Attribute(integers);
}

Attribute fieldOf(Copier& copier, const flatbuffers::Table& table, const reflection::Field& field) {
  const reflection::Type& type = *field.type();
  if (type.base_type() == reflection::String)
    return copier.text(flatbuffers::GetFieldS(table, field));
  if (type.base_type() == reflection::Vector)
    return listField(copier, flatbuffers::GetFieldAnyV(table, field), type.element());
  if (type.base_type() == reflection::Float) return flatbuffers::GetAnyFieldF(table, field);
  const int64_t value = flatbuffers::GetAnyFieldI(table, field);
  if (type.base_type() == reflection::Bool) return value != 0;
  if (type.index() < 0) return value;
  const auto* member = reflectedSchema().enums()->Get(type.index())->values()->LookupByKey(value);
  check(member != nullptr, "expected a known value of {}, found {}", field.name()->str(), value);
  return member->name()->str();
}

// A field that the schema lacks may change what the operator computes, and cannot be copied,
// because nothing tells a number from a pointer.
void checkNoFieldsFrom(const flatbuffers::Table& table, size_t first) {
  const auto end = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table.GetVTable());
  for (size_t slot = flatbuffers::FieldIndexToOffset(first); slot < end; slot += 2) {
    check(!table.CheckField(slot), "its options have a field that is newer than this Reaxis");
  }
}

template <class... Kinds>
Ints sparseIndices(Copier& copier, schema::SparseIndexVector kind, const void* table) {
  Ints values;
  const auto readAs = [&]<class Kind>(const Kind* list) {
    if (list != nullptr && kind == schema::SparseIndexVectorTraits<Kind>::enum_value)
      values = copier.list<Ints>(list->values());
  };
  (readAs(static_cast<const Kinds*>(table)), ...);
  return values;
}

Sparsity sparsityOf(Copier& copier, const schema::SparsityParameters& table) {
  const auto indices =
      sparseIndices<schema::Int32Vector, schema::Uint16Vector, schema::Uint8Vector>;
  Sparsity sparsity = {
      copier.each(table.dim_metadata(), "sparse level",
                  [&](const schema::DimensionMetadata& level) {
                    return SparseLevel{
                        0, level.format() == schema::DimensionType::DENSE, level.dense_size(),
                        indices(copier, level.array_segments_type(), level.array_segments()),
                        indices(copier, level.array_indices_type(), level.array_indices())};
                  }),
      copier.list<Ints>(table.block_map())};
  const Ints order = copier.list<Ints>(table.traversal_order());
  check(order.size() == sparsity.levels.size(), "expected {} sparse levels, found {}", order.size(),
        sparsity.levels.size());
  for (size_t i = 0; i < order.size(); ++i) sparsity.levels[i].axis = order[i];
  return sparsity;
}

std::optional<Quantization> quantizationOf(Copier& copier,
                                           const schema::QuantizationParameters* table,
                                           const Ints& shape) {
  if (table == nullptr) return std::nullopt;
  check(table->details_type() == 0, "blockwise and custom quantization cannot be read");
  Quantization result = {copier.list<std::vector<float>>(table->scale()),
                         copier.list<Ints>(table->zero_point())};
  const int64_t count = std::ssize(result.scales);
  if (count == 0 || result.scales == std::vector{0.0F}) return std::nullopt;
  if (result.zeroPoints.size() == 1) result.zeroPoints.resize(count, Ints(result.zeroPoints)[0]);
  check(std::ssize(result.zeroPoints) == count, "expected {} zero points, found {}", count,
        result.zeroPoints.size());
  if (count == 1) return result;
  // Some converters give a bias the axis of its weights.
  result.axis = shape.size() == 1 ? 0 : table->quantized_dimension();
  checkIndex(result.axis, std::ssize(shape), "axes to quantize along");
  check(shape[result.axis] == count, "expected {} scales, found {}", shape[result.axis], count);
  return result;
}

void decodeShape(Copier& copier, const schema::Tensor& table, TensorInfo& info) {
  checkRankLimit(countOf(table.shape()));
  info.shape = copier.list<Ints>(table.shape());
  info.hasRank = table.has_rank() || !info.shape.empty();
  if (countOf(table.shape_signature()) == std::ssize(info.shape)) {
    info.initialShape = info.shape;
    for (size_t axis = 0; axis < info.shape.size(); ++axis) {
      if (table.shape_signature()->Get(axis) == kDynamic) info.shape[axis] = kDynamic;
    }
  }
  check(std::ranges::all_of(info.shape, [](int64_t extent) { return extent >= kDynamic; }),
        "expected extents of 0 or more, found {}", info.shape);
}

void decodeType(schema::TensorType type, TensorInfo& info) {
  const auto* known =
      std::ranges::find(kTensorTypes, type, &decltype(kTensorTypes)::value_type::second);
  if (known != kTensorTypes.end()) info.dtype = known->first;
  if (info.dtype != DType::Unknown && info.dtype != DType::String) return;
  info.rawType = schema::EnumNameTensorType(type);
  check(!info.rawType.empty(), "expected a known type, found number {}", static_cast<int>(type));
}

std::string nameOfCode(const schema::OperatorCode& code) {
  const int number =
      std::max<int>(code.deprecated_builtin_code(), static_cast<int>(code.builtin_code()));
  const std::string name =
      schema::EnumNameBuiltinOperator(static_cast<schema::BuiltinOperator>(number));
  return name.empty() ? fmt::format("{}{}", kUnnamedCode, number) : name;
}

flatbuffers::Verifier verifierFor(Bytes file) {
  // Appended buffers may follow the largest flatbuffer.
  const size_t size = std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  constexpr flatbuffers::uoffset_t kDepth = 16;
  return {reinterpret_cast<const uint8_t*>(file.data()), size, kDepth,
          static_cast<flatbuffers::uoffset_t>(size)};
}

class Decoder {
 public:
  explicit Decoder(const MappedFile& file)
      : file_(file), verifier_(verifierFor(file.bytes)), copier_(std::ssize(file.bytes)) {
    constexpr size_t kHeaderBytes = 8;
    if (file.bytes.size() < kHeaderBytes || !schema::ModelBufferHasIdentifier(file.bytes.data())) {
      refuseLookalike(file.text(), "a TFLite model");
      fail("not a TFLite model: expected the identifier TFL3 at byte 4");
    }
    check(schema::VerifyModelBuffer(verifier_), "the TFLite flatbuffer is damaged or cut short");
    root_ = schema::GetModel(file.bytes.data());
    check(root_->version() == kSchemaVersion, "expected schema version {}, found {}",
          kSchemaVersion, root_->version());
  }

  Model model() {
    Model model = {
        copier_.text(root_->description()),
        copier_.each(root_->subgraphs(), "subgraph", [&](const auto& s) { return subgraph(s); })};
    check(!model.subgraphs.empty(), "expected a subgraph, found none");
    model.signatures = copier_.each(root_->signature_defs(), "signature",
                                    [&](const auto& table) { return signature(table, model); });
    model.metadata =
        copier_.each(root_->metadata(), "metadata", [&](const schema::Metadata& table) {
          const Bytes bytes = buffer(table.buffer());
          copier_.makeRoom(std::ssize(bytes), 1);
          return Metadata{copier_.text(table.name()), asList(DType::U8, bytes)};
        });
    findMemoryPlan(model);
    model.archive = findArchive(file_.bytes);
    return model;
  }

 private:
  /// What is in `inside`, or else after the flatbuffer. An offset of 1 is a writer's placeholder.
  Bytes bytesOf(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset, uint64_t size) const {
    if (offset <= 1)
      return inside == nullptr ? Bytes() : std::as_bytes(std::span(inside->data(), inside->size()));
    check(offset <= file_.bytes.size() && size <= file_.bytes.size() - offset,
          "expected data within the file's {} bytes, found {} bytes at {}", file_.bytes.size(),
          size, offset);
    return file_.bytes.subspan(offset, size);
  }

  Bytes buffer(uint32_t index) const {
    if (index == 0 && countOf(root_->buffers()) == 0) return {};
    checkIndex(index, countOf(root_->buffers()), "buffers");
    const schema::Buffer& table = *root_->buffers()->Get(index);
    return bytesOf(table.data(), table.offset(), table.size());
  }

  Tensor asList(DType dtype, Bytes bytes) const {
    return Tensor::borrow(dtype, {std::ssize(bytes) / byteWidth(dtype)}, bytes, file_.owner);
  }

  Tensor dataOf(const schema::Tensor& table, const TensorInfo& info, Bytes bytes) {
    check(std::ranges::count(info.shape, kDynamic) == 0,
          "expected a constant with a static shape, found {}", info.shape);
    if (table.sparsity() != nullptr) {
      check(info.rawType.empty(), "sparse tensors of type {} cannot be read", info.rawType);
      copier_.makeRoom(product(toDims(info.shape)).value(), byteWidth(info.dtype));
      return densified(asList(info.dtype, bytes), info.shape,
                       sparsityOf(copier_, *table.sparsity()));
    }
    if (!info.rawType.empty()) return asList(DType::U8, bytes);
    return Tensor::borrow(info.dtype, info.shape, bytes, file_.owner);
  }

  TensorInfo tensor(const schema::Tensor& table) {
    check(table.external_buffer() == 0, "weights in another file cannot be read");
    TensorInfo info = {.name = copier_.text(table.name()), .isVariable = table.is_variable()};
    decodeType(table.type(), info);
    decodeShape(copier_, table, info);
    const Bytes bytes = buffer(table.buffer());
    if (!bytes.empty() || table.sparsity() != nullptr) {
      if (!info.initialShape.empty()) info.shape = info.initialShape;
      info.data = dataOf(table, info, bytes);
    }
    if (!isFloat(info.dtype))
      info.quantization = quantizationOf(copier_, table.quantization(), info.shape);
    return info;
  }

  template <class Kind>
  Options options(const std::string& unionName, Kind kind, const void* pointer) {
    if (pointer == nullptr || kind == Kind::NONE) return {};
    const auto& table = *static_cast<const flatbuffers::Table*>(pointer);
    const auto* member = reflectedEnum(unionName).values()->LookupByKey(static_cast<int64_t>(kind));
    if (member == nullptr) {
      // The generated verifier passes over the tables that the schema leaves out.
      check(table.VerifyTableStart(verifier_) && verifier_.EndTable(), "its options are damaged");
      checkNoFieldsFrom(table, 0);
      return {};
    }
    Options result = {member->name()->str()};
    checkNoFieldsFrom(table, tableOf(*member).fields()->size());
    for (const reflection::Field* field : *tableOf(*member).fields()) {
      const bool hasValue =
          flatbuffers::IsScalar(field->type()->base_type()) || table.CheckField(field->offset());
      if (hasValue && !field->deprecated())
        result.fields.set(field->name()->str(), fieldOf(copier_, table, *field));
    }
    return result;
  }

  TensorIds tensorIds(const flatbuffers::Vector<int32_t>* list, int64_t tensors,
                      bool mayOmit = false) {
    auto ids = copier_.list<TensorIds>(list);
    for (TensorId id : ids) {
      if (id != kNoTensor || !mayOmit) checkIndex(id, tensors, "tensors");
    }
    return ids;
  }

  Operator operation(const schema::Operator& table, int64_t tensors) {
    checkIndex(table.opcode_index(), countOf(root_->operator_codes()), "operator codes");
    const schema::OperatorCode& code = *root_->operator_codes()->Get(table.opcode_index());
    const Bytes custom = bytesOf(table.custom_options(), table.large_custom_options_offset(),
                                 table.large_custom_options_size());
    copier_.makeRoom(std::ssize(custom), 1);
    Operator op = {nameOfCode(code),
                   tensorIds(table.inputs(), tensors, true),
                   tensorIds(table.outputs(), tensors),
                   options("BuiltinOptions", table.builtin_options_type(), table.builtin_options()),
                   code.version(),
                   copier_.text(code.custom_code()),
                   std::string(MappedFile{custom}.text()),
                   tensorIds(table.intermediates(), tensors)};
    if (op.options.table.empty())
      op.options =
          options("BuiltinOptions2", table.builtin_options_2_type(), table.builtin_options_2());
    return op;
  }

  Subgraph subgraph(const schema::SubGraph& table) {
    const int64_t tensors = countOf(table.tensors());
    return {
        copier_.text(table.name()),
        copier_.each(table.tensors(), "tensor", [&](const auto& entry) { return tensor(entry); }),
        tensorIds(table.inputs(), tensors), tensorIds(table.outputs(), tensors),
        copier_.each(table.operators(), "operator",
                     [&](const auto& entry) { return operation(entry, tensors); })};
  }

  Signature signature(const schema::SignatureDef& table, const Model& model) {
    checkIndex(table.subgraph_index(), std::ssize(model.subgraphs), "subgraphs");
    const Subgraph& subgraph = model.subgraphs[table.subgraph_index()];
    const auto port = [&](const schema::TensorMap& entry) {
      checkIndex(entry.tensor_index(), std::ssize(subgraph.tensors), "tensors");
      return Signature::Port{copier_.text(entry.name()),
                             static_cast<TensorId>(entry.tensor_index())};
    };
    return {copier_.text(table.signature_key()), static_cast<int>(table.subgraph_index()),
            copier_.each(table.inputs(), "input", port),
            copier_.each(table.outputs(), "output", port)};
  }

  const MappedFile& file_;
  flatbuffers::Verifier verifier_;
  Copier copier_;
  const schema::Model* root_ = nullptr;
};

}  // namespace

Model decode(const MappedFile& file) { return Decoder(file).model(); }

}  // namespace reaxis::tflite
