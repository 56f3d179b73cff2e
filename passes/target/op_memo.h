// A network repeats its blocks, so what is worked out for one op serves all that look like it.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "reaxis/op.h"

namespace reaxis {

/// Constants of more than `mostCompared` elements look alike if their types do.
bool lookAlike(const Op& a, const Op& b, int64_t mostCompared);
size_t hashOfOp(const Op& op, int64_t mostCompared);

template <class Answer>
class OpMemo {
 public:
  explicit OpMemo(int64_t mostCompared = -1) : mostCompared_(mostCompared) {}

  /// `variant` tells apart ops that look alike but get different answers.
  template <class Create>
  const Answer& find(const Op& op, const std::string& variant, const Create& create) {
    const size_t hash = hashOfOp(op, mostCompared_);
    for (auto [entry, end] = known_.equal_range(hash); entry != end; ++entry) {
      if (entry->second.variant == variant && lookAlike(entry->second.op, op, mostCompared_))
        return entry->second.answer;
    }
    return known_.emplace(hash, Entry{op, variant, create()})->second.answer;
  }

 private:
  struct Entry {
    Op op;
    std::string variant;
    Answer answer;
  };

  int64_t mostCompared_;
  std::unordered_multimap<size_t, Entry> known_;
};

}  // namespace reaxis
