#include "core/src/noise/low_rank.h"

#include <algorithm>
#include <cmath>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"
#include "base/src/simd.h"
#include "core/src/noise/noise.h"
#include "core/src/products/product.h"

namespace saltus::internal {
namespace {

using Piece = LowRankNoise::Piece;

// Part of a piece, to which outer products of its factors are added in the order they come in.
class Tile {
 public:
  static constexpr std::size_t kRows = 96;
  static constexpr std::size_t kColumns = 128;

  Tile(const Piece& piece, std::size_t row, std::size_t column)
      : piece_(piece),
        row_(row),
        column_(column),
        rows_(std::min(kRows, piece.rows - row)),
        columns_(std::min(kColumns, piece.columns - column)) {
    std::fill_n(values_, rows_ * kColumns, 0.0F);
  }

  // Calls visit(values, position, count) for the part of each row within [begin, end) of the
  // layout.
  template <class Visit>
  void ForEachRow(std::size_t begin, std::size_t end, Visit visit) {
    for (std::size_t row = 0; row < rows_; ++row) {
      const std::size_t position = piece_.coordinate + (row_ + row) * piece_.columns + column_;
      const std::size_t from = std::max(position, begin);
      const std::size_t to = std::min(position + columns_, end);
      if (from < to) visit(&values_[row * kColumns + from - position], from, to - from);
    }
  }

  void Add(const Stream& stream, std::size_t k, float weight) {
    float* const a = &a_[depth_ * kRows];
    a[0] = 1;
    if (piece_.matrix) DrawNoise(stream, piece_.A(k) + row_, {a, rows_});
    for (std::size_t i = 0; i < rows_; ++i) a[i] *= weight;
    DrawNoise(stream, piece_.B(k) + column_,
              {&b_[depth_ * kColumns], RoundUp(columns_, kMaxLanes)});
    if (++depth_ == kDepth) Flush();
  }

  void Flush() {
    Multiply({.left = a_,
              .left_row = 1,
              .left_depth = kRows,
              .right = b_,
              .out = values_,
              .stride = kColumns,
              .rows = rows_,
              .depth = depth_,
              .columns = RoundUp(columns_, kMaxLanes),
              .start = Accumulated()});
    depth_ = 0;
  }

 private:
  static constexpr std::size_t kDepth = 32;

  const Piece& piece_;
  std::size_t row_;
  std::size_t column_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t depth_ = 0;
  alignas(64) float values_[kRows * kColumns];
  alignas(64) float a_[kDepth * kRows];
  alignas(64) float b_[kDepth * kColumns];
};

// Calls visit(piece, tile) for tiles that cover [begin, end) of the layout.
template <class Visit>
void ForEachTile(const std::vector<Piece>& pieces, std::size_t begin, std::size_t end,
                 Visit visit) {
  for (const Piece& piece : pieces) {
    const std::size_t first = piece.coordinate;
    if (piece.frozen || first >= end || first + piece.rows * piece.columns <= begin) continue;
    const std::size_t from = std::max(begin, first) - first;
    const std::size_t to = std::min(end - first, piece.rows * piece.columns);
    const std::size_t last_row = (to - 1) / piece.columns;
    const bool one_row = from / piece.columns == last_row;
    const std::size_t first_column = one_row ? from % piece.columns / kNoiseBlock * kNoiseBlock : 0;
    const std::size_t last_column = one_row ? (to - 1) % piece.columns : piece.columns - 1;
    for (std::size_t row = from / piece.columns / kNoiseBlock * kNoiseBlock; row <= last_row;
         row += Tile::kRows) {
      for (std::size_t column = first_column; column <= last_column; column += Tile::kColumns) {
        Tile tile(piece, row, column);
        visit(piece, tile);
      }
    }
  }
}

}  // namespace

std::size_t Piece::B(std::size_t k) const {
  return A(k) + (matrix ? RoundUp(rows, kNoiseBlock) : 0);
}

std::size_t Piece::pair_size() const {
  return (matrix ? RoundUp(rows, kNoiseBlock) : 0) + RoundUp(columns, kNoiseBlock);
}

LowRankNoise::LowRankNoise(const Layout& layout, std::size_t rank, const std::vector<bool>& frozen)
    : rank_(rank) {
  std::size_t coordinate = 0;
  for (const Layout::Tensor& tensor : layout.tensors()) {
    const bool matrix = tensor.shape.size() > 1;
    const std::size_t rows = matrix ? tensor.shape[0] : 1;
    pieces_.push_back({tensor.offset, rows, tensor.size / rows, matrix, size_,
                       !frozen.empty() && frozen[pieces_.size()], coordinate});
    coordinate += pieces_.back().frozen ? 0 : tensor.size;
    size_ += RankOf(pieces_.back()) * pieces_.back().pair_size();
    if (size_ > kMostValues)
      Refuse("open_es.low_rank = {}: the factors would have over {} values", rank, kMostValues);
  }
}

float LowRankNoise::RootShare(const Piece& piece) const {
  return 1 / std::sqrt(static_cast<float>(RankOf(piece)));
}

void LowRankNoise::Perturb(const Stream& stream, std::span<const float> mean, float scale,
                           Values candidate) const {
  ForEachTile(pieces_, 0, mean.size(), [&](const Piece& piece, Tile& tile) {
    tile.ForEachRow(0, mean.size(), [&](float* values, std::size_t at, std::size_t count) {
      std::copy_n(&mean[at], count, values);
    });
    for (std::size_t k = 0; k < RankOf(piece); ++k) tile.Add(stream, k, scale * RootShare(piece));
    tile.Flush();
    tile.ForEachRow(0, mean.size(), [&](const float* values, std::size_t at, std::size_t count) {
      std::visit([&](auto out) { std::copy_n(values, count, &out[at]); }, candidate);
    });
  });
}

void LowRankNoise::Factor(const Stream& stream, std::span<const float> mean, float scale,
                          std::span<float> factors) const {
  for (const Piece& piece : pieces_) {
    if (piece.frozen) {
      std::ranges::fill(factors.subspan(piece.start, RankOf(piece) * piece.pair_size()), 0.0F);
      if (!piece.matrix) std::copy_n(&mean[piece.offset], piece.columns, &factors[piece.B(0)]);
      continue;
    }
    if (!piece.matrix) {
      internal::Perturb(stream, piece.B(0), mean.subspan(piece.offset, piece.columns), scale,
                        &factors[piece.B(0)]);
      continue;
    }
    DrawNoise(stream, piece.start, factors.subspan(piece.start, rank_ * piece.pair_size()));
    for (std::size_t k = 0; k < rank_; ++k) {
      for (float& value : factors.subspan(piece.A(k), piece.rows))
        value *= scale * RootShare(piece);
    }
  }
}

void LowRankNoise::AddWeighted(Stream stream, std::size_t begin, std::span<const float> weights,
                               std::span<float> sum) const {
  const std::size_t end = begin + sum.size();
  ForEachTile(pieces_, begin, end, [&](const Piece& piece, Tile& tile) {
    tile.ForEachRow(begin, end, [&](float* values, std::size_t at, std::size_t count) {
      std::copy_n(&sum[at - begin], count, values);
    });
    for (stream.member = 0; stream.member < weights.size(); ++stream.member) {
      for (std::size_t k = 0; k < RankOf(piece) && weights[stream.member] != 0; ++k)
        tile.Add(stream, k, weights[stream.member] * RootShare(piece));
    }
    tile.Flush();
    tile.ForEachRow(begin, end, [&](const float* values, std::size_t at, std::size_t count) {
      std::copy_n(values, count, &sum[at - begin]);
    });
  });
}

}  // namespace saltus::internal
