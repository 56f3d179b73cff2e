// reaxis._native, which the Python package wraps. It takes options as the command line spells them,
// so that the two cannot drift apart.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "core/support/quoting.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/flag_names.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/npy.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/entry_points.h"
#include "frontends/driver/formats.h"
#include "frontends/driver/info.h"
#include "frontends/report/json.h"
#include "frontends/report/wording.h"
#include "reaxis/driver.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

namespace fs = std::filesystem;
namespace nb = nanobind;

using cli::ConversionFlags;
/// Paths carry bytes that are not UTF-8 from Python, which strings do not.
using Arguments = std::vector<fs::path>;
/// Something in memory, or the path of a file.
using Source = std::variant<Readable, fs::path>;
/// Arrays in NumPy's format, by name.
using Arrays = std::vector<std::pair<fs::path, Source>>;

Readable readable(const Source& source) {
  const fs::path* path = std::get_if<fs::path>(&source);
  return path != nullptr ? Readable::file(*path) : std::get<Readable>(source);
}

NamedTensors readArrays(const Arrays& arrays) {
  NamedTensors tensors;
  for (const auto& [name, source] : arrays)
    tensors.emplace(name.string(), readNpy(readable(source)));
  return tensors;
}

std::string_view viewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Runs `write` without the GIL, and returns what it wrote.
nb::bytes bytesFrom(const std::string& format, const std::function<void(const Writable&)>& write) {
  std::string bytes;
  {
    const nb::gil_scoped_release released;
    write(resultInMemory(bytes, format));
  }
  return nb::bytes(bytes.data(), bytes.size());
}

cli::InterfaceFlags makeInterfaceFlags(Strings startAt, Strings stopAt, Strings renames,
                                       Strings inputTypes, Strings outputTypes,
                                       Strings reversedChannels, Strings means,
                                       Strings deviations) {
  return {std::move(startAt),    std::move(stopAt),      std::move(renames),
          std::move(inputTypes), std::move(outputTypes), std::move(reversedChannels),
          std::move(means),      std::move(deviations)};
}

ConversionFlags makeFlags(cli::InterfaceFlags interface, std::string to, Strings layouts,
                          Strings inputLayouts, Strings outputLayouts, Strings dims,
                          Strings inputShapes, Strings assumed, bool freezeInitializers,
                          bool allowExternalLinks, std::string signature,
                          std::vector<fs::path> opRules, std::string target, std::string weights,
                          bool strict, bool noForms, bool padChannels, Strings beforeLayout,
                          Strings afterLayout) {
  return {.to = std::move(to),
          .layouts = std::move(layouts),
          .inputLayouts = std::move(inputLayouts),
          .outputLayouts = std::move(outputLayouts),
          .dims = std::move(dims),
          .inputShapes = std::move(inputShapes),
          .assumed = std::move(assumed),
          .noForms = noForms,
          .padChannels = padChannels,
          .load = {.freezeInitializers = freezeInitializers,
                   .allowExternalLinks = allowExternalLinks,
                   .signature = std::move(signature),
                   .opRules = std::move(opRules)},
          .save = {.target = std::move(target), .weights = std::move(weights), .strict = strict},
          .beforeLayout = std::move(beforeLayout),
          .afterLayout = std::move(afterLayout),
          .interface = std::move(interface)};
}

ConvertOptions quietOptions(const ConversionFlags& flags) {
  ConvertOptions options = cli::parseConversion(flags);
  // Ctrl-C ends the call at its next step, before an output appears.
  options.progress = [](const std::string& /*step*/) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  return options;
}

ConvertOptions verifyingOptions(const ConversionFlags& flags, bool verify, const Arrays& inputs) {
  ConvertOptions options = quietOptions(flags);
  options.verify = verify;
  options.decisions = true;
  options.inputs = readArrays(inputs);
  return options;
}

Explanation convertWithPage(const Readable& model, const Writable& output,
                            const ConvertOptions& options, const std::optional<fs::path>& page) {
  return page ? explainInto(model, output, {.conversion = options, .report = *page})
              : Explanation{convertInto(model, output, options)};
}

std::string convertToFile(const Source& model, const fs::path& output, const ConversionFlags& flags,
                          bool verify, const Arrays& inputs, const std::optional<fs::path>& page) {
  return report::explanationJson(convertWithPage(readable(model), Writable::file(output),
                                                 verifyingOptions(flags, verify, inputs), page));
}

/// An empty `format` stands for the model's.
nb::bytes convertToBytes(const Source& source, const std::string& format,
                         const ConversionFlags& flags, bool verify, const Arrays& inputs,
                         const std::optional<fs::path>& page) {
  const Readable model = readable(source);
  const std::string name = format.empty() ? inputFormat(model.name()).name() : format;
  return bytesFrom(name, [&](const Writable& output) {
    convertWithPage(model, output, verifyingOptions(flags, verify, inputs), page);
  });
}

std::pair<Graph, std::string> convertCopy(Graph graph, const ConversionFlags& flags, bool verify,
                                          const Arrays& inputs) {
  const Explanation done{convertGraph(graph, verifyingOptions(flags, verify, inputs))};
  return {std::move(graph), report::explanationJson(done)};
}

std::pair<std::string, std::string> explainModel(const Source& model, const ConversionFlags& flags,
                                                 const std::string& format,
                                                 const std::optional<fs::path>& page) {
  const Explanation explanation = explainInto(readable(model), Writable::nowhere(),
                                              {quietOptions(flags), format, "", page.value_or("")});
  return {report::explanationJson(explanation), report::explanationText(explanation)};
}

auto compareModels(const Source& first, const Source& second, const ConversionFlags& flags,
                   const Arrays& inputs, uint64_t seed, std::optional<double> rtol,
                   std::optional<double> atol) {
  cli::CheckFlags check{.ports = flags,
                        .data = {.dims = flags.dims, .seed = seed, .arrays = readArrays(inputs)},
                        .tolerance = {rtol, atol}};
  // Here they are the sizes of the noise, and fix nothing.
  check.ports.dims.clear();
  const CheckResult result =
      cli::compareModels(readable(first), readable(second), check, [](const std::string&) {});
  std::vector<std::tuple<std::string, double, std::string, bool>> outputs;
  for (const OutputCheck& output : result.outputs) {
    outputs.emplace_back(report::legible(output.name), output.difference.largestError,
                         output.difference.mismatch, output.vacuous);
  }
  return std::pair(outputs, report::legible(result.firstDifference));
}

std::string checkFit(const Source& model, const ConversionFlags& flags) {
  return report::fitJson(checkTargetOf(readable(model), flags.save.target, flags.load));
}

std::pair<std::string, std::string> describeModel(const Source& model,
                                                  const ConversionFlags& flags) {
  const report::ModelInfo info = readInfo(readable(model), flags.load);
  return {report::infoJson(info), report::infoText(info)};
}

/// A graph never changes once Python has it, so threads can share it without the GIL.
Graph runPasses(Graph graph, const std::string& pipeline,
                const std::optional<std::function<void(std::string, Graph)>>& afterEach) {
  PassManager manager;
  blameOption({"passes"}, [&] { manager.add(pipeline); });
  if (afterEach) {
    manager.observe({.after = [&](const Pass& pass, const Graph& now, bool, double) {
      (*afterEach)(pass.name, now);
    }});
  }
  manager.run(graph);
  return graph;
}

int runCommand(const Arguments& arguments) {
  std::vector<const char*> argv = {"reaxis"};
  for (const fs::path& argument : arguments) argv.push_back(argument.c_str());
  return runDriver(static_cast<int>(argv.size()), argv.data());
}

std::string keywordOf(Setting setting) {
  std::string keyword = cli::flagOf(setting).substr(2);
  std::ranges::replace(keyword, '-', '_');
  return keyword;
}

/// A message may quote a name that is not UTF-8, which Python would refuse.
template <class CppError>
nb::object addException(nb::module_& module, const char* name, nb::handle bases) {
  const std::string fullName = std::string("reaxis.") + name;
  // The translator keeps a reference for good.
  nb::object type = nb::borrow(PyErr_NewException(fullName.c_str(), bases.ptr(), nullptr));
  module.attr(name) = type;
  const auto translate = [](const std::exception_ptr& thrown, void* pythonType) {
    try {
      std::rethrow_exception(thrown);
    } catch (const CppError& error) {
      PyErr_SetString(static_cast<PyObject*>(pythonType),
                      printable(messageOf(error, keywordOf)).c_str());
    }
  };
  nb::register_exception_translator(translate, type.ptr());
  return type;
}

void defineModule(nb::module_& module) {
  cli::setUpLogs();
  const nb::object error = addException<Error>(module, "Error", PyExc_Exception);
  addException<UsageError>(module, "UsageError",
                           nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  addException<InternalError>(module, "InternalError", PyExc_RuntimeError);

  const auto withoutGil = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<ConversionFlags>(module, "Flags");               // NOLINT(bugprone-unused-raii)
  nb::class_<cli::InterfaceFlags>(module, "InterfaceFlags");  // NOLINT(bugprone-unused-raii)
  module.def("interface_flags", makeInterfaceFlags);
  module.def("flags", makeFlags);
  nb::class_<Readable>(module, "InMemory");  // NOLINT(bugprone-unused-raii)
  module.def("model_in_memory", [](const nb::bytes& bytes, const std::string& stem) {
    return modelInMemory(viewOf(bytes), stem);
  });
  module.def("array_in_memory", [](const nb::bytes& bytes, const fs::path& name) {
    return Readable::memory(viewOf(bytes), name);
  });
  module.def("convert", convertToFile, withoutGil);
  module.def("convert_to_bytes", convertToBytes);
  module.def("explain", explainModel, withoutGil);
  module.def("check", compareModels, withoutGil);
  module.def("check_target", checkFit, withoutGil);
  module.def("info", describeModel, withoutGil);
  module.def("run_command", runCommand, withoutGil);

  nb::class_<Graph>(module, "Graph");  // NOLINT(bugprone-unused-raii)
  module.def(
      "load",
      [](const Source& model, const ConversionFlags& f) {
        return loadFrom(readable(model), f.load);
      },
      withoutGil);
  module.def(
      "save",
      [](const Graph& graph, const fs::path& path, const ConversionFlags& f) {
        save(graph, path, f.save);
      },
      withoutGil);
  module.def(
      "to_bytes", [](const Graph& graph, const std::string& format, const ConversionFlags& f) {
        return bytesFrom(format, [&](const Writable& output) { saveTo(graph, output, f.save); });
      });
  module.def("convert_graph", convertCopy, withoutGil);
  module.def(
      "parse", [](const std::string& text) { return parseText(text); }, withoutGil);
  module.def("dump", dump, withoutGil);
  module.def("to_text", toText, withoutGil);
  module.def("run_passes", runPasses, withoutGil);
}

}  // namespace
}  // namespace reaxis

NB_MODULE(_native, module) { reaxis::defineModule(module); }
