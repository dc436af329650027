#include "proto/src/schedule.h"

#include <algorithm>

#include "base/src/portable_math.h"

namespace saltus::internal {

double ScheduleFactor(const pb::ScheduleConfig& schedule, std::int64_t step) {
  if (step <= schedule.warmup())
    return static_cast<double>(step) / static_cast<double>(schedule.warmup());
  if (schedule.kind() == pb::ScheduleConfig::CONSTANT) return 1;
  const std::int64_t done = step - schedule.warmup() - 1;
  const double periods = static_cast<double>(done) / static_cast<double>(schedule.steps());
  const double factor = schedule.factor();
  switch (schedule.kind()) {
    case pb::ScheduleConfig::LINEAR:
      return factor + (1 - factor) * (1 - std::min(periods, 1.0));
    case pb::ScheduleConfig::COSINE:
      return factor + (1 - factor) * (1 + CosineOfHalfTurns(std::min(periods, 1.0))) / 2;
    case pb::ScheduleConfig::EXPONENTIAL:
      return Power(factor, periods);
    default:
      return IntegerPower(factor, done / schedule.steps());
  }
}

void ValidateSchedule(const Settings& settings, const pb::ScheduleConfig& schedule,
                      const std::string& path) {
  const pb::ScheduleConfig::Kind kind = schedule.kind();
  const std::string& name = pb::ScheduleConfig::Kind_Name(kind);
  if (kind == pb::ScheduleConfig::CONSTANT) {
    // An entry may switch off a decay whose numbers it inherits.
    const bool inherited = path.starts_with("optimizer.parameter") &&
                           settings.message.optimizer().schedule().kind() != kind;
    if (!inherited && (schedule.has_steps() || schedule.has_factor())) {
      settings.Reject(path, "", "has steps or a factor, but no kind of decay to use them");
    }
    return;
  }
  if (!schedule.has_steps()) settings.Reject(path + ".kind", name, "needs steps");
  if ((kind == pb::ScheduleConfig::EXPONENTIAL || kind == pb::ScheduleConfig::STEP) &&
      schedule.factor() == 0) {
    settings.Reject(path + ".kind", name, "needs a factor above 0");
  }
}

}  // namespace saltus::internal
