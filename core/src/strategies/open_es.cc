#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/src/strategies/isotropic.h"
#include "core/src/strategies/shaping.h"
#include "core/src/strategies/strategy_kinds.h"

namespace saltus::internal {
namespace {

bool Narrow(double value, float& narrow) {
  if (!(std::abs(value) <= std::numeric_limits<float>::max())) return false;
  narrow = static_cast<float>(value);
  return true;
}

// Salimans et al. (2017). Candidates are mean + sigma z, and the optimizer gets
// -sum(f z) / (N sigma) for shaped fitness f. For a late result, z is what would give its candidate
// from today's mean and sigma. An asynchronous run leaves the mean's drift out of that, because it
// has no limit on lateness and so cannot keep the earlier means.
class OpenEs final : public Isotropic, public Streamer {
 public:
  OpenEs(const Settings& settings, const Space& space, ConstValues start, Team& team)
      : Isotropic(settings, space, start, team),
        config_(settings.message),
        space_(space),
        shaping_(settings.message.open_es().shaping()) {}

  Ending Update(std::int64_t generation, std::span<const Scored> results) override {
    draft_.reset();
    if (results.empty()) return Stay(generation);
    if (!adopted_.empty()) {
      for (const Scored& result : results) adopted_[result.ticket.member].fitness = result.fitness;
      results = adopted_;
    }
    if (!Weigh(generation, results)) {
      Stay(generation);
      return {StopReason::kDiverged};
    }
    return Move(generation, perturbation().DrawOf(std::ssize(results)),
                [&](std::size_t begin, std::span<float> gradient) {
                  FormGradient(generation, begin, gradient);
                });
  }

  std::shared_ptr<const Draft> Issue(Ticket /*ticket*/) override {
    if (!draft_) draft_ = std::make_shared<SavedGaussian>(config_, space_, Pack());
    return draft_;
  }
  std::shared_ptr<const Draft> LoadDraft(CheckpointReader& checkpoint) const override {
    return std::make_shared<SavedGaussian>(config_, space_, AlignedArray<float>(), checkpoint);
  }
  void Adopt(Ticket place, Ticket ticket, const Draft& /*draft*/) override {
    adopted_.resize(population());
    adopted_[place.member].ticket = ticket;
  }

 private:
  // What the results of one generation's tickets add to the gradient.
  struct Term {
    std::int64_t generation = 0;
    std::vector<float> draws;  // A weight for the noise of each.
    float drift = 0;           // The weight of that generation's mean less today's.
  };

  // Fills terms_. False if a weight is too large for a float.
  bool Weigh(std::int64_t generation, std::span<const Scored> results) {
    fitness_.clear();
    for (const Scored& result : results) fitness_.push_back(result.fitness);
    shaped_.resize(results.size());
    Shape(shaping_, fitness_, shaped_);

    const double sigma = SigmaAt(generation);
    const double scale = -1 / (static_cast<double>(results.size()) * sigma);
    terms_.resize(generation - results.front().ticket.generation + 1);
    std::size_t next = 0;
    for (std::size_t age = terms_.size(); age-- > 0;) {
      Term& term = terms_[terms_.size() - 1 - age];
      term.generation = generation - static_cast<std::int64_t>(age);
      term.draws.clear();
      const double noise_scale = scale * (SigmaAt(term.generation) / sigma);
      double total = 0;
      double of_draw = 0;
      for (; next < results.size() && results[next].ticket.generation == term.generation; ++next) {
        const std::int64_t member = results[next].ticket.member;
        if (perturbation().DrawOf(member) >= std::ssize(term.draws)) {
          term.draws.resize(perturbation().DrawOf(member) + 1);
          of_draw = 0;
        }
        of_draw += perturbation().SignOf(member) * shaped_[next];
        total += shaped_[next];
        if (!Narrow(noise_scale * of_draw, term.draws.back())) return false;
      }
      if (!Narrow(age == 0 || !adopted_.empty() ? 0 : scale * total / sigma, term.drift))
        return false;
    }
    return true;
  }

  void FormGradient(std::int64_t generation, std::size_t begin, std::span<float> gradient) const {
    std::fill(gradient.begin(), gradient.end(), 0.0F);
    const float* const now = &descent().MeanAt(generation)[begin];
    for (const Term& term : terms_) {
      if (const float drift = term.drift; drift != 0) {
        const float* const then = &descent().MeanAt(term.generation)[begin];
        for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] += drift * (then[i] - now[i]);
      }
      perturbation().AddWeighted(term.generation, begin, term.draws, gradient);
    }
  }

  const pb::Config& config_;
  const Space& space_;
  pb::OpenEsConfig::Shaping shaping_;
  // Only in an asynchronous run.
  std::shared_ptr<const Draft> draft_;  // Of this generation.
  std::vector<Scored> adopted_;

  // Scratch.
  std::vector<double> fitness_;
  std::vector<double> shaped_;
  std::vector<Term> terms_;
};

}  // namespace

extern const StrategyKind kOpenEs = {MakeStrategy<OpenEs>, OpenEs::Bytes, OpenEs::LoadDistribution};

}  // namespace saltus::internal
