#include "core/src/ranking/outcomes.h"

#include "core/src/ranking/statistics.h"
#include "saltus/report.h"

namespace saltus::internal {

Outcomes::Outcomes(const OutcomeColumns& columns, std::size_t rows)
    : columns_(columns), width_(columns.outputs() + 1) {
  Resize(rows);
}

void Outcomes::Resize(std::size_t rows) {
  table_.resize(rows * width_, kNoValue);
  for (std::size_t row = rows_; row < rows; ++row) steps(row) = 0;
  rows_ = rows;
  if (columns_.causes) causes_.resize(rows);
  if (columns_.bytes) bytes_.resize(rows);
}

void Outcomes::SetToMean(std::size_t row, const Outcomes& repeats, std::size_t first,
                         std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t column = 0; column < columns_.outputs(); ++column) {
    for (std::size_t i = 0; i < count; ++i) values[i] = repeats.outputs(first + i)[column];
    outputs(row)[column] = count == 1 ? values[0] : Mean(values);
  }
}

void Outcomes::Pack(std::size_t row, std::string& message) const {
  for (std::size_t i = 0; i < width_; ++i) Append(message, table_[row * width_ + i]);
  if (columns_.causes) AppendArray(message, causes_[row]);
  if (columns_.bytes) AppendArray(message, bytes_[row]);
}

void Outcomes::Unpack(std::size_t row, ByteReader& message) {
  for (std::size_t i = 0; i < width_; ++i) table_[row * width_ + i] = message.Take<double>();
  if (columns_.causes) causes_[row] = message.TakeArray<std::string>();
  if (columns_.bytes) bytes_[row] = message.TakeArray<std::string>();
}

}  // namespace saltus::internal
