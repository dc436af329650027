#ifndef SALTUS_RUN_SRC_LOOP_LAUNCH_H_
#define SALTUS_RUN_SRC_LOOP_LAUNCH_H_

#include <string>

#include "core/src/engine/saved_search.h"
#include "core/src/ranks/team.h"
#include "proto/src/complete.h"
#include "saltus/run.h"

namespace saltus::internal {

// What every run settles first, on all its ranks together.
struct Launch {
  // Completes a user's config. On a resume, what it leaves out comes from the stored run first.
  // Refuses bad options, and ranks whose configs differ. `dimension` is as for Complete.
  Launch(const Config& given, Use use, const RunOptions& run_options, Team& run_team,
         std::size_t dimension = 0);
  // The same, with the caller's own way to complete it.
  Launch(const Config& given, const RunOptions& run_options, Team& run_team,
         FunctionRef<Settings(Settings)> complete);
  // The same for a config that is complete.
  Launch(Settings complete, const RunOptions& run_options, Team& run_team);

  // Refuses ranks whose problems have different checksums.
  void RequireSameData(std::uint32_t checksum) const;
  // Refuses, by name, a checkpoint of another problem than this one.
  void RequireSameProblem(const SavedSearch& saved, const Layout& layout, std::uint32_t checksum,
                          const std::filesystem::path& path) const;
  [[noreturn]] static void RefuseOtherData(const std::filesystem::path& checkpoint);

  Bounds bounds() const { return {options.lower, options.upper}; }
  // Logs a message, and passes it to the options' listener.
  void Notify(const std::string& message) const;
  // The options' folder, also if a user's code has since changed the current one.
  std::filesystem::path folder() const;
  const pb::Config& config() const { return settings.message; }

  // Ranks that were left to choose their threads, and may use the same cores, divide them.
  Settings settings;
  // The config as the run folder records it, if there is one.
  std::string config_text;
  const RunOptions& options;
  Team& team;
  // The run goes on from a checkpoint, so its start is not read.
  bool will_load = false;
  // The current folder at the launch, if that of the options is relative to it.
  std::filesystem::path launched_in;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_LAUNCH_H_
