#ifndef SALTUS_CORE_SRC_NOISE_STREAM_H_
#define SALTUS_CORE_SRC_NOISE_STREAM_H_

#include <cstddef>
#include <cstdint>

#include "core/src/noise/philox.h"

namespace saltus::internal {

// docs/noise.md defines the stream. Any change to its values needs a new version.
inline constexpr int kNoiseVersion = 1;

// Noise comes in blocks of this many values. A range of it starts at a multiple of it.
inline constexpr std::size_t kNoiseBlock = 32;

// The numbers are part of the stream's definition.
enum class Purpose : std::uint8_t {
  kPerturbation = 0,
  kEvaluationSeed = 1,
  kInitialWeights = 2,
  kValidationSeed = 3,  // Test episodes during training.
  kTestSeed = 4,        // Test episodes after it.
  kSplit = 5,           // The order of a table's rows.
  kBatch = 6,
  kClientChoice = 7,
  kClientSeed = 8,
  kFactors = 9,  // Low-rank perturbations.
  kStartSeed = 10,
  kPopulation = 11,  // Of cma_es, with its members end to end. The member is the batch.
  kRestart = 12,
  kChoices = 13,   // Of cma_es. The member is the choice's place among the unordered ones.
  kProbes = 14,    // The directions in which a surrogate's local search probes.
  kEmitter = 15,   // The population of an emitter. The member is the emitter's number.
  kBreeding = 16,  // What pareto and cma_mae leave to chance beside that.
  kSites = 17,     // Of Voronoi cells.
  kCustom = 18,    // What a strategy of the user's own draws.
  kSigns = 19,     // Perturbations or their low-rank factors, with `noise: SIGNS`.
};

// The address of a sequence of random values.
struct Stream {
  std::uint64_t seed = 0;
  Purpose purpose = Purpose::kPerturbation;
  std::uint64_t generation = 0;  // Below 2^56.
  std::uint32_t member = 0;

  constexpr PhiloxWords Counter(std::uint32_t index) const {
    return {index, member, Low(generation),
            High(generation) | (static_cast<std::uint32_t>(purpose) << 24)};
  }

  constexpr std::uint64_t Bits(std::uint32_t index) const {
    const PhiloxWords words = Philox(Counter(index), seed);
    return words[0] | (std::uint64_t{words[1]} << 32);
  }

  // In [0, 1).
  constexpr double Uniform(std::uint32_t index) const {
    return static_cast<double>(Bits(index) >> 11) * 0x1p-53;
  }
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NOISE_STREAM_H_
