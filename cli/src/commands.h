#ifndef SALTUS_CLI_SRC_COMMANDS_H_
#define SALTUS_CLI_SRC_COMMANDS_H_

#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/src/command_line.h"
#include "core/src/weights/safetensors.h"
#include "proto/src/settings.h"

// The program's commands. Bad input throws std::invalid_argument.
namespace saltus::internal {

struct ConfigArguments {
  std::string path;
  std::vector<std::string> assignments;  // PATH=VALUE.
};

struct TrainArguments {
  ConfigArguments config;
  std::string out;  // Empty for a new folder under runs/.
  bool resume = false;
  bool mpi = false;
  bool json = false;
};

struct RunArguments {
  std::string folder;
  std::string weights = "last";
  std::optional<std::string> member;  // Of a front or an archive, in place of those weights.
};

struct EvalArguments {
  RunArguments run;
  // As text, so that they are spelled as in a config.
  std::optional<std::string> episodes;
  std::optional<std::string> seed;
  bool json = false;
};

struct PredictArguments {
  RunArguments run;
  std::string table;
  bool probabilities = false;
  std::string decimal;
};

struct ExportArguments {
  RunArguments run;
  std::string format;
  std::string out;
  std::string name = "saltus_policy";
};

// From a command that only the program of the Python package can carry out.
struct NeedsPython : std::exception {};

// These two refuse a folder that has no task to play or to predict with, or no such weights.
Settings LoadRunSettings(const std::filesystem::path& folder);
WeightsSource WeightsOf(const RunArguments& run);

// The config in the file, with the assignments made.
Config LoadConfigOf(const ConfigArguments& arguments);

// These two return the exit status: 1 if the run ended as failed or diverged, or 128 plus a signal.
int TrainCommand(const TrainArguments& arguments, StartMpi start_mpi);
int EvalCommand(const EvalArguments& arguments, const OpenGymnasium& open);
void PredictCommand(const PredictArguments& arguments);
void ExportCommand(const ExportArguments& arguments);
void CheckCommand(const ConfigArguments& arguments);
void ImportEvoKitCommand(const std::string& path);
std::string VersionText(bool has_mpi);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_COMMANDS_H_
