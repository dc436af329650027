#ifndef SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_
#define SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_

#include <array>
#include <atomic>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"
#include "base/src/threads.h"
#include "proto/src/output_values.h"
#include "python/src/binding.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

// What Python is lent to score a generation.
struct Generation {
  void Sample(std::size_t first, const Array<>& rows) const { SampleInto(first, Whole(rows)); }

  void SampleInto(std::size_t first, Values rows) const {
    constexpr double kValuesWorthAThread = 32768;
    const std::size_t size = candidates.dimension();
    const std::size_t values = std::visit([](auto all) { return all.size(); }, rows);
    RequireMembers(first + values / size);
    const auto row = [&](std::size_t i) {
      return std::visit([&](auto all) { return Values(all.subspan(i * size, size)); }, rows);
    };
    ParallelShares(ThreadsWorthWaking(threads, static_cast<double>(values), kValuesWorthAThread),
                   values / size, 2, [&](std::size_t begin, std::size_t end) {
                     for (std::size_t i = begin; i < end; i += 2) {
                       const std::array pair = {row(i), row(std::min(i + 1, end - 1))};
                       candidates.Sample(first + i,
                                         std::span(pair).first(std::min<std::size_t>(2, end - i)));
                     }
                   });
  }

  // Takes the values of `count` members, one repeat after another. A member has failed if the list
  // ends before its last value.
  void Keep(std::size_t first, std::size_t count, const std::vector<double>& values) const {
    if (names.size() > 1) return KeepAny(first, count, {values.begin(), values.end()});
    RequireMembers(first + count);
    std::vector<double> repeats(candidates.repeats());
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t repeat = 0, at = i; repeat < repeats.size(); ++repeat, at += count)
        repeats[repeat] = at < values.size() ? values[at] : kNoValue;
      outcomes.SetToMean(first + i, repeats);
    }
  }

  void KeepAny(std::size_t first, std::size_t count, std::vector<Returned> values) const {
    RequireMembers(first + count);
    for (std::size_t i = 0; i < count; ++i) {
      std::vector<Trial> repeats(candidates.repeats());
      for (std::size_t repeat = 0, at = i; at < values.size(); ++repeat, at += count)
        repeats.at(repeat) = TrialOf(names, std::move(values[at]));
      outcomes.SetToMean(first + i, std::move(repeats));
    }
  }

  // Takes a row of the declared outputs for each member, where there are no repeats.
  void KeepRows(std::size_t first, const Array<const double>& rows) const {
    const std::size_t width = names.size();
    RequireMembers(first + rows.size() / width);
    for (std::size_t i = 0; i < rows.size() / width; ++i) {
      const std::span<const double> row = SpanOf(rows).subspan(i * width, width);
      std::ranges::copy(row, outcomes.outputs(first + i).begin());
      if (outcomes.failed(first + i))
        outcomes.Set(first + i, TrialOf(names, std::vector(row.begin(), row.end())));
    }
  }

  void RequireMembers(std::size_t count) const {
    if (count > candidates.size()) Refuse("there are only {} members", candidates.size());
  }

  const Candidates& candidates;
  Outcomes& outcomes;
  int threads;
  std::span<const std::string> names;  // Of the outputs.
  const pb::Config& config;
  const std::atomic<bool>& halted;
};

// For a function of one vector on the caller's thread, where the way through Python's own loop
// would cost more than a cheap function does.
struct DirectCalls {
  // Returns false if the generation needs that loop.
  bool Score(const Generation& generation) const {
    const std::size_t members = generation.candidates.size();
    if (members > most_members || generation.candidates.repeats() > 1) return false;
    const nb::object rows = empty(members);
    Py_buffer memory;
    if (PyObject_GetBuffer(rows.ptr(), &memory, PyBUF_WRITABLE) != 0) throw nb::python_error();
    PyBuffer_Release(&memory);  // The array stays.
    const std::size_t size = members * generation.candidates.dimension();
    generation.SampleInto(0, memory.itemsize == sizeof(float)
                                 ? Values(std::span(static_cast<float*>(memory.buf), size))
                                 : Values(std::span(static_cast<double*>(memory.buf), size)));
    std::size_t member = 0;
    for (const nb::handle point : rows) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      Call(point, generation, member++);
    }
    return true;
  }

  void Call(nb::handle point, const Generation& generation, std::size_t member) const {
    nb::object result;
    try {
      result = function(point);
    } catch (const nb::python_error& error) {
      if (!error.matches(caught)) throw;
      return generation.KeepAny(member, 1, {nb::cast<Returned>(cause_of(error.value()))});
    }
    if (!PyFloat_Check(result.ptr()) || generation.names.size() > 1)
      return generation.KeepAny(member, 1, {nb::cast<Returned>(read(result))});
    generation.outcomes.SetToMean(member, std::array{PyFloat_AsDouble(result.ptr())});
  }

  nb::object function;
  std::size_t most_members;
  nb::object empty;     // Makes so many rows.
  nb::object read;      // Makes a Returned of any result.
  nb::object caught;    // The exceptions that count as a failure,
  nb::object cause_of;  // and what makes a cause of one.
};

// Python spreads a generation over its own workers. In an asynchronous run, a generation is a
// single member, and as many threads call at once as there are workers.
class PythonEvaluator final : public Evaluator {
 public:
  PythonEvaluator(const pb::Config& config, const nb::object& score, const nb::object& score_each,
                  const nb::object& capacity, const DirectCalls* direct)
      : threads_(config.asynchronous() ? 1 : ThreadBudget(config.threads())),
        names_(OutputNames(config)),
        config_(config),
        score_(score),
        score_each_(score_each),
        capacity_(capacity),
        direct_(direct) {}

  // Any generation is one block.
  std::size_t block_size() const override { return kMostValues; }
  int Capacity() const override {
    const nb::gil_scoped_acquire gil;
    return nb::cast<int>(capacity_());
  }
  void Halt() override { halted_ = true; }

  void Score(const Candidates& candidates, const Block& /*block*/, Outcomes& outcomes) override {
    const nb::gil_scoped_acquire gil;
    const Generation generation{candidates, outcomes, threads_, names_, config_, halted_};
    if (direct_ == nullptr || !direct_->Score(generation)) score_(Generation(generation));
  }

  void ScoreEach(const Candidates& candidates, int /*worker*/,
                 std::span<const Evaluation> evaluations, Outcomes& outcomes, Done done) override {
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (const Evaluation& one : evaluations) places.emplace_back(one.member, one.repeat);
    const auto record = [&](std::size_t index, Returned value, double seconds) {
      outcomes.Set(evaluations[index].row, TrialOf(names_, std::move(value)));
      done(evaluations[index], seconds);
    };
    const nb::gil_scoped_acquire gil;
    score_each_(Generation{candidates, outcomes, threads_, names_, config_, halted_}, places,
                nb::cpp_function(record, WithoutGil()));
  }

 private:
  int threads_;
  std::vector<std::string> names_;
  const pb::Config& config_;
  const nb::object& score_;
  const nb::object& score_each_;
  const nb::object& capacity_;
  const DirectCalls* direct_;
  std::atomic<bool> halted_ = false;
};

}  // namespace saltus::internal

#endif  // SALTUS_PYTHON_SRC_PYTHON_EVALUATOR_H_
