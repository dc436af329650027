#ifndef SALTUS_SAMPLER_H_
#define SALTUS_SAMPLER_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <utility>

#include "saltus/api.h"
#include "saltus/layout.h"
#include "saltus/ticket.h"
#include "saltus/view.h"

namespace saltus {

// What a serving process needs of a checkpoint: one copy of the parameters, and no optimizer;
// for cma_es, its whole state.
// It never changes, so threads may share it, and copies are cheap.
class SALTUS_API Sampler {
 public:
  static Sampler Load(const std::filesystem::path& checkpoint);

  // The tickets are {generation(), member}, for members from 0 to population() - 1.
  std::int64_t generation() const;
  std::int64_t population() const;
  // Log it with each result. It is that of an Engine loaded from the same checkpoint.
  std::uint64_t fingerprint() const;
  const Layout& layout() const;

  // As in Engine.
  void Sample(Ticket ticket, View<float> candidate) const;
  void Sample(Ticket ticket, View<double> candidate) const;
  void Mean(View<float> mean) const;
  void Mean(View<double> mean) const;

 private:
  struct State;
  explicit Sampler(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace saltus

#endif  // SALTUS_SAMPLER_H_
