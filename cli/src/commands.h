#ifndef SALTUS_CLI_SRC_COMMANDS_H_
#define SALTUS_CLI_SRC_COMMANDS_H_

#include <optional>
#include <string>
#include <vector>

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
  bool json = false;
};

struct EvalArguments {
  std::string folder;
  // As text, so that they are spelled as in a config.
  std::optional<std::string> episodes;
  std::optional<std::string> seed;
  std::string weights = "last";
  bool json = false;
};

// Returns the exit status: 1 if the run ended as failed or diverged, or 128 plus a signal.
int TrainCommand(const TrainArguments& arguments);
void EvalCommand(const EvalArguments& arguments);
void CheckCommand(const ConfigArguments& arguments);
void ImportEvoKitCommand(const std::string& path);
std::string VersionText();

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_COMMANDS_H_
