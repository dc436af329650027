#include "run/src/journal/evaluations_file.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/src/cells.h"

namespace saltus::internal {

EvaluationsFile::EvaluationsFile(const std::filesystem::path& path, const pb::Config& config,
                                 const Space& space)
    : config_(config), space_(space), file_(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND) {
  std::string header = "generation,member,";
  if (!space.positions().empty()) {
    const std::set<std::string> taken = {"generation", "member", "fitness", "seconds", "cause"};
    for (const pb::VariableConfig& variable : config.variable())
      header +=
          InertCell((taken.contains(variable.name()) ? "variable " : "") + variable.name()) + ",";
  } else {
    for (const Layout::Tensor& tensor : space.layout().tensors()) {
      for (std::size_t i = 0; i < tensor.size; ++i)
        header +=
            InertCell(tensor.shape.empty() ? tensor.name : fmt::format("{}[{}]", tensor.name, i)) +
            ",";
    }
  }
  file_.Write(header + "fitness,seconds,cause\n");
  offset_ = file_.Size();
}

std::string EvaluationsFile::RowOf(const pb::JournalRecord& record) const {
  std::string row = fmt::format("{},{},", record.generation(), record.member());
  for (int i = 0; i < record.point_size(); ++i) {
    if (space_.positions().empty()) {
      row += fmt::format("{},", record.point(i));
    } else {
      const double value = record.point(static_cast<int>(space_.positions()[i]));
      row += InertCell(ValueText(config_.variable(i), value)) + ",";
    }
  }
  if (std::isfinite(record.fitness())) row += fmt::format("{}", record.fitness());
  return row + fmt::format(",{:.6f},{}\n", record.seconds(), InertCell(record.cause()));
}

void EvaluationsFile::Add(const pb::JournalRecord& record) {
  if (record.generation() != generation_) {
    Flush(true);
    generation_ = record.generation();
    offset_ = file_.Size();
    rows_.clear();
  }
  sorted_ &= rows_.empty() || rows_.rbegin()->first <= record.member();
  held_ += rows_.emplace(record.member(), RowOf(record))->second;
}

void EvaluationsFile::Flush(bool sort) {
  if (sort && !std::exchange(sorted_, true)) {
    file_.Truncate(offset_);
    held_.clear();
    for (const auto& entry : rows_) held_ += entry.second;
  }
  file_.Write(std::exchange(held_, {}));
}

}  // namespace saltus::internal
