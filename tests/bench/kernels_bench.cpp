// The solvers, the text parser and the weight kernel, each on its own.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstring>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/tensor/strided.h"
#include "passes/solver/problem.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

template <class Work>
double secondsOf(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  benchmark::ClobberMemory();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Reports its speed as a share of memcpy's, from the best of alternating runs.
void permuteWeight(benchmark::State& state, Ints shape, const Ints& perm) {
  const int width = static_cast<int>(state.range(0));
  shape[0] /= width;
  const StridedView view{permuted(shape, perm), permuted(rowMajorStrides(shape), perm)};
  const std::vector<std::byte> source(elementCount(shape) * width, std::byte{1});
  std::vector<std::byte> out(source.size());
  double copying = 1e9;
  double permuting = 1e9;
  for ([[maybe_unused]] auto iteration : state) {
    copying =
        std::min(copying, secondsOf([&] { std::memcpy(out.data(), source.data(), out.size()); }));
    permuting = std::min(permuting,
                         secondsOf([&] { copyStrided(source.data(), width, view, out.data()); }));
  }
  state.counters["of_memcpy"] = copying / permuting;
}

void elementWidths(benchmark::internal::Benchmark* run) {
  run->Arg(1)->Arg(2)->Arg(4)->Iterations(10)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(permuteWeight, kernel_3x3, {8192, 2048, 9}, {0, 2, 1})->Apply(elementWidths);
BENCHMARK_CAPTURE(permuteWeight, dense_after_flatten, {16384, 256, 36}, {0, 2, 1})
    ->Apply(elementWidths);
BENCHMARK_CAPTURE(permuteWeight, matrix, {16384, 8192}, {1, 0})->Apply(elementWidths);

/// A chain of residual blocks in which every op can take every layout.
void solveResidualChain(benchmark::State& state) {
  const int layouts = static_cast<int>(state.range(0));
  constexpr int kOps = 10000;
  solver::Problem problem;
  std::vector<int> all(layouts);
  std::iota(all.begin(), all.end(), 0);
  std::vector conversions(layouts, std::vector<solver::Cost>(layouts, 10));
  for (int layout : all) conversions[layout][layout] = 0;
  for (int op = 0; op < kOps; ++op) {
    problem.candidates.emplace_back(layouts, 7)[op * 7 / 10 % layouts] = 0;
    if (op + 2 < kOps)
      problem.buffers.push_back({{op, all}, {{op + 1, all}, {op + 2, all}}, conversions});
  }
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(solver::solve(problem));
  state.SetItemsProcessed(state.iterations() * kOps);
}
BENCHMARK(solveResidualChain)->Arg(2)->Arg(4)->Arg(12)->Unit(benchmark::kMillisecond);

void parseChain(benchmark::State& state) {
  constexpr int kOps = 10000;
  std::string text = "graph(%v0: f32[1, 8, 16, 16]) {\n";
  for (int i = 0; i < kOps; ++i)
    text += fmt::format("  %v{} = flip(%v{}) {{axes = [1]}} : f32[1, 8, 16, 16]\n", i + 1, i);
  text += fmt::format("  return %v{}\n}}\n", kOps);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(parseText(text));
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}
BENCHMARK(parseChain)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace reaxis
