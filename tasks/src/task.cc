#include "tasks/src/task.h"

#include <stdexcept>

#include "base/src/simd.h"

namespace saltus::internal {

std::unique_ptr<Task> MakeTask(const Settings& settings) {
  ApplySimdCap();
  switch (settings.message.task().kind_case()) {
    case pb::TaskConfig::kFunction:
      return MakeFunctionTask(settings);
    case pb::TaskConfig::kCommand:
      return MakeCommandTask(settings);
    case pb::TaskConfig::kControl:
      return MakeControlTask(settings);
    case pb::TaskConfig::kDataset:
      return MakeDatasetTask(settings);
    case pb::TaskConfig::kMujoco:
      return MakeMujocoTask(settings);
    case pb::TaskConfig::kModule:
    case pb::TaskConfig::KIND_NOT_SET:
      break;
  }
  throw std::logic_error("a task was made from an incomplete config");
}

}  // namespace saltus::internal
