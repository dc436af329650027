#ifndef SALTUS_RUN_SRC_PROBLEMS_POINT_PROBLEM_H_
#define SALTUS_RUN_SRC_PROBLEMS_POINT_PROBLEM_H_

#include <memory>
#include <utility>

#include "core/src/space/choices.h"
#include "run/src/folder/run_folder.h"
#include "run/src/problems/problem.h"

namespace saltus::internal {

// The best point of a function or a command.
class PointProblem final : public Problem {
 public:
  // The config outlives it.
  PointProblem(const pb::Config& config, Facts facts, std::unique_ptr<Evaluator> evaluator)
      : Problem(SeekingBestPoint(std::move(facts))),
        config_(config),
        evaluator_(std::move(evaluator)) {}

  Evaluator& evaluator() override { return *evaluator_; }

  void Write(const std::filesystem::path& folder, const Standing& standing) const override {
    for (const auto& [name, point] :
         {std::pair(kWeightsFile, standing.mean), {kBestFile, standing.best}})
      WriteSafetensors(folder / name, facts().layout, point,
                       DescribeChoices(config_, standing.space, point));
  }

 private:
  static Facts SeekingBestPoint(Facts facts) {
    facts.seeks_best_point = true;
    return facts;
  }

  const pb::Config& config_;
  std::unique_ptr<Evaluator> evaluator_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_PROBLEMS_POINT_PROBLEM_H_
