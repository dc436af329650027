#ifndef SALTUS_CORE_SRC_NOISE_LOW_RANK_H_
#define SALTUS_CORE_SRC_NOISE_LOW_RANK_H_

#include <span>
#include <vector>

#include "base/src/values.h"
#include "core/src/noise/stream.h"
#include "saltus/layout.h"

namespace saltus::internal {

// The noise of EGGROLL (arXiv 2511.16652): for a matrix A B^T / sqrt(rank), with standard normal A
// and B, and for a vector ordinary noise. A draw is only its factors, end to end in one stream.
class LowRankNoise {
 public:
  // A tensor, as its first dimension by all the others. A vector is one row with no A.
  struct Piece {
    std::size_t offset;  // In the layout.
    std::size_t rows;
    std::size_t columns;
    bool matrix;
    std::size_t start;       // In the stream.
    bool frozen;             // It has no noise, and no coordinates.
    std::size_t coordinate;  // Of its first value, among those that are not frozen.

    // Where column k of A, or of B, starts in the stream. A vector's noise is at B(0).
    std::size_t A(std::size_t k) const { return start + k * pair_size(); }
    std::size_t B(std::size_t k) const;
    std::size_t pair_size() const;
  };

  // Refuses factors that are too many for a stream.
  LowRankNoise(const Layout& layout, std::size_t rank, const std::vector<bool>& frozen = {});

  std::size_t rank() const { return rank_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  // The length of a draw.
  std::size_t size() const { return size_; }

  // The coordinates mean + scale z, with no allocation.
  void Perturb(const Stream& stream, std::span<const float> mean, float scale,
               Values candidate) const;
  // The same in short: each A times scale / sqrt(rank), each B, and each vector's own values.
  // Here `mean` is a whole point, with its frozen tensors.
  void Factor(const Stream& stream, std::span<const float> mean, float scale,
              std::span<float> factors) const;
  // As AddWeightedNoise, as a matrix product. `begin` need not be aligned.
  void AddWeighted(Stream stream, std::size_t begin, std::span<const float> weights,
                   std::span<float> sum) const;

 private:
  float RootShare(const Piece& piece) const;
  std::size_t RankOf(const Piece& piece) const { return piece.matrix ? rank_ : 1; }

  std::size_t rank_;
  std::vector<Piece> pieces_;
  std::size_t size_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NOISE_LOW_RANK_H_
