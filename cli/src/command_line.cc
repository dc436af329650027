#include "cli/src/command_line.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <new>
#include <stdexcept>

#include "base/src/errors.h"
#include "base/src/system.h"
#include "cli/src/commands.h"
#include "cli/src/exit_status.h"
#include "cli/src/report/page.h"

namespace saltus::internal {
namespace {

void AddConfigOptions(CLI::App& command, ConfigArguments& arguments) {
  command
      .add_option("CONFIG", arguments.path,
                  "A config in Protobuf text format, or the name of a shipped one")
      ->required();
  command
      .add_option("--set", arguments.assignments,
                  "Replace a field, as in --set stop.generations=50")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false);
}

CLI::Option* AddRunOptions(CLI::App& command, RunArguments& arguments) {
  command.add_option("DIR", arguments.folder, "A run folder")->required();
  return command
      .add_option("--weights", arguments.weights,
                  "The final mean, or the best point or best tested mean")
      ->transform(CLI::IsMember({"last", "best"}, CLI::ignore_case));
}

void AddMemberOptions(CLI::App& command, RunArguments& arguments) {
  CLI::Option* const weights = AddRunOptions(command, arguments);
  command.add_option("--member", arguments.member, "A member in front.csv or archive.csv, from 0")
      ->type_name("N")
      ->excludes(weights);
}

// This process becomes the Python package's program, with the same arguments.
[[noreturn]] void HandToPython(std::vector<std::string> words) {
  constexpr const char* kProgram = R"(import importlib.util, sys
sys.path[0] = sys.argv.pop(1)  # Not the current folder, but the package of a build, if it has one.
if not all(map(importlib.util.find_spec, ("saltus", "gymnasium"))):
    print(f"saltus: this run needs the Python packages saltus and gymnasium, which {sys.executable}",
          "lacks; install them, or set SALTUS_PYTHON to a Python that has them", file=sys.stderr)
    sys.exit(2)
importlib.import_module("saltus.__main__").main())";
  const char* const chosen = std::getenv("SALTUS_PYTHON");
  const std::string python = chosen != nullptr ? chosen : "python3";
  words.insert(words.begin(), {python, "-c", kProgram,
                               (OwnBinary().parent_path().parent_path() / "python").string()});
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  execvp(argv[0], argv.data());
  Refuse(
      "this run needs Python, but {} cannot be started; set SALTUS_PYTHON to one that has saltus "
      "and gymnasium",
      Quoted(python));
}

int ParseAndRun(const std::vector<std::string>& arguments, StartMpi start_mpi,
                const OpenGymnasium& open_gymnasium) {
  CLI::App app("Saltus trains agents and optimizes functions by evolution strategies.", "saltus");
  app.set_version_flag(
      "--version", [&] { return VersionText(start_mpi != nullptr); },
      "Print the version and the SIMD target in use");
  app.require_subcommand(0, 1);

  TrainArguments train;
  CLI::App& train_command = *app.add_subcommand("train", "Run a config's task");
  AddConfigOptions(train_command, train.config);
  CLI::Option* out =
      train_command
          .add_option("--out", train.out, "The run folder; by default a new one under runs/")
          ->type_name("DIR");
  train_command
      .add_flag("--resume", train.resume, "Go on with the run in that folder, or start it")
      ->needs(out);
  train_command.add_flag("--mpi", train.mpi, "Share the run among the ranks that mpirun started");
  train_command.add_flag("--json", train.json, "Print the result as one JSON object");

  EvalArguments eval;
  CLI::App& eval_command = *app.add_subcommand("eval", "Test the weights in a run folder");
  AddMemberOptions(eval_command, eval.run);
  eval_command
      .add_option("--episodes", eval.episodes,
                  "Test episodes, 100 by default; for a command, its runs, `repeats` by default")
      ->type_name("N");
  eval_command.add_option("--seed", eval.seed, "Chooses the episodes; the run's seed by default")
      ->type_name("N");
  eval_command.add_flag("--json", eval.json, "Print the result as one JSON object");

  PredictArguments predict;
  CLI::App& predict_command =
      *app.add_subcommand("predict", "Print a table model's predictions, as CSV");
  AddRunOptions(predict_command, predict.run);
  predict_command.add_option("TABLE", predict.table, "A CSV file with the model's features")
      ->required();
  predict_command.add_flag("--probabilities", predict.probabilities, "Add a column for each class");
  predict_command
      .add_option("--decimal", predict.decimal, "The decimal mark, if the table leaves it open")
      ->transform(CLI::IsMember({"point", "comma"}, CLI::ignore_case));

  std::vector<std::string> runs;
  std::string page;
  CLI::App& report_command = *app.add_subcommand("report", "Write an HTML page about some runs");
  report_command.add_option("DIR", runs, "Run folders")->required();
  report_command.add_option("--out", page, "The page")->type_name("FILE")->required();

  ExportArguments exported;
  CLI::App& export_command =
      *app.add_subcommand("export", "Write a run's policy or table model as ONNX or as a C header");
  AddMemberOptions(export_command, exported.run);
  export_command.add_option("--format", exported.format)
      ->required()
      ->transform(CLI::IsMember({"onnx", "c"}, CLI::ignore_case));
  export_command.add_option("--out", exported.out, "The file to write")
      ->type_name("FILE")
      ->required();
  export_command.add_option("--name", exported.name, "What a C header's identifiers start with")
      ->capture_default_str();

  ConfigArguments check;
  CLI::App& check_command =
      *app.add_subcommand("check", "Print a config with every default filled in");
  AddConfigOptions(check_command, check);

  std::string evokit;
  CLI::App& import_command =
      *app.add_subcommand("import-evokit", "Print the equivalent of an EvoKit config");
  import_command.add_option("FILE", evokit, "An EvoKit config")->required();

  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kBadInput;
  }
  if (train_command.parsed()) return TrainCommand(train, start_mpi);
  try {
    if (eval_command.parsed()) return EvalCommand(eval, open_gymnasium);
  } catch (const NeedsPython&) {
    HandToPython(arguments);
  }
  if (predict_command.parsed()) {
    PredictCommand(predict);
  } else if (report_command.parsed()) {
    WriteReport(std::vector<std::filesystem::path>(runs.begin(), runs.end()), page);
  } else if (export_command.parsed()) {
    ExportCommand(exported);
  } else if (check_command.parsed()) {
    CheckCommand(check);
  } else if (import_command.parsed()) {
    ImportEvoKitCommand(evokit);
  } else {
    std::cerr << app.help();
    return kBadInput;
  }
  return EXIT_SUCCESS;
}

}  // namespace

int RunCommandLine(const std::vector<std::string>& arguments, StartMpi start_mpi,
                   const OpenGymnasium& open_gymnasium) {
  return ExitStatus([&] { return ParseAndRun(arguments, start_mpi, open_gymnasium); });
}

}  // namespace saltus::internal
