// Each command with its flags as they were typed. driver.cpp fills them in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/tensor/noise.h"
#include "frontends/cli/pass_printer.h"
#include "frontends/common/endpoints.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/check_models.h"
#include "reaxis/io.h"

namespace reaxis::cli {

/// The flags that say what the model is to take and to give.
struct InterfaceFlags {
  Strings startAt, stopAt, renames, inputTypes, outputTypes, reversedChannels, means, deviations;
};

struct OptFlags {
  std::string input, output;
  Strings pipelines;
  bool listPasses = false;
  InterfaceFlags interface;
  Strings inputShapes;
  LoadOptions load;
  SaveOptions save;
  DumpFlags dumps;
};
void optCommand(const OptFlags& flags);

/// The flags that say how to convert a model.
struct ConversionFlags {
  std::string to;
  Strings layouts, inputLayouts, outputLayouts, dims, inputShapes, assumed;
  bool noForms = false;
  bool padChannels = false;
  LoadOptions load;
  SaveOptions save;
  Strings beforeLayout, afterLayout;
  InterfaceFlags interface;
};
ConvertOptions parseConversion(const ConversionFlags& flags);

struct ReportFlags {
  bool json = false;
  std::string page;
};

struct ConvertFlags {
  std::string input, output;
  ConversionFlags conversion;
  ReportFlags report;
  bool verify = false;
  Strings inputs;
  DumpFlags dumps;
};
void convertCommand(const ConvertFlags& flags);

struct ExplainFlags {
  std::string input, format;
  ConversionFlags conversion;
  ReportFlags report;
};
void explainCommand(const ExplainFlags& flags);

/// The flags that say what to run a model on.
struct DataFlags {
  Strings inputs, dims;
  uint64_t seed = 0;
  /// Inputs that need no file, from Python.
  NamedTensors arrays;
};
NamedTensors inputData(const Graph& graph, const DataFlags& flags,
                       const std::map<std::string, NoiseRange>& ranges = {});

struct RunFlags {
  std::string model, output;
  LoadOptions load;
  DataFlags data;
};
void runCommand(const RunFlags& flags);

struct CheckFlags {
  std::string first, second, target;
  bool json = false;
  /// Only those for reading, and those that change ports.
  ConversionFlags ports;
  DataFlags data;
  Tolerance tolerance;
};
/// The two take the place of the models that `flags` names.
CheckResult compareModels(const Readable& firstModel, const Readable& secondModel,
                          const CheckFlags& flags,
                          const std::function<void(const std::string&)>& progress);
void checkCommand(const CheckFlags& flags);

struct TestFlags {
  /// As the user called it.
  std::string program;
  Strings paths;
  bool bless = false;
  std::string junit;
};
void testCommand(const TestFlags& flags);

struct ReduceFlags {
  std::string model, output, command, match;
  std::optional<double> timeout;
  LoadOptions load;
};
void reduceCommand(const ReduceFlags& flags);

struct InfoFlags {
  std::string model;
  bool json = false;
  LoadOptions load;
};
void infoCommand(const InfoFlags& flags);

struct OpsFlags {
  Strings names;
  std::vector<std::filesystem::path> opRules;
};
void opsCommand(const OpsFlags& flags);

struct TargetsFlags {
  std::string name;
  bool schema = false;
};
void targetsCommand(const TargetsFlags& flags);

/// The data that the values of `convert --input` name.
NamedTensors readInputs(const Strings& values);
/// The values of a NAME=SIZE flag.
SymbolSizes parseSizes(Setting setting, const Strings& values);

}  // namespace reaxis::cli
