// reaxis._native, which the Python package wraps. It takes options as the command line spells them,
// so that the two cannot drift apart.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "core/support/quoting.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/flag_names.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/option_error.h"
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

ConversionFlags makeFlags(std::string to, Strings layouts, Strings inputLayouts,
                          Strings outputLayouts, Strings dims, Strings inputShapes, Strings assumed,
                          bool freezeInitializers, bool allowExternalLinks, std::string signature,
                          std::vector<fs::path> opRules, std::string target, std::string weights,
                          bool strict, bool noForms) {
  return {.to = std::move(to),
          .layouts = std::move(layouts),
          .inputLayouts = std::move(inputLayouts),
          .outputLayouts = std::move(outputLayouts),
          .dims = std::move(dims),
          .inputShapes = std::move(inputShapes),
          .assumed = std::move(assumed),
          .noForms = noForms,
          .load = {.freezeInitializers = freezeInitializers,
                   .allowExternalLinks = allowExternalLinks,
                   .signature = std::move(signature),
                   .opRules = std::move(opRules)},
          .save = {.target = std::move(target), .weights = std::move(weights), .strict = strict}};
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

std::string convertFile(const fs::path& model, const fs::path& output, const ConversionFlags& flags,
                        bool verify, const Arguments& inputs, const std::optional<fs::path>& page) {
  ConvertOptions options = quietOptions(flags);
  options.verify = verify;
  options.inputs = cli::readInputs({inputs.begin(), inputs.end()});
  return report::explanationJson(page ? explain(model, {options, "", output, *page})
                                      : Explanation{convert(model, output, options)});
}

std::pair<std::string, std::string> explainFile(const fs::path& model, const ConversionFlags& flags,
                                                const std::string& format,
                                                const std::optional<fs::path>& page) {
  const Explanation explanation =
      explain(model, {quietOptions(flags), format, "", page.value_or("")});
  return {report::explanationJson(explanation), report::explanationText(explanation)};
}

auto checkFiles(const fs::path& first, const fs::path& second, const ConversionFlags& flags,
                const Arguments& inputs, uint64_t seed, std::optional<double> rtol,
                std::optional<double> atol) {
  cli::CheckFlags check{.first = first,
                        .second = second,
                        .ports = flags,
                        .data = {{inputs.begin(), inputs.end()}, flags.dims, seed},
                        .tolerance = {rtol, atol}};
  // Here they are the sizes of the noise, and fix nothing.
  check.ports.dims.clear();
  const CheckResult result = cli::checkFiles(check, [](const std::string&) {});
  std::vector<std::tuple<std::string, double, std::string, bool>> outputs;
  for (const OutputCheck& output : result.outputs) {
    outputs.emplace_back(report::legible(output.name), output.difference.largestError,
                         output.difference.mismatch, output.vacuous);
  }
  return std::pair(outputs, report::legible(result.firstDifference));
}

std::string checkFit(const fs::path& model, const ConversionFlags& flags) {
  return report::fitJson(checkTarget(model, flags.save.target, flags.load));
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
  nb::class_<ConversionFlags>(module, "Flags");  // NOLINT(bugprone-unused-raii)
  module.def("flags", makeFlags);
  module.def("convert", convertFile, withoutGil);
  module.def("explain", explainFile, withoutGil);
  module.def("check", checkFiles, withoutGil);
  module.def("check_target", checkFit, withoutGil);
  module.def("run_command", runCommand, withoutGil);

  nb::class_<Graph>(module, "Graph");  // NOLINT(bugprone-unused-raii)
  module.def(
      "load", [](const fs::path& path, const ConversionFlags& f) { return load(path, f.load); },
      withoutGil);
  module.def(
      "save",
      [](const Graph& graph, const fs::path& path, const ConversionFlags& f) {
        save(graph, path, f.save);
      },
      withoutGil);
  module.def(
      "parse", [](const std::string& text) { return parseText(text); }, withoutGil);
  module.def("dump", dump, withoutGil);
  module.def("to_text", toText, withoutGil);
  module.def("run_passes", runPasses, withoutGil);
}

}  // namespace
}  // namespace reaxis

NB_MODULE(_native, module) { reaxis::defineModule(module); }
