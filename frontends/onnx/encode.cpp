// ONNX's generated classes write the small fields; those that hold weights are appended to them.
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "frontends/common/single_precision.h"
#include "frontends/onnx/proto.h"

namespace reaxis::onnx {
namespace {

using google::protobuf::io::CodedOutputStream;

Encoded encoded(const google::protobuf::MessageLite& message) {
  Encoded bytes;
  bytes.append(message.SerializeAsString());
  return bytes;
}

std::string flattened(const Encoded& encoded) {
  std::string bytes;
  encoded.write([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

template <class Repeated>
void addOpsets(const OpsetImports& opsets, Repeated& protos) {
  for (const OpsetImport& opset : opsets) {
    pb::OperatorSetIdProto& proto = *protos.Add();
    proto.set_domain(opset.domain);
    proto.set_version(opset.version);
  }
}

void setType(const Type& type, pb::TypeProto& proto) {
  const Type before = typeOf(proto);
  if (before == type) return;
  pb::TypeProto::Tensor& tensor = *proto.mutable_tensor_type();
  if (type.dtype != before.dtype) tensor.set_elem_type(codeOf(type.dtype));
  tensor.clear_shape();
  if (!type.ranked) return;
  pb::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const Dim& extent : type.shape) {
    pb::TensorShapeProto::Dimension& dim = *shape.add_dim();
    if (extent.isStatic()) dim.set_dim_value(extent.value());
    if (const std::string* symbol = extent.symbolName()) dim.set_dim_param(*symbol);
  }
}

Encoded encodeValueInfo(const ValueInfo& info) {
  if (info.isTypeInRest) {
    Encoded bytes;
    bytes.appendField(pb::ValueInfoProto::kNameFieldNumber, info.name);
    bytes.append(info.rest);
    return bytes;
  }
  auto proto = parse<pb::ValueInfoProto>(info.rest);
  proto.set_name(info.name);
  if (typeOf(proto.type()) != info.type) setType(info.type, *proto.mutable_type());
  return encoded(proto);
}

void setPlainValue(const Attribute& value, pb::AttributeProto& proto) {
  if (const auto* flag = value.getIf<bool>()) proto.set_i(*flag ? 1 : 0);
  if (const auto* integer = value.getIf<int64_t>()) proto.set_i(*integer);
  if (const auto* dtype = value.getIf<DType>()) proto.set_i(codeOf(*dtype));
  if (const auto* real = value.getIf<double>()) proto.set_f(inSinglePrecision(*real));
  if (const auto* text = value.getIf<std::string>()) proto.set_s(*text);
  if (const auto* dims = value.getIf<Dims>()) {
    for (const Dim& dim : *dims) proto.add_ints(dim.value());
  }
  if (const auto* reals = value.getIf<Floats>()) {
    for (const double real : *reals) proto.add_floats(inSinglePrecision(real));
  }
  if (const auto* texts = value.getIf<Strings>())
    proto.mutable_strings()->Add(texts->begin(), texts->end());
}

class Encoder {
 public:
  explicit Encoder(ExternalPlacer place = {}) : place_(std::move(place)) {}

  Encoded model(const Model& model) const {
    auto proto = parse<pb::ModelProto>(model.rest);
    proto.set_ir_version(model.irVersion);
    addOpsets(model.opsets, *proto.mutable_opset_import());
    Encoded bytes = encoded(proto);
    for (const Function& item : model.functions)
      bytes.appendField(pb::ModelProto::kFunctionsFieldNumber, function(item));
    // The graph comes last, so that a file that is cut short never passes for a whole one.
    bytes.appendField(pb::ModelProto::kGraphFieldNumber, graph(model.graph));
    return bytes;
  }

  Encoded graph(const GraphForm& graph) const {
    using Proto = pb::GraphProto;
    auto proto = parse<Proto>(graph.rest);
    proto.set_name(graph.name);
    Encoded bytes = encoded(proto);
    for (const NodeForm& item : graph.nodes) bytes.appendField(Proto::kNodeFieldNumber, node(item));
    for (const Initializer& item : graph.initializers) {
      bytes.appendField(
          item.sparse ? Proto::kSparseInitializerFieldNumber : Proto::kInitializerFieldNumber,
          initializer(item));
    }
    for (const auto& [number, infos] : {std::pair{Proto::kInputFieldNumber, &graph.inputs},
                                        {Proto::kOutputFieldNumber, &graph.outputs},
                                        {Proto::kValueInfoFieldNumber, &graph.valueInfos}}) {
      for (const ValueInfo& info : *infos) bytes.appendField(number, encodeValueInfo(info));
    }
    return bytes;
  }

  Encoded node(const NodeForm& node) const {
    using Proto = pb::NodeProto;
    Encoded bytes;
    for (const std::string& name : node.inputs) bytes.appendField(Proto::kInputFieldNumber, name);
    for (const std::string& name : node.outputs) bytes.appendField(Proto::kOutputFieldNumber, name);
    if (!node.name.empty()) bytes.appendField(Proto::kNameFieldNumber, node.name);
    bytes.appendField(Proto::kOpTypeFieldNumber, node.kind);
    if (!node.domain.empty()) bytes.appendField(Proto::kDomainFieldNumber, node.domain);
    Leftovers leftovers;
    if (!node.rest.empty()) {
      auto proto = parse<Proto>(node.rest);
      leftovers.Swap(proto.mutable_attribute());
      bytes.append(proto.SerializeAsString());
    }
    const auto add = [&](const Encoded& attribute) {
      bytes.appendField(pb::NodeProto::kAttributeFieldNumber, attribute);
    };
    for (const auto& [name, value] : node.attributes)
      add(attribute(startAttribute(name, attributeTypeOf(value), leftovers), value));
    for (const Reference& reference : node.references) {
      pb::AttributeProto attribute = startAttribute(reference.name, reference.type, leftovers);
      attribute.set_ref_attr_name(reference.target);
      add(encoded(attribute));
    }
    for (const Subgraph& subgraph : node.subgraphs) {
      Encoded attribute =
          encoded(startAttribute(subgraph.attribute, pb::AttributeProto::GRAPH, leftovers));
      attribute.appendField(pb::AttributeProto::kGFieldNumber, graph(subgraph.graph));
      add(attribute);
    }
    for (const pb::AttributeProto& whole : leftovers) {
      if (!isLeftover(whole)) add(encoded(whole));
    }
    return bytes;
  }

 private:
  using Leftovers = google::protobuf::RepeatedPtrField<pb::AttributeProto>;

  /// Whether this only holds what the plain form of an attribute leaves out.
  static bool isLeftover(const pb::AttributeProto& proto) {
    return !proto.has_type() && (proto.has_doc_string() || proto.has_t()) &&
           !proto.t().has_data_type();
  }

  static pb::AttributeProto startAttribute(const std::string& name, int type,
                                           const Leftovers& leftovers) {
    const auto leftover = std::find_if(leftovers.begin(), leftovers.end(), [&](const auto& proto) {
      return proto.name() == name && isLeftover(proto);
    });
    pb::AttributeProto proto = leftover == leftovers.end() ? pb::AttributeProto() : *leftover;
    proto.set_name(name);
    proto.set_type(static_cast<pb::AttributeProto::AttributeType>(type));
    return proto;
  }

  Encoded attribute(pb::AttributeProto proto, const Attribute& value) const {
    setPlainValue(value, proto);
    const auto* data = value.getIf<Tensor>();
    if (data == nullptr) return encoded(proto);
    const Encoded payload = tensor(proto.t(), *data);
    proto.clear_t();
    Encoded bytes = encoded(proto);
    bytes.appendField(pb::AttributeProto::kTFieldNumber, payload);
    return bytes;
  }

  Encoded function(const Function& function) const {
    auto proto = parse<pb::FunctionProto>(function.rest);
    proto.set_name(function.name);
    proto.set_domain(function.domain);
    proto.mutable_input()->Add(function.inputs.begin(), function.inputs.end());
    proto.mutable_output()->Add(function.outputs.begin(), function.outputs.end());
    proto.mutable_attribute()->Add(function.attributeNames.begin(), function.attributeNames.end());
    addOpsets(function.opsets, *proto.mutable_opset_import());
    Encoded bytes = encoded(proto);
    // Runtimes do not look for external data in functions.
    for (const NodeForm& item : function.nodes)
      bytes.appendField(pb::FunctionProto::kNodeFieldNumber, Encoder().node(item));
    return bytes;
  }

  Encoded initializer(const Initializer& initializer) const {
    if (initializer.sparse) {
      auto proto = parse<pb::SparseTensorProto>(initializer.rest);
      proto.mutable_values()->set_name(initializer.name);
      return encoded(proto);
    }
    auto proto = parse<pb::TensorProto>(initializer.rest);
    proto.set_name(initializer.name);
    return initializer.data ? tensor(std::move(proto), *initializer.data) : encoded(proto);
  }

  Encoded tensor(pb::TensorProto proto, const Tensor& data) const {
    check(data.dtype() != DType::Unknown && data.dtype() != DType::String,
          "cannot write a constant of type {}", data.type());
    proto.set_data_type(codeOf(data.dtype()));
    proto.mutable_dims()->Add(data.shape().begin(), data.shape().end());
    if (const std::optional<ExternalPlace> place = place_ ? place_(data) : std::nullopt) {
      proto.set_data_location(pb::TensorProto::EXTERNAL);
      for (const auto& [key, value] : {std::pair{"location", place->location},
                                       {"offset", std::to_string(place->offset)},
                                       {"length", std::to_string(place->length)}}) {
        pb::StringStringEntryProto& entry = *proto.add_external_data();
        entry.set_key(key);
        entry.set_value(value);
      }
      return encoded(proto);
    }
    Encoded raw;
    raw.append(data);
    Encoded bytes = encoded(proto);
    bytes.appendField(pb::TensorProto::kRawDataFieldNumber, raw);
    return bytes;
  }

  ExternalPlacer place_;
  google::protobuf::LogSilencer silencer_;
};

}  // namespace

int attributeTypeOf(const Attribute& value) {
  using Proto = pb::AttributeProto;
  if (value.getIf<double>() != nullptr) return Proto::FLOAT;
  if (value.getIf<std::string>() != nullptr) return Proto::STRING;
  if (value.getIf<Dims>() != nullptr) return Proto::INTS;
  if (value.getIf<Floats>() != nullptr) return Proto::FLOATS;
  if (value.getIf<Strings>() != nullptr) return Proto::STRINGS;
  return value.getIf<Tensor>() != nullptr ? Proto::TENSOR : Proto::INT;
}

void Encoded::append(std::string_view bytes) { plain_ += bytes; }

void Encoded::append(const Tensor& tensor) {
  tensors_.push_back({plain_.size(), tensor});
  tensorBytes_ += packedSize(tensor.dtype(), tensor.size());
}

void Encoded::appendField(int number, std::string_view payload) {
  startField(number, std::ssize(payload));
  plain_ += payload;
}

void Encoded::appendField(int number, const Encoded& payload) {
  startField(number, payload.size());
  for (const auto& [position, tensor] : payload.tensors_)
    tensors_.push_back({plain_.size() + position, tensor});
  tensorBytes_ += payload.tensorBytes_;
  plain_ += payload.plain_;
}

void Encoded::startField(int number, int64_t size) {
  std::array<uint8_t, 16> header{};
  const uint32_t tag = number << kWireTypeBits | static_cast<int>(WireType::Delimited);
  uint8_t* end = CodedOutputStream::WriteTagToArray(tag, header.data());
  end = CodedOutputStream::WriteVarint64ToArray(size, end);
  plain_.append(reinterpret_cast<const char*>(header.data()), end - header.data());
}

void Encoded::write(const std::function<void(std::string_view)>& sink) const {
  size_t done = 0;
  for (const auto& [position, tensor] : tensors_) {
    sink(std::string_view(plain_).substr(done, position - done));
    readPacked(tensor, sink);
    done = position;
  }
  sink(std::string_view(plain_).substr(done));
}

Encoded encodeModel(const Model& model, const ExternalPlacer& place) {
  return Encoder(place).model(model);
}

void addProperties(Model& model, const ModelMetadata& properties) {
  auto proto = parse<pb::ModelProto>(model.rest);
  if (!properties.description.empty()) proto.set_doc_string(properties.description);
  for (const auto& [key, value] : properties.entries) {
    pb::StringStringEntryProto& entry = *proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  model.rest = proto.SerializeAsString();
}

std::string toBytes(const Model& model) { return flattened(Encoder().model(model)); }
std::string toBytes(const GraphForm& graph) { return flattened(Encoder().graph(graph)); }
std::string toBytes(const NodeForm& node) { return flattened(Encoder().node(node)); }

}  // namespace reaxis::onnx
