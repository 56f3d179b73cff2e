#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/ir/signature.h"

namespace reaxis {

/// More kinds of op than any network has.
constexpr size_t kUsualMemoCapacity = 1 << 13;

/// An answer for each kind of op. When it is full it forgets all, so a reference to an answer lasts
/// only until the next one is added.
template <class Answer>
class OpMemo {
 public:
  explicit OpMemo(size_t capacity = kUsualMemoCapacity) : capacity_(capacity) {}

  Answer* known(const Signature& signature) {
    const auto found = answers_.find(signature);
    return found != answers_.end() ? &found->second : nullptr;
  }

  Answer& remember(Signature signature, Answer answer) {
    if (signature.isVast()) return ofVastOp_.emplace(std::move(answer));
    if (answers_.size() == capacity_) answers_.clear();
    return answers_.emplace(std::move(signature), std::move(answer)).first->second;
  }

  template <class Create>
  Answer& find(Signature signature, const Create& create) {
    if (Answer* answer = known(signature)) return *answer;
    return remember(std::move(signature), create());
  }

 private:
  struct Hash {
    size_t operator()(const Signature& signature) const { return signature.hash(); }
  };

  size_t capacity_;
  /// Such an op will hardly come again, and its signature is not worth the memory.
  std::optional<Answer> ofVastOp_;
  std::unordered_map<Signature, Answer, Hash> answers_;
};

}  // namespace reaxis
