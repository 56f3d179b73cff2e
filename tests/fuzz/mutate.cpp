#include "tests/fuzz/mutate.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include "core/support/quoting.h"
#include "frontends/syntax/lexer.h"
#include "reaxis/op.h"

namespace reaxis::fuzz {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

/// The name of an op or an element type.
std::string anyWord(const std::string_view like, Random& random) {
  static const std::vector<const OpDef*> kOps = registeredOps();
  constexpr unsigned kTypeCount = static_cast<unsigned>(DType::String) + 1;
  return parseDType(like) ? toString(static_cast<DType>(random() % kTypeCount))
                          : anyOf(kOps, random)->name;
}

std::string replacementFor(const text::Token& token, const std::vector<text::Token>& tokens,
                           Random& random) {
  constexpr std::array kFloats = {"0.0", "-1.5", "1e-30", "1e30", "1e300", "inf", "nan"};
  if (token.kind == text::TokenKind::Integer) return std::to_string(anyInteger(random));
  if (token.kind == text::TokenKind::Float) return anyOf(kFloats, random);
  if (findOp(token.text) != nullptr || parseDType(token.text)) return anyWord(token.text, random);
  std::vector<text::Token> alike = tokens;
  std::erase_if(alike, [&](const text::Token& other) { return other.kind != token.kind; });
  return std::string(anyOf(alike, random).text);
}

/// The tokens up to the first bad one, without punctuation.
std::vector<text::Token> tokensOf(std::string_view source) {
  std::vector<text::Token> tokens;
  try {
    for (text::Lexer lexer(source, ""); !lexer.at(text::TokenKind::End); lexer.take()) {
      if (!lexer.at(text::TokenKind::Punctuation)) tokens.push_back(lexer.peek());
    }
  } catch (const Error&) {
    return tokens;
  }
  return tokens;
}

/// Large fields hold more to change, so they are picked more often.
int anyField(const UnknownFieldSet& message, Random& random) {
  std::vector<size_t> weights;
  for (int i = 0; i < message.field_count(); ++i) {
    const UnknownField& field = message.field(i);
    const bool hasLength = field.type() == UnknownField::TYPE_LENGTH_DELIMITED;
    weights.push_back(4 + (hasLength ? field.length_delimited().size() : 0));
  }
  return std::discrete_distribution<int>(weights.begin(), weights.end())(random);
}

template <class Word>
void overwrite(std::string& bytes, size_t index, int64_t value) {
  const auto word = static_cast<Word>(value);
  std::memcpy(&bytes[index * sizeof word], &word, sizeof word);
}

/// For a name, or the elements of a tensor.
std::string mutateLeaf(std::string bytes, Random& random) {
  if (bytes.size() >= 8 && bytes.size() % 8 == 0) {
    overwrite<int64_t>(bytes, random() % (bytes.size() / 8), anyInteger(random));
  } else if (!bytes.empty()) {
    overwrite<int8_t>(bytes, random() % bytes.size(), anyInteger(random));
  }
  return bytes;
}

}  // namespace

std::string mutateText(const std::string& text, Random& random) {
  const std::vector<text::Token> tokens = tokensOf(text);
  if (tokens.empty()) return text;
  const text::Token& token = anyOf(tokens, random);
  std::string replacement = replacementFor(token, tokens, random);
  // It makes a list, a shape or the operands one longer.
  if (oneIn(8, random)) replacement = fmt::format("{}, {}", token.text, replacement);
  return std::string(text).replace(token.text.data() - text.data(), token.text.size(), replacement);
}

std::string mutateWords(const std::string& text, const Strings& words, Random& random) {
  std::vector<std::string_view> own;
  for (auto at = text.begin();
       (at = std::find_if(at, text.end(), isWordCharacter)) != text.end();) {
    own.emplace_back(at, std::find_if_not(at, text.end(), isWordCharacter));
    at += std::ssize(own.back());
  }
  if (own.empty()) return text;
  const std::string_view word = anyOf(own, random);
  std::string replacement =
      oneIn(2, random) ? anyOf(words, random) : std::string(anyOf(own, random));
  if (std::isdigit(word[0]) != 0) replacement = std::to_string(anyInteger(random));
  return std::string(text).replace(word.data() - text.data(), word.size(), replacement);
}

std::string mutateProtobuf(const std::string& bytes, Random& random) {
  UnknownFieldSet message;
  if (!message.ParseFromString(bytes) || message.empty()) return mutateLeaf(bytes, random);
  const int index = anyField(message, random);
  UnknownField& field = *message.mutable_field(index);
  if (const unsigned choice = random() % 24; choice == 0) {
    message.DeleteSubrange(index, 1);
  } else if (choice == 1) {
    message.AddField(UnknownField(field));
  } else if (field.type() == UnknownField::TYPE_VARINT) {
    field.set_varint(anyInteger(random));
  } else if (field.type() == UnknownField::TYPE_FIXED32) {
    field.set_fixed32(random() << 16);
  } else if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
    field.set_length_delimited(mutateProtobuf(field.length_delimited(), random));
  }
  std::string result;
  message.SerializeToString(&result);
  return result;
}

std::string mutateFlatBuffer(const std::string& bytes, Random& random) {
  std::vector<size_t> small;
  for (size_t i = 0; i < bytes.size() / 4; ++i) {
    int32_t word = 0;
    std::memcpy(&word, &bytes[4 * i], 4);
    if (word >= -8 && word < 256) small.push_back(i);
  }
  std::string result = bytes;
  if (!small.empty()) overwrite<int32_t>(result, anyOf(small, random), anyInteger(random));
  return result;
}

}  // namespace reaxis::fuzz
