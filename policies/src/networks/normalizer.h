#ifndef SALTUS_POLICIES_SRC_NETWORKS_NORMALIZER_H_
#define SALTUS_POLICIES_SRC_NETWORKS_NORMALIZER_H_

#include <span>
#include <vector>

#include "core/src/weights/safetensors.h"
#include "saltus/moments.h"

namespace saltus::internal {

inline constexpr double kLargestByte = 255;
inline constexpr const char* kNormalizerMean = "normalizer.mean";
inline constexpr const char* kNormalizerScale = "normalizer.std";
// Those two, or none for moments of no samples.
ExactTensors NormalizerTensors(const Moments& moments);

// A policy's frozen observation normaliser. An input is (observation - shift) * factor, in float.
class Normalizer {
 public:
  // Leaves observations as they are, as does one made from no samples.
  Normalizer() = default;
  // The scale of an input that never varied is its unit, and `min_std` is in those units too.
  // Without `units`, each is 1.
  explicit Normalizer(const Moments& moments, double min_std = 0,
                      std::span<const double> units = {});
  Normalizer(std::int64_t count, std::vector<double> mean, std::vector<double> scale);

  // Takes even the tiniest scale at its word.
  static Normalizer Exactly(const std::vector<double>& mean, const std::vector<double>& scale);
  static Normalizer Read(SafetensorsReader& file, std::size_t observations);
  void Describe(Metadata& metadata, ExactTensors& tensors) const;
  // As the context of a member: the means, and then the deviations, of so many observations.
  std::vector<double> ToContext(std::size_t observations) const;
  static Normalizer OfContext(std::span<const double> context);
  // From which training can go on.
  Moments ToMoments() const;

  bool empty() const { return shift_.empty(); }
  std::int64_t count() const { return count_; }
  const std::vector<double>& mean() const { return mean_; }
  const std::vector<double>& scale() const { return scale_; }
  const std::vector<float>& shift() const { return shift_; }
  const std::vector<float>& factor() const { return factor_; }

 private:
  std::int64_t count_ = 0;
  std::vector<double> mean_;
  std::vector<double> scale_;
  std::vector<std::size_t>
      constants_;  // The inputs whose scale is their unit only because they never varied.
  std::vector<float> shift_;
  std::vector<float> factor_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_NETWORKS_NORMALIZER_H_
