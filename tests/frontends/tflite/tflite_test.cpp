// What only the sanitizers can see in reading TFLite. The rest is tested in tests/e2e.
#include <gmock/gmock.h>

#include <cstring>

#include "reaxis/io.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

std::string wordBytes(size_t value) {
  std::string bytes(4, '\0');
  std::memcpy(bytes.data(), &value, bytes.size());
  return bytes;
}

TEST(Tflite, ReadsZeroPointsThatAreNotAligned) {
  std::string file = saveBytes(parseText(R"(graph(%x: i8[2]) {
    %scale = constant f32[] 0.5
    %zero = constant i8[] 77
    %y = dequantize(%x, %scale, %zero)
    return %y })"),
                               "tflite");
  const auto listOf = [](size_t value) { return wordBytes(1) + wordBytes(value) + wordBytes(0); };
  const size_t list = file.find(listOf(77));
  ASSERT_NE(list, std::string::npos);

  // The field holds the distance to its list. The new list's elements start 4 bytes off.
  size_t field = list - 4;
  while (file.substr(field, 4) != wordBytes(list - field)) field -= 4;
  file.resize((file.size() + 7) / 8 * 8);
  file.replace(field, 4, wordBytes(file.size() - field));

  EXPECT_THAT(toText(loadBytes(file + listOf(78))), testing::HasSubstr("constant i8[] 78"));
}

}  // namespace
}  // namespace reaxis
