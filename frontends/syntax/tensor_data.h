// Numbers and the elements of tensors, to and from text without losing a bit.
#pragma once

#include <string>

#include "frontends/syntax/lexer.h"
#include "reaxis/tensor.h"

namespace reaxis::text {

/// A dump leaves out the data of a tensor that has more elements than this.
inline constexpr int64_t kMaxShownElements = 16;
/// Stands for data that a dump leaves out.
inline constexpr std::string_view kElided = "elided";
/// Throws Error if the next token is kElided.
void refuseElided(const Lexer& lexer);

/// Whether the token can only be a float: 1.5, 1e3, inf or nan.
bool isFloatToken(const Token& token);
/// Takes a number with its sign, as a float, double, int64_t or uint64_t that it must fit.
template <class T>
T parseNumber(Lexer& lexer);
/// The shortest text that reads back as `value`, and as a float.
std::string floatText(double value);

/// Takes the elements that follow a tensor's type.
Tensor parseElements(Lexer& lexer, DType dtype, const Ints& shape);
std::string elementsText(const Tensor& tensor);
/// Whether all elements have the same bits.
bool repeatsOneElement(const Tensor& tensor);
/// Nested lists, however many elements there are. The element type must be computable.
std::string elementListText(const Tensor& tensor);

}  // namespace reaxis::text
