#ifndef SALTUS_TASKS_SRC_COMMAND_COMMAND_H_
#define SALTUS_TASKS_SRC_COMMAND_COMMAND_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "run/src/problems/function_evaluator.h"
#include "tasks/src/command/named_lines.h"
#include "tasks/src/command/pattern.h"
#include "tasks/src/command/process.h"

namespace saltus::internal {

// How to score a point by an outside program.
class Command {
 public:
  struct Call {
    std::span<const double> point;  // A value for each variable.
    std::uint64_t seed;
    std::size_t slot;
    std::filesystem::path folder;  // Empty, and this call's alone.
    const std::atomic<bool>* interrupt;
    bool under_mpi = false;
  };
  struct Answer {
    Trial trial;
    ProcessResult process;
  };

  // `settings` is complete, and outlives it. Refuses whatever can be seen to be wrong without a
  // run.
  explicit Command(const Settings& settings);

  // Thread-safe.
  Answer Run(const Call& call) const;

  // What `{seed}` stands for. Many programs take a seed as a positive 32-bit integer.
  static std::uint64_t ShortSeed(std::uint64_t seed) { return seed % INT32_MAX + 1; }
  // A shell script that repeats the call in its own folder, wherever that has moved.
  std::string ReplayScript(const Call& call) const;

  // Of the templates.
  std::uint32_t checksum() const { return checksum_; }
  bool TakesSeed() const { return used_[names_.at("seed")]; }
  // What is allowed, but probably a mistake.
  std::vector<std::string> Doubts() const;

 private:
  struct Template {
    std::filesystem::path name;
    std::filesystem::perms permissions;
    Pattern pattern;
  };

  void ReadTemplates();
  void CheckFiles() const;

  std::vector<std::string> ValuesOf(const Call& call) const;
  // With the program as it was written.
  std::vector<std::string> ArgvOf(std::span<const std::string> values) const;
  // Empty if there is none.
  std::filesystem::path FindProgram(const std::string& word,
                                    const std::filesystem::path& folder) const;
  void Furnish(const std::filesystem::path& folder, std::span<const std::string> values) const;
  // `named` has heard the standard output, unless there is a result file.
  Trial ReadResult(const std::filesystem::path& folder, const Output& output,
                   NamedLines& named) const;

  const Settings& settings_;
  const pb::CommandConfig& config_;
  Pattern::Names names_;              // The variables, and then those that are built in.
  std::vector<std::string> outputs_;  // Those that the config declares, if it has any.
  std::vector<Pattern> argv_;
  std::vector<Template> templates_;
  std::vector<bool> used_;  // Of each name.
  std::uint32_t checksum_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_COMMAND_COMMAND_H_
