// Fields that hold weights, or messages that do, are taken out at the wire level; ONNX's generated
// classes parse what is left.
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <charconv>
#include <cstring>

#include "core/shape/bounds.h"
#include "core/support/permutation.h"
#include "core/tensor/strided.h"
#include "frontends/onnx/proto.h"

namespace reaxis::onnx {
namespace {

using google::protobuf::io::CodedInputStream;
using Views = boost::container::small_vector<std::string_view, 4>;

/// A message, and the payloads of `N` of its length-delimited fields, which it then lacks.
template <class Message, size_t N>
struct Parts {
  Message message;
  std::array<Views, N> lifted;
};

/// Passes over what follows a field's tag. The fields of a group have tags of their own.
bool skipPayload(CodedInputStream& in, WireType type, int& size) {
  switch (type) {
    case WireType::Varint: {
      uint64_t ignored = 0;
      return in.ReadVarint64(&ignored);
    }
    case WireType::Delimited:
      return in.ReadVarintSizeAsInt(&size) && in.Skip(size);
    case WireType::Fixed32:
      return in.Skip(4);
    case WireType::Fixed64:
      return in.Skip(8);
    case WireType::GroupStart:
    case WireType::GroupEnd:
      return true;
  }
  return false;
}

struct Field {
  int number;
  std::string_view whole;
  /// Only of a length-delimited field outside any group.
  std::optional<std::string_view> payload;
};

template <class Visit>
void forEachField(std::string_view bytes, const Visit& visit) {
  check(bytes.size() <= INT32_MAX, "expected at most 2 GB, as Protobuf does, found {} bytes",
        bytes.size());
  CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                      static_cast<int>(bytes.size()));
  int openGroups = 0;
  for (int start = 0; start < std::ssize(bytes); start = in.CurrentPosition()) {
    const uint32_t tag = in.ReadTag();
    Field field = {static_cast<int>(tag >> kWireTypeBits)};
    const auto type = static_cast<WireType>(tag % (1U << kWireTypeBits));
    if (type == WireType::GroupStart) ++openGroups;
    if (type == WireType::GroupEnd) --openGroups;
    int size = 0;
    check(field.number != 0 && skipPayload(in, type, size), "{}", kMalformed);
    if (type == WireType::Delimited && openGroups == 0)
      field.payload = bytes.substr(in.CurrentPosition() - size, size);
    field.whole = bytes.substr(start, in.CurrentPosition() - start);
    visit(field);
  }
}

/// Returns the other fields.
std::string liftFields(std::string_view bytes, std::span<const int> numbers,
                       std::span<Views> lifted) {
  std::string others;
  forEachField(bytes, [&](const Field& field) {
    const auto slot = std::ranges::find(numbers, field.number);
    if (slot != numbers.end() && field.payload) {
      lifted[slot - numbers.begin()].push_back(*field.payload);
    } else {
      others += field.whole;
    }
  });
  return others;
}

template <class Message, class... Numbers>
auto parseWithout(std::string_view bytes, Numbers... numbers) {
  Parts<Message, sizeof...(numbers)> parts;
  parseInto(parts.message,
            liftFields(bytes, std::array{static_cast<int>(numbers)...}, parts.lifted));
  return parts;
}

std::string_view onlyOne(const Views& payloads, std::string_view what) {
  check(payloads.size() == 1, "expected one {}, found {}", what, payloads.size());
  return payloads[0];
}

/// Notes a node's or function's overload, and whether it has fields that Reaxis does not know.
template <class Form>
void readNewerFields(std::string_view fields, int overloadField,
                     std::initializer_list<int> harmless, Form& form) {
  forEachField(fields, [&](const Field& field) {
    if (field.number == overloadField && field.payload) {
      form.overload = *field.payload;
    } else if (!contains(harmless, field.number)) {
      form.hasUnknownParts = true;
    }
  });
}

/// Of a field that is not repeated, the last one counts.
std::string lastOf(const Views& payloads) {
  return payloads.empty() ? "" : std::string(payloads.back());
}

template <class Repeated>
Strings stringsOf(const Repeated& strings) {
  return Strings(strings.begin(), strings.end());
}

template <class Repeated>
OpsetImports opsetsOf(const Repeated& protos) {
  OpsetImports opsets;
  for (const pb::OperatorSetIdProto& proto : protos)
    opsets.push_back({proto.domain(), proto.version()});
  return opsets;
}

template <class Repeated>
Ints checkedShape(const Repeated& dims) {
  checkRankLimit(dims.size());
  Ints shape(dims.begin(), dims.end());
  check(std::ranges::all_of(shape, [](int64_t extent) { return extent >= 0; }),
        "expected extents of 0 or more, found {}", shape);
  elementCount(shape);  // Throws if it overflows.
  return shape;
}

/// The low `width` bytes of each value.
template <class Repeated>
std::string narrowed(const Repeated& values, size_t width) {
  std::string bytes(values.size() * width, 0);
  for (int i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * width], &values[i], width);
  return bytes;
}

/// What raw_data would hold.
std::string typedData(const pb::TensorProto& proto, DType dtype) {
  if (dtype == DType::F32 || dtype == DType::C64) return narrowed(proto.float_data(), 4);
  if (dtype == DType::F64 || dtype == DType::C128) return narrowed(proto.double_data(), 8);
  if (dtype == DType::I64) return narrowed(proto.int64_data(), 8);
  if (dtype == DType::U32 || dtype == DType::U64)
    return narrowed(proto.uint64_data(), byteWidth(dtype));
  return narrowed(proto.int32_data(), byteWidth(dtype));
}

ExternalPlace placeOf(const pb::TensorProto& proto, int64_t expectedLength) {
  ExternalPlace place{.length = expectedLength};
  for (const pb::StringStringEntryProto& entry : proto.external_data()) {
    const std::string& text = entry.value();
    if (entry.key() == "location") place.location = text;
    if (entry.key() != "offset" && entry.key() != "length") continue;
    int64_t& number = entry.key() == "offset" ? place.offset : place.length;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    check(error == std::errc() && end == text.data() + text.size() && number >= 0,
          "expected an external {} of 0 or more, found '{}'", entry.key(), text);
  }
  return place;
}

// Data that is only passed through would go on pointing into the source's folder.
void checkInternal(const pb::TensorProto& proto) {
  check(proto.data_location() != pb::TensorProto::EXTERNAL,
        "external data is supported only for dense tensors of numbers");
}

void checkInternal(const pb::SparseTensorProto& proto) {
  checkInternal(proto.values());
  checkInternal(proto.indices());
}

ValueInfo decodeValueInfo(std::string_view bytes) {
  std::array<Views, 1> names;
  ValueInfo info = {
      .rest = liftFields(bytes, std::array{int{pb::ValueInfoProto::kNameFieldNumber}}, names),
      .isTypeInRest = true};
  info.name = lastOf(names[0]);
  const auto proto = parse<pb::ValueInfoProto>(info.rest);
  info.type = withContext([&] { return fmt::format("value `{}`", info.name); },
                          [&] { return typeOf(proto.type()); });
  return info;
}

Initializer decodeSparse(std::string_view bytes) {
  const auto proto = parse<pb::SparseTensorProto>(bytes);
  checkInternal(proto);
  return {proto.values().name(),
          {dtypeOfCode(proto.values().data_type()), toDims(checkedShape(proto.dims()))},
          std::nullopt,
          true,
          std::string(bytes)};
}

class Decoder {
 public:
  Decoder(std::shared_ptr<const void> owner, ExternalLoader load)
      : owner_(std::move(owner)), load_(std::move(load)) {}

  Model model(std::string_view bytes) {
    auto [proto, lifted] = parseWithout<pb::ModelProto>(bytes, pb::ModelProto::kGraphFieldNumber,
                                                        pb::ModelProto::kFunctionsFieldNumber);
    check(proto.ir_version() > 0 && !lifted[0].empty(), "{}", kMalformed);
    check(proto.training_info().empty(), "models with training_info are not supported");
    Model model{proto.ir_version(), opsetsOf(proto.opset_import()),
                graph(onlyOne(lifted[0], "graph"), 0)};
    for (std::string_view function : lifted[1]) model.functions.push_back(this->function(function));
    proto.clear_ir_version();
    proto.clear_opset_import();
    model.rest = proto.SerializeAsString();
    return model;
  }

  GraphForm graph(std::string_view bytes, int depth) {
    check(depth <= kMaxRegionDepth, "subgraphs nest deeper than {}", kMaxRegionDepth);
    using Proto = pb::GraphProto;
    auto [proto, lifted] =
        parseWithout<Proto>(bytes, Proto::kNodeFieldNumber, Proto::kInitializerFieldNumber,
                            Proto::kSparseInitializerFieldNumber, Proto::kInputFieldNumber,
                            Proto::kOutputFieldNumber, Proto::kValueInfoFieldNumber);
    const auto& [nodes, dense, sparse, inputs, outputs, infos] = lifted;
    GraphForm graph{proto.name()};
    graph.nodes.reserve(nodes.size());
    graph.initializers.reserve(dense.size() + sparse.size());
    graph.valueInfos.reserve(infos.size());
    for (std::string_view item : nodes) graph.nodes.push_back(node(item, depth));
    for (std::string_view item : dense) graph.initializers.push_back(tensor(item));
    for (std::string_view item : sparse) graph.initializers.push_back(decodeSparse(item));
    for (std::string_view item : inputs) graph.inputs.push_back(decodeValueInfo(item));
    for (std::string_view item : outputs) graph.outputs.push_back(decodeValueInfo(item));
    for (std::string_view item : infos) graph.valueInfos.push_back(decodeValueInfo(item));
    proto.clear_name();
    graph.rest = proto.SerializeAsString();
    return graph;
  }

  NodeForm node(std::string_view bytes, int depth) {
    using Proto = pb::NodeProto;
    auto parts = parseWithout<Proto>(bytes, Proto::kNameFieldNumber, Proto::kDomainFieldNumber,
                                     Proto::kOpTypeFieldNumber, Proto::kInputFieldNumber,
                                     Proto::kOutputFieldNumber, Proto::kAttributeFieldNumber);
    Proto& rest = parts.message;
    const auto& [name, domain, kind, inputs, outputs, attributes] = parts.lifted;
    NodeForm node{lastOf(name), lastOf(domain), lastOf(kind), stringsOf(inputs),
                  stringsOf(outputs)};
    check(attributes.size() <= kMaxAttributes, "{} `{}`: expected at most {} attributes", node.kind,
          node.name, kMaxAttributes);
    readNewerFields(rest.unknown_fields(), kNodeOverloadField, {kNodeMetadataField}, node);
    for (std::string_view item : attributes) {
      withContext([&] { return fmt::format("{} `{}`", node.kind, node.name); },
                  [&] { attribute(item, depth, node, rest); });
    }
    if (rest.ByteSizeLong() > 0) node.rest = rest.SerializeAsString();
    return node;
  }

 private:
  Function function(std::string_view bytes) {
    auto [proto, lifted] = parseWithout<pb::FunctionProto>(
        bytes, pb::FunctionProto::kNodeFieldNumber, kFunctionDefaultsField);
    Function function{proto.name(),
                      proto.domain(),
                      stringsOf(proto.input()),
                      stringsOf(proto.output()),
                      stringsOf(proto.attribute()),
                      opsetsOf(proto.opset_import())};
    for (std::string_view item : lifted[0]) function.nodes.push_back(node(item, 1));
    readNewerFields(proto.unknown_fields(), kFunctionOverloadField,
                    {kFunctionValueInfoField, kFunctionMetadataField}, function);
    check(lifted[1].size() <= kMaxAttributes, "function `{}`: expected at most {} attributes",
          function.name, kMaxAttributes);
    NodeForm defaults;
    Encoded kept;
    for (std::string_view item : lifted[1]) {
      pb::NodeProto unused;
      attribute(item, 1, defaults, unused);
      kept.appendField(kFunctionDefaultsField, item);
    }
    kept.write(
        [fields = proto.mutable_unknown_fields()](std::string_view piece) { *fields += piece; });
    function.defaults = defaults.attributes;
    function.hasUnknownParts |= defaults.hasUnknownParts || !defaults.subgraphs.empty();
    proto.clear_name();
    proto.clear_domain();
    proto.clear_input();
    proto.clear_output();
    proto.clear_attribute();
    proto.clear_opset_import();
    function.rest = proto.SerializeAsString();
    return function;
  }

  /// An attribute that has no plain form goes to `rest` whole. Of any other, what is left over,
  /// such as a doc string, goes there without a type.
  void attribute(std::string_view bytes, int depth, NodeForm& node, pb::NodeProto& rest) {
    using Proto = pb::AttributeProto;
    auto [proto, lifted] = parseWithout<Proto>(bytes, Proto::kTFieldNumber, Proto::kGFieldNumber,
                                               Proto::kGraphsFieldNumber);
    const std::string& name = proto.name();
    check(lifted[2].empty(), "attribute '{}': lists of graphs are not supported", name);
    check(!node.attributes.has(name), "attribute '{}' is given twice", name);
    Proto leftover;
    if (!proto.ref_attr_name().empty()) {
      node.references.push_back({name, proto.ref_attr_name(), proto.type()});
    } else if (!lifted[1].empty()) {
      node.subgraphs.push_back({name, graph(onlyOne(lifted[1], "graph"), depth + 1)});
    } else if (std::optional<Attribute> value =
                   lifted[0].empty() ? plainValue(proto)
                                     : tensorValue(onlyOne(lifted[0], "tensor"), leftover)) {
      node.attributes.set(name, std::move(*value));
    } else {
      for (const auto& item : proto.tensors()) checkInternal(item);
      for (const auto& item : proto.sparse_tensors()) checkInternal(item);
      checkInternal(proto.sparse_tensor());
      *rest.add_attribute() = parse<Proto>(bytes);
      node.hasUnknownParts = true;
      return;
    }
    if (proto.has_doc_string()) leftover.set_doc_string(proto.doc_string());
    if (leftover.ByteSizeLong() == 0) return;
    leftover.set_name(name);
    *rest.add_attribute() = std::move(leftover);
  }

  static std::optional<Attribute> plainValue(const pb::AttributeProto& proto) {
    if (!proto.unknown_fields().empty()) return std::nullopt;
    switch (proto.type()) {
      case pb::AttributeProto::INT:
        return proto.i();
      case pb::AttributeProto::FLOAT:
        return double{proto.f()};
      case pb::AttributeProto::STRING:
        return proto.s();
      case pb::AttributeProto::INTS:
        return Dims(proto.ints().begin(), proto.ints().end());
      case pb::AttributeProto::FLOATS:
        return Floats(proto.floats().begin(), proto.floats().end());
      case pb::AttributeProto::STRINGS:
        return stringsOf(proto.strings());
      default:
        return std::nullopt;
    }
  }

  std::optional<Attribute> tensorValue(std::string_view bytes, pb::AttributeProto& leftover) {
    const Initializer value = tensor(bytes);
    if (!value.data) return std::nullopt;
    if (!value.rest.empty()) *leftover.mutable_t() = parse<pb::TensorProto>(value.rest);
    if (!value.name.empty()) leftover.mutable_t()->set_name(value.name);
    return *value.data;
  }

  Initializer tensor(std::string_view bytes) {
    auto parts = parseWithout<pb::TensorProto>(bytes, pb::TensorProto::kRawDataFieldNumber);
    const pb::TensorProto& proto = parts.message;
    return withContext(
        [&] { return fmt::format("tensor `{}`", proto.name()); },
        [&] {
          check(proto.data_type() > 0, "expected an element type, found none");
          const Ints shape = checkedShape(proto.dims());
          Initializer result{proto.name(), {dtypeOfCode(proto.data_type()), toDims(shape)}};
          const DType dtype = result.type.dtype;
          if (dtype == DType::String) {
            check(proto.string_data_size() == elementCount(shape), "expected {} strings, found {}",
                  elementCount(shape), proto.string_data_size());
          }
          if (dtype == DType::Unknown || dtype == DType::String || proto.has_segment()) {
            checkInternal(proto);
            result.rest = bytes;
            return result;
          }
          const MappedFile data = dataOf(proto, parts.lifted[0], dtype, shape);
          result.data = unpackTensor(dtype, shape, data.bytes, data.owner);
          pb::TensorProto rest;
          if (proto.has_doc_string()) rest.set_doc_string(proto.doc_string());
          if (!proto.unknown_fields().empty())
            *rest.mutable_unknown_fields() = proto.unknown_fields();
          result.rest = rest.SerializeAsString();
          return result;
        });
  }

  MappedFile dataOf(const pb::TensorProto& proto, const Views& raw, DType dtype,
                    const Ints& shape) {
    if (proto.data_location() == pb::TensorProto::EXTERNAL) {
      check(load_ != nullptr, "external data is not allowed here");
      return load_(placeOf(proto, packedSize(dtype, elementCount(shape))));
    }
    if (!raw.empty()) return {std::as_bytes(std::span(raw.back())), owner_};
    const auto bytes = std::make_shared<const std::string>(typedData(proto, dtype));
    return {std::as_bytes(std::span(*bytes)), bytes};
  }

  std::shared_ptr<const void> owner_;
  ExternalLoader load_;
  // Protobuf would report names that are not UTF-8 on standard error.
  google::protobuf::LogSilencer silencer_;
};

}  // namespace

Type typeOf(const pb::TypeProto& proto) {
  const pb::TypeProto::Tensor& tensor = proto.tensor_type();
  Type type{.dtype = dtypeOfCode(tensor.elem_type()), .ranked = tensor.has_shape()};
  checkRankLimit(tensor.shape().dim_size());
  type.shape.reserve(tensor.shape().dim_size());
  for (const pb::TensorShapeProto::Dimension& dim : tensor.shape().dim()) {
    if (dim.has_dim_value()) {
      type.shape.emplace_back(dim.dim_value());
    } else {
      type.shape.push_back(dim.dim_param().empty() ? Dim::unknown() : Dim::symbol(dim.dim_param()));
    }
  }
  return type;
}

Model decodeModel(const MappedFile& file, const ExternalLoader& load) {
  return Decoder(file.owner, load).model(file.text());
}

ModelMetadata propertiesOf(const Model& model) {
  const google::protobuf::LogSilencer silencer;
  const auto proto = parse<pb::ModelProto>(model.rest);
  ModelMetadata properties = {proto.doc_string()};
  for (const pb::StringStringEntryProto& entry : proto.metadata_props())
    properties.entries.emplace_back(entry.key(), entry.value());
  return properties;
}

GraphForm graphFromBytes(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return Decoder(owner, {}).graph(*owner, 0);
}

NodeForm nodeFromBytes(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return Decoder(owner, {}).node(*owner, 0);
}

}  // namespace reaxis::onnx
