#ifndef SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_
#define SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_

#include <memory>

#include "python/src/binding.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

// Calls the two methods of Python's Scorer, which outlive it, on the thread that runs the search.
std::unique_ptr<Evaluator> MakePythonEvaluator(const pb::Config& config, const nb::object& score,
                                               const nb::object& score_each);

void BindGeneration(nb::module_& module);

}  // namespace saltus::internal

#endif  // SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_
