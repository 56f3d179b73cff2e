// Operators that trade blocks of pixels for channels or for entries of the batch.
#include "frontends/tflite/import/operator_import.h"
#include "passes/recognise/block_order.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

Reader depthAndSpace(const char* op) {
  return {[op](In& in) {
            return in.addAll(op, {in.input(0)},
                             {{"layout", "NHWC"}, {"block", in.integer("block_size")}});
          },
          Codes::Copied};
}

/// The block, and the widths that are added or cropped, on the spatial axes of `source`.
struct Blocks {
  ValueId source;
  Ints block;
  Dims low, high;
};

Blocks blocksOf(In& in) {
  const Widths widths = in.widths(2);
  Blocks blocks = {in.input(0), in.ints(1), widths.low, widths.high};
  check(std::ssize(blocks.block) + 2 == in.rank(blocks.source) &&
            blocks.low.size() == blocks.block.size(),
        "expected a block and widths for each spatial axis of {}, found {}",
        in.shape(blocks.source), blocks.block);
  check(std::ranges::all_of(blocks.block, [](int64_t n) { return n >= 1; }),
        "expected blocks of 1 or more, found {}", blocks.block);
  return blocks;
}

ValueIds readSpaceToBatch(In& in) {
  const Blocks blocks = blocksOf(in);
  const ValueId x = in.padSpatially(blocks.source, {blocks.low, blocks.high});
  Dims result = in.shape(x);
  Dims cut = {result[0]};
  for (size_t i = 0; i < blocks.block.size(); ++i) {
    result[0] = result[0] * blocks.block[i];
    result[i + 1] = floorDiv(result[i + 1], blocks.block[i]);
    cut.insert(cut.end(), {result[i + 1], blocks.block[i]});
  }
  cut.push_back(result.back());
  const Ints perm = blocksIntoBatch(std::ssize(blocks.block));
  return {in.reshape(in.builder().transpose(in.reshape(x, cut), perm), result)};
}

ValueIds readBatchToSpace(In& in) {
  const Blocks blocks = blocksOf(in);
  Dims result = in.shape(blocks.source);
  result[0] = floorDiv(result[0], product(toDims(blocks.block)));
  Dims cut = toDims(blocks.block);
  cut.insert(cut.end(), result.begin(), result.end());
  Dims start(result.size());
  Dims stop = result;
  for (size_t i = 0; i < blocks.block.size(); ++i) {
    result[i + 1] = result[i + 1] * blocks.block[i];
    start[i + 1] = blocks.low[i];
    stop[i + 1] = result[i + 1] - blocks.high[i];
  }
  const ValueId spread = in.builder().transpose(
      in.reshape(blocks.source, cut), inverted(blocksIntoBatch(std::ssize(blocks.block))));
  const ValueId whole = in.reshape(spread, result);
  if (allStatic(start) && allStatic({stop.begin() + 1, stop.end() - 1}))
    return in.addAll("slice", {whole}, {{"start", start}, {"stop", stop}});
  // A slice would clamp its bounds, and so hide what the extents of the result are.
  Widths crops = {blocks.low, blocks.high};
  for (Dims* side : {&crops.low, &crops.high})
    std::ranges::transform(*side, side->begin(), std::negate<>());
  return {in.padSpatially(whole, crops)};
}

}  // namespace

void addBlockReaders(Readers& readers) {
  readers.insert({
      {"DEPTH_TO_SPACE", depthAndSpace("depth_to_space")},
      {"SPACE_TO_DEPTH", depthAndSpace("space_to_depth")},
      {"SPACE_TO_BATCH_ND", {readSpaceToBatch, Codes::Blended}},
      {"BATCH_TO_SPACE_ND", {readBatchToSpace, Codes::Copied}},
  });
}

}  // namespace reaxis::tflite
