#include "frontends/tflite/kept.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/support/check.h"
#include "frontends/tflite/flatbuffer.h"

namespace reaxis::tflite {
namespace {

using Renumbering = std::function<int64_t(int64_t)>;

Attributes withRenumberedCalls(const Attributes& fields, const Renumbering& renumbered) {
  Attributes result = fields;
  for (const auto& [name, value] : fields) {
    if (name.find("subgraph") == std::string::npos && name != "called_computations") continue;
    if (const auto* list = value.getIf<Dims>()) {
      Ints numbers = toInts(*list);
      std::ranges::transform(numbers, numbers.begin(), renumbered);
      result.set(name, numbers);
    } else {
      result.set(name, renumbered(value.get<int64_t>()));
    }
  }
  return result;
}

bool hasOwnEffects(const Subgraph& subgraph, const Operator& op) {
  return op.outputs.empty() || std::ranges::any_of(op.inputs, [&](TensorId id) {
           return id != kNoTensor && subgraph.tensors[id].rawType == "RESOURCE";
         });
}

/// Appends the operators of `own` to `host`, on the tensors of `placeholder`.
void rehouse(const Subgraph& own, const Operator& placeholder, Subgraph& host) {
  std::map<TensorId, TensorId> ids = {{kNoTensor, kNoTensor}};
  const auto join = [&](const TensorIds& inner, const TensorIds& outer) {
    for (size_t i = 0; i < inner.size(); ++i) {
      ids[inner[i]] = outer[i];
      host.tensors[outer[i]].address = own.tensors[inner[i]].address;
    }
  };
  join(own.inputs, placeholder.inputs);
  join(own.outputs, placeholder.outputs);
  for (Operator op : own.operators) {
    for (TensorIds* list : {&op.inputs, &op.outputs, &op.intermediates}) {
      for (TensorId& id : *list) {
        if (!ids.contains(id)) ids[id] = addTensor(host, own.tensors[id]);
        id = ids[id];
      }
    }
    host.operators.push_back(std::move(op));
  }
}

}  // namespace

std::string packed(const Model& model) {
  std::string bytes;
  encode(model, [&](std::span<const std::byte> piece) { bytes += MappedFile{piece}.text(); });
  return bytes;
}

Model unpacked(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return decode({std::as_bytes(std::span(*owner)), owner});
}

Ints calledSubgraphs(const Model& model, const Operator& op) {
  Ints found;
  std::set<int64_t> seen;
  const auto note = [&](int64_t number) {
    check(number >= 0 && number < std::ssize(model.subgraphs),
          "expected the number of one of {} subgraphs, found {}", model.subgraphs.size(), number);
    if (seen.insert(number).second) found.push_back(number);
    return number;
  };
  withRenumberedCalls(op.options.fields, note);
  for (size_t next = 0; next < found.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    for (const Operator& inner : model.subgraphs[found[next]].operators)
      withRenumberedCalls(inner.options.fields, note);
  }
  return found;
}

bool hasEffects(const Model& model, const Subgraph& subgraph, const Operator& op) {
  return hasOwnEffects(subgraph, op) ||
         std::ranges::any_of(calledSubgraphs(model, op), [&](int64_t number) {
           const Subgraph& called = model.subgraphs[number];
           return std::ranges::any_of(called.operators, [&](const Operator& inner) {
             return hasOwnEffects(called, inner);
           });
         });
}

Model isolated(const Model& model, const Subgraph& subgraph, const Operator& op) {
  Subgraph own = {.operators = {op}};
  Operator& copy = own.operators[0];
  for (TensorId& id : copy.inputs) {
    if (id == kNoTensor) continue;
    id = addTensor(own, subgraph.tensors[id]);
    if (staysWithOperator(own.tensors[id])) continue;
    own.tensors[id].data.reset();
    own.inputs.push_back(id);
  }
  for (TensorId& id : copy.outputs)
    own.outputs.push_back(id = addTensor(own, subgraph.tensors[id]));
  for (TensorId& id : copy.intermediates) id = addTensor(own, subgraph.tensors[id]);
  return isolated(model, std::move(own));
}

Model isolated(const Model& model, Subgraph own) {
  Model result;
  result.subgraphs.emplace_back();
  std::map<int64_t, int64_t> numbers;
  for (const Operator& op : own.operators) {
    for (int64_t number : calledSubgraphs(model, op)) {
      if (numbers.emplace(number, std::ssize(result.subgraphs)).second)
        result.subgraphs.push_back(model.subgraphs[number]);
    }
  }
  result.subgraphs[0] = std::move(own);
  for (Subgraph& part : result.subgraphs)
    renumberCalls(part, [&](int64_t number) { return numbers.at(number); });
  return result;
}

void spliceKeptOperators(Model& model) {
  std::vector<Subgraph> called;
  // Equal operators share their subgraphs, so that an initializer still runs only once.
  std::map<std::string, int64_t> shifts;
  for (Subgraph& host : model.subgraphs) {
    for (Operator& op : std::exchange(host.operators, {})) {
      if (op.code != kKeptCode) {
        host.operators.push_back(std::move(op));
        continue;
      }
      std::vector<Subgraph> parts = unpacked(op.customOptions).subgraphs;
      const auto [entry, isNew] = shifts.try_emplace(
          op.customOptions, std::ssize(model.subgraphs) + std::ssize(called) - 1);
      for (Subgraph& part : parts)
        renumberCalls(part, [shift = entry->second](int64_t number) { return number + shift; });
      if (isNew) called.insert(called.end(), parts.begin() + 1, parts.end());
      rehouse(parts[0], op, host);
    }
  }
  model.subgraphs.insert(model.subgraphs.end(), called.begin(), called.end());
}

void renumberCalls(Subgraph& subgraph, const Renumbering& renumbered) {
  for (Operator& op : subgraph.operators)
    op.options.fields = withRenumberedCalls(op.options.fields, renumbered);
}

}  // namespace reaxis::tflite
