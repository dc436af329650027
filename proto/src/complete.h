#ifndef SALTUS_PROTO_SRC_COMPLETE_H_
#define SALTUS_PROTO_SRC_COMPLETE_H_

#include <cstdint>

#include "proto/src/settings.h"

namespace saltus::internal {

// Who is going to use a config. Some defaults and some rules depend on it.
enum class Use : std::uint8_t {
  kTask,       // The config's own task.
  kAskTell,    // A caller's loop over an Engine.
  kMinimize,   // A caller's function.
  kMaximize,   // A caller's function.
  kTrain,      // A caller's environment.
  kFederate,   // A caller's clients, or their answers.
  kModule,     // A caller's weights, which it steps itself. DefaultForModule comes first.
  kOptimizer,  // Only the optimizer block and `threads` matter.
  kAsSaved,    // Complete when it was saved, and lacking only fields that are newer.
};

// Fills in every default and validates the result. Completing it again changes nothing.
// `dimension` is that of the caller's start, if there is one.
Settings Complete(Settings settings, Use use, std::size_t dimension = 0);

// Sets the goal of a call to `caller`, and refuses the opposite.
void RequireGoal(Settings& settings, pb::Config::Goal goal, std::string_view caller);

// Plain SGD unless the block names a rule, and for SGD this rate unless it gives one.
void DefaultToSgd(pb::OptimizerConfig& optimizer, double rate);
// The same, for the strategies that are made for it.
void DefaultForStrategy(const pb::Config& config, pb::OptimizerConfig& optimizer);

// Of clip_up.
double DefaultMaxSpeed(const pb::OptimizerConfig& optimizer);
// The defaults of one optimizer block that the schema cannot declare.
void CompleteOptimizer(pb::OptimizerConfig& optimizer);

// Refuses a limit on evaluations that is below those of one generation.
void RequireOneGenerationFits(const Settings& settings, std::int64_t evaluations,
                              std::int64_t of_start = 0);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_COMPLETE_H_
