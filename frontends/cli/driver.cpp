// The command line's flags and help, and its exit codes. No other file includes CLI11.
#include "reaxis/driver.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>

#include "core/support/quoting.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/flag_names.h"
#include "frontends/cli/reduce_hint.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/files.h"
#include "frontends/common/option_error.h"
#include "reaxis/version.h"

namespace reaxis {
namespace cli {
namespace {

enum ExitCode : uint8_t { kSuccess, kFailure, kBadUsage };

constexpr const char* kReadingHeading = "Reading";
constexpr const char* kDumpsHeading = "Dumps";

/// Adds flags to one command, under one heading of its help.
class FlagGroup {
 public:
  FlagGroup(CLI::App& command, std::string heading)
      : command_(command), heading_(std::move(heading)) {}

  void flag(const std::string& name, bool& value, const std::string& help) const {
    command_.add_flag(name, value, help)->group(heading_);
  }

  /// A list takes one value each time that its flag is given.
  template <class T>
  CLI::Option* option(const std::string& name, T& value, const std::string& form,
                      const std::string& help) const {
    CLI::Option* added = command_.add_option(name, value, help);
    return added->option_text(form)->allow_extra_args(false)->group(heading_);
  }

 private:
  CLI::App& command_;
  std::string heading_;
};

/// `run` gets the flags that `declare` has added to the command.
template <class Flags>
Flags& addCommand(CLI::App& app, const std::string& name, const std::string& summary,
                  const std::string& example, void (*declare)(CLI::App&, Flags&),
                  void (*run)(const Flags&)) {
  CLI::App& command = *app.add_subcommand(name, summary);
  const auto flags = std::make_shared<Flags>();
  // Declaring the flags of every command would take as long as converting a small model.
  command.preparse_callback([&command, flags, declare](size_t /*arguments*/) {
    declare(command, *flags);
    command.add_flag_callback("-v,--verbose", logVerbosely, "Log more");
  });
  command.footer("Example:\n  " + example);
  command.callback([flags, run] { run(*flags); });
  return *flags;
}

CLI::Option* addModel(CLI::App& command, const std::string& name, std::string& path) {
  return command.add_option(name, path, "A model file, or - for text IR on standard input")
      ->option_text(" ");
}

void addOpRulesFlag(const FlagGroup& group, std::vector<std::filesystem::path>& files) {
  group.option("--op-rules", files, "FILE", "Axis rules for custom ops");
}

void addLoadFlags(CLI::App& command, LoadOptions& load) {
  const FlagGroup group(command, kReadingHeading);
  group.flag("--freeze-initializers", load.freezeInitializers,
             "Treat inputs that have a default value as constants");
  group.flag("--allow-external-links", load.allowExternalLinks,
             "Follow external data's links out of the model's folder");
  group.option("--signature", load.signature, "KEY", "Read only this signature of a TFLite model");
  addOpRulesFlag(group, load.opRules);
}

void addSaveFlags(CLI::App& command, SaveOptions& save) {
  FlagGroup flags(command, "Options");
  flags.option("--target", save.target, "NAME|FILE.json",
               "The back end; `reaxis targets` lists them");
  flags.flag("--strict", save.strict, "Write nothing if an operator would fall back to the CPU");
  flags.option("--weights", save.weights, "TYPE", "Store TFLite weights as float16");
}

void addDumpFlags(CLI::App& command, DumpFlags& dumps) {
  const FlagGroup group(command, kDumpsHeading);
  group.option("--print-ir-before", dumps.before, "PASS,...", "Print the IR before these passes")
      ->delimiter(',');
  group.option("--print-ir-after", dumps.after, "PASS,...", "Print the IR after these passes")
      ->delimiter(',');
  group.flag("--print-ir-before-all", dumps.beforeAll, "Print the IR before every pass");
  group.flag("--print-ir-after-all", dumps.afterAll, "Print the IR after every pass");
  group.flag("--print-ir-after-change", dumps.afterChange, "Print it only after a change");
  group.flag("--print-ir-diff", dumps.diff, "Print what each pass changed, as a diff");
  group.option("--print-ir-dir", dumps.folder, "FOLDER", "Write the IR after each pass to a file");
  group.flag("--timing", dumps.timing, "Print the time of each pass");
}

void addInterfaceFlags(CLI::App& command, InterfaceFlags& flags, Strings& inputShapes) {
  const FlagGroup group(command, "Inputs and outputs");
  group.option("--start-at", flags.startAt, "NAME", "Make these values the only inputs");
  group.option("--stop-at", flags.stopAt, "NAME", "Make these values the only outputs");
  group.option("--rename", flags.renames, "OLD=NEW", "Rename an input or an output");
  group.option("--input-shape", inputShapes, "NAME=1x3x224x224", "Fix or change an input's shape");
  group.option("--input-type", flags.inputTypes, "[NAME=]TYPE",
               "u8, i8, f16, ...: a quantized model's codes, or else a cast");
  group.option("--output-type", flags.outputTypes, "[NAME=]TYPE", "The same for outputs");
  group.option("--reverse-channels", flags.reversedChannels, "NAME",
               "The caller gives the channels in reverse order, such as BGR");
  group.option("--mean", flags.means, "[NAME=]A,B,C",
               "Subtract this, in the model's channel order");
  group.option("--std", flags.deviations, "[NAME=]A,B,C", "Then divide by this");
}

void addConversionFlags(CLI::App& command, ConversionFlags& flags) {
  addSaveFlags(command, flags.save);
  const FlagGroup layouts(command, "Layouts");
  layouts.option("--to", flags.to, "LAYOUT",
                 "NCHW, NHWC, NCHW8c, ... or auto (default: the output format's own)");
  layouts.option("--layout", flags.layouts, "OP=DATA[,KERNEL]",
                 "An exception for one kind of op, such as conv=NHWC,HWIO");
  layouts.option("--input-layout", flags.inputLayouts, "[NAME=]LAYOUT",
                 "Change one input or all image-like ones; auto lets Reaxis choose");
  layouts.option("--output-layout", flags.outputLayouts, "[NAME=]LAYOUT", "The same for outputs");
  layouts.flag("--pad-channels", flags.padChannels, "Pad channels that a block does not divide");
  layouts.flag("--no-forms", flags.noForms, "Compute every op as the source does, even if slower");
  addInterfaceFlags(command, flags.interface, flags.inputShapes);
  const FlagGroup shapes(command, "Dynamic shapes");
  shapes.option("--dim", flags.dims, "NAME=SIZE", "Fix a dynamic extent");
  shapes.option("--assume", flags.assumed, "NAME=SIZE", "Optimize for this size, and fix nothing");
  const FlagGroup passes(command, "Further passes");
  passes.option("--before-layout", flags.beforeLayout, "PASS,...",
                "Run these before layouts are chosen");
  passes.option("--after-layout", flags.afterLayout, "PASS,...", "Run these afterwards");
  addLoadFlags(command, flags.load);
}

void addDataFlags(CLI::App& command, DataFlags& data) {
  const FlagGroup group(command, "Input data");
  group.option("--input", data.inputs, "[NAME=]FILE.npy", "Data for an input (default: noise)");
  group.option("--dim", data.dims, "NAME=SIZE", "The size of a dynamic extent of the noise");
  group.option("--seed", data.seed, "N", "The seed of the noise (default: 0)");
}

void addReportFlags(CLI::App& command, ReportFlags& report) {
  const FlagGroup group(command, "Reports");
  group.flag("--json", report.json, "Print the summary and the reasons as JSON");
  group.option("--report", report.page, "FILE.html", "Write a page with graphs, reasons and IR");
}

void declareConvert(CLI::App& command, ConvertFlags& flags) {
  addModel(command, "MODEL", flags.input)->required();
  FlagGroup(command, "Options")
      .option("-o,--output", flags.output, "FILE", "The result; its extension gives the format")
      ->required();
  FlagGroup(command, "Options")
      .flag("--verify", flags.verify, "Write the result only if it computes what the model does");
  FlagGroup(command, "Options")
      .option("--input", flags.inputs, "[NAME=]FILE.npy", "Data for --verify (default: noise)");
  addConversionFlags(command, flags.conversion);
  addReportFlags(command, flags.report);
  addDumpFlags(command, flags.dumps);
}

void declareExplain(CLI::App& command, ExplainFlags& flags) {
  addModel(command, "MODEL", flags.input)->required();
  FlagGroup(command, "Options")
      .option("--format", flags.format, "NAME",
              "Convert for onnx or tflite (default: the target's or the model's)");
  addConversionFlags(command, flags.conversion);
  addReportFlags(command, flags.report);
}

void declareOpt(CLI::App& command, OptFlags& flags) {
  addModel(command, "MODEL", flags.input);
  const FlagGroup group(command, "Options");
  group.option("-p,--passes", flags.pipelines, "a,b{option=value}", "The passes to run");
  group.flag("--list-passes", flags.listPasses, "List the passes and their options");
  group.option("-o,--output", flags.output, "FILE",
               "The result, or - for complete text IR (default: print a dump)");
  addSaveFlags(command, flags.save);
  addInterfaceFlags(command, flags.interface, flags.inputShapes);
  addLoadFlags(command, flags.load);
  addDumpFlags(command, flags.dumps);
}

void declareRun(CLI::App& command, RunFlags& flags) {
  addModel(command, "MODEL", flags.model)->required();
  FlagGroup(command, "Options")
      .option("-o,--output", flags.output, "PATH",
              "A folder for the outputs, or FILE.npy for the only one (default: print them)");
  addDataFlags(command, flags.data);
  addLoadFlags(command, flags.load);
}

void declareCheck(CLI::App& command, CheckFlags& flags) {
  addModel(command, "A", flags.first)->required();
  addModel(command, "B", flags.second);
  const FlagGroup group(command, "Options");
  group.option("--target", flags.target, "NAME|FILE.json", "Say what this back end takes of A");
  group.flag("--json", flags.json, "Print that as JSON");
  group
      .option("--rtol", flags.tolerance.relative, "X", "Relative tolerance (default for f32: 1e-3)")
      ->check(CLI::NonNegativeNumber);
  group
      .option("--atol", flags.tolerance.absolute, "X", "Absolute tolerance (default for f32: 1e-6)")
      ->check(CLI::NonNegativeNumber);
  group.option("--input-layout", flags.ports.inputLayouts, "[NAME=]LAYOUT",
               "The layout in which B takes A's inputs");
  group.option("--output-layout", flags.ports.outputLayouts, "[NAME=]LAYOUT",
               "The layout in which B gives A's outputs");
  addInterfaceFlags(command, flags.ports.interface, flags.ports.inputShapes);
  addDataFlags(command, flags.data);
  addLoadFlags(command, flags.ports.load);
}

void declareTest(CLI::App& command, TestFlags& flags) {
  command.add_option("PATH", flags.paths, "Tests, or folders of .rx files")
      ->option_text("...")
      ->required();
  const FlagGroup group(command, "Options");
  group.flag("--bless", flags.bless, "Write the IR that the passes give as the expected one");
  group.option("--junit", flags.junit, "FILE.xml", "Write the results as JUnit XML");
}

void declareReduce(CLI::App& command, ReduceFlags& flags) {
  addModel(command, "MODEL", flags.model)->required();
  const FlagGroup group(command, "Options");
  group
      .option("--test", flags.command, "COMMAND",
              "A shell command that fails; a model is its \"$1\", or else its last argument")
      ->required();
  group
      .option("-o,--output", flags.output, "FILE",
              "The result; the command gets models in its format")
      ->required();
  group.option("--match", flags.match, "TEXT", "Count only a failure that prints this text");
  group.option("--timeout", flags.timeout, "SECONDS", "End a run of the command after this time")
      ->check(CLI::PositiveNumber);
  addLoadFlags(command, flags.load);
}

void declareInfo(CLI::App& command, InfoFlags& flags) {
  addModel(command, "MODEL", flags.model)->required();
  FlagGroup(command, "Options")
      .flag("--json", flags.json, "Print it as JSON, with all metadata in full");
  addLoadFlags(command, flags.load);
}

void declareOps(CLI::App& command, OpsFlags& flags) {
  command.add_option("OP", flags.names, "Only these ops")->option_text("...");
  addOpRulesFlag(FlagGroup(command, "Options"), flags.opRules);
}

void declareTargets(CLI::App& command, TargetsFlags& flags) {
  CLI::Option* name = command.add_option("NAME", flags.name, "Print this one's profile");
  command.add_flag("--schema", flags.schema, "Print the JSON Schema of profiles")
      ->excludes(name->option_text(" "));
}

void addCommands(CLI::App& app, const std::string& program) {
  addCommand(app, "convert", "Convert a model's layout, and leave the least data movement",
             "reaxis convert model.onnx --to NHWC -o model.nhwc.onnx", declareConvert,
             convertCommand);
  addCommand(app, "info", "Print a model's inputs, outputs, operators and metadata",
             "reaxis info model.onnx", declareInfo, infoCommand);
  addCommand(app, "explain", "Say why a conversion leaves each transpose, and what would remove it",
             "reaxis explain model.onnx --to NHWC --report model.html", declareExplain,
             explainCommand);
  addCommand(app, "check", "Compare two models' outputs, or say what a back end takes of one",
             "reaxis check model.onnx model.nhwc.onnx --dim batch=2\n"
             "  reaxis check model.tflite --target litert-gpu",
             declareCheck, checkCommand);
  addCommand(app, "opt", "Run passes on a model, and print or save the result",
             "reaxis opt model.rx --passes='convert-layout{to=NHWC},dce' --print-ir-after-all",
             declareOpt, optCommand);
  addCommand(app, "run", "Evaluate a model on .npy files or seeded noise",
             "reaxis run model.onnx --input image=cat.npy -o outputs", declareRun, runCommand);
  addCommand(app, "test", "Run expected-IR tests, and check their values",
             "reaxis test tests/ir --junit results.xml", declareTest, testCommand)
      .program = program;
  addCommand(app, "reduce", "Shrink a model for as long as a command fails on it",
             "reaxis reduce model.onnx --test 'my-compiler \"$1\"' -o small.onnx", declareReduce,
             reduceCommand);
  addCommand(app, "ops", "List the ops of the IR and the custom ops, each with its axis rule",
             "reaxis ops conv pad", declareOps, opsCommand);
  addCommand(app, "targets", "List the built-in targets, or print one's profile to start from",
             "reaxis targets ethos-u55 > my-npu.json", declareTargets, targetsCommand);
}

/// Leaves out the flags for dumps, which change no result.
Invocation invocationOf(const CLI::App& command, const std::string& program) {
  Invocation typed{program, command.get_name()};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group() == kDumpsHeading) continue;
    const std::string name = option->get_name();
    Strings& flags = option->get_group() == kReadingHeading ? typed.reading : typed.others;
    for (const std::string& value : option->results()) {
      if (option->get_positional()) {
        typed.models.push_back(value);
      } else if (name == flagOf(Setting::Output) || name == flagOf(Setting::Report)) {
        typed.outputs.emplace_back(name, value);
      } else {
        const bool isBare = option->get_expected_max() == 0 && value == "true";
        if (!value.empty()) flags.push_back(isBare ? name : fmt::format("{}={}", name, value));
      }
    }
  }
  return typed;
}

/// `hint` gets a command that may help, if this throws.
ExitCode parseAndRun(int argc, const char* const* argv, std::string& hint) {
  const std::string program = argc > 0 ? argv[0] : "reaxis";
  CLI::App app("Reaxis changes the memory layout of a neural network.", "reaxis");
  app.set_version_flag("--version", "reaxis " + libraryVersion());
  app.get_formatter()->column_width(34);
  app.require_subcommand(0, 1);
  addCommands(app, program);
  app.footer("Example:\n  reaxis convert model.onnx --to NHWC -o model.nhwc.onnx");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kSuccess;
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    const std::string command = commands.empty() ? "" : commands[0]->get_name() + ' ';
    throw UsageError({std::string(error.what()) + " (see `reaxis " + command + "--help`)"});
  } catch (const std::exception& error) {
    for (const CLI::App* command : app.get_subcommands()) {
      if (command->get_name() != "reduce")
        hint = reduceCommandFor(invocationOf(*command, program), error);
    }
    throw;
  }
  if (!app.get_subcommands().empty()) return kSuccess;
  std::fputs(app.help().c_str(), stderr);
  return kBadUsage;
}

}  // namespace
}  // namespace cli

int runDriver(int argc, const char* const* argv) {
  cli::setUpLogs();
  // A limit on file sizes then fails a write, which cleans up, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  std::string hint;
  try {
    cli::ExitCode code = cli::kFailure;
    watchingSources([&] { code = cli::parseAndRun(argc, argv, hint); });
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw Error("cannot write to standard output");
    }
    return code;
  } catch (const UsageError& error) {
    cli::logError(messageOf(error, cli::flagOf));
    return cli::kBadUsage;
  } catch (const std::runtime_error& error) {
    cli::logError(messageOf(error, cli::flagOf));
  } catch (const std::bad_alloc&) {
    cli::logError("out of memory");
  } catch (const std::exception& error) {
    cli::logError(std::string("a bug in Reaxis: ") + error.what());
  }
  if (!hint.empty()) fmt::print(stderr, "{}\n  {}\n", cli::kReduceAdvice, printable(hint));
  return cli::kFailure;
}

}  // namespace reaxis
