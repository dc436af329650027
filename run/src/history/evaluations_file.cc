#include "run/src/history/evaluations_file.h"

#include <fcntl.h>
#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/src/cells.h"

namespace saltus::internal {
namespace {

void AppendCell(double value, std::string& text) {
  if (!std::isnan(value)) fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}"), value);
  text += ',';
}

}  // namespace

EvaluationsFile::EvaluationsFile(std::filesystem::path path, const pb::Config& config,
                                 const Space& space, const Evaluations& rows, Kind kind)
    : path_(std::move(path)),
      rows_(rows),
      kind_(kind),
      has_cells_(kind == Kind::kMembers && HasArchive(config)) {
  const std::vector<std::size_t>& positions = space.positions();
  const VariablesByName variables(config);
  for (std::size_t i = 0; i < rows_.names.size(); ++i) {
    const std::size_t position = positions.empty() ? i : positions[i];
    values_.push_back({position, &variables[rows_.names[position]]});
  }
}

std::string EvaluationsFile::Header() const {
  std::set<std::string> taken = {"generation", "member", "seconds", "cause"};
  std::string header = kind_ == Kind::kHistory ? "generation,member," : "member,generation,";
  if (has_cells_) header += *taken.insert("cell").first + ",";
  for (const Value& value : values_) {
    std::string name = rows_.names[value.position];
    if (taken.contains(name) || name == kFitnessOutput) name.insert(0, kVariablePrefix);
    header += InertCell(name) + ",";
    taken.insert(name);
  }
  for (std::string name : rows_.output_names) {
    if (taken.contains(name) || name == "feasible" || name.starts_with(kOutputPrefix))
      name.insert(0, kOutputPrefix);
    header += InertCell(name) + ",";
  }
  if (kind_ == Kind::kHistory) header += "seconds,cause,";
  header.back() = '\n';
  return header;
}

void EvaluationsFile::AppendRow(std::size_t row, std::string& text) const {
  std::pair origin(rows_.generations[row], rows_.members[row]);
  if (kind_ == Kind::kMembers) std::swap(origin.first, origin.second);
  fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},{},"), origin.first, origin.second);
  if (has_cells_) fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},"), rows_.cells[row]);
  for (const auto& [position, variable] : values_) {
    const double value = rows_.point(row)[position];
    if (std::isnan(value) || (variable->choice().empty() && !variable->integer())) {
      AppendCell(value, text);
    } else {
      text.append(InertCell(ValueText(*variable, value))) += ',';
    }
  }
  for (const std::vector<double>* column : outputs_) AppendCell((*column)[row], text);
  if (kind_ == Kind::kMembers) {
    text.back() = '\n';
    return;
  }
  if (!std::isnan(rows_.seconds[row])) text += fmt::format("{:.6f}", rows_.seconds[row]);
  text.append(",").append(InertCell(rows_.causes[row])) += '\n';
}

void EvaluationsFile::WriteRows(File& file) {
  constexpr std::size_t kChunk = 1 << 20;
  std::string text;
  for (std::size_t row = rows_written(); row < rows_.size(); ++row) {
    const std::size_t before = text.size();
    AppendRow(row, text);
    ends_.push_back(ends_.back() + text.size() - before);
    if (text.size() > kChunk) file.Write(std::exchange(text, {}));
  }
  file.Write(text);
}

void EvaluationsFile::Write() {
  if (file_ && outputs_.size() == rows_.output_names.size()) return WriteRows(*file_);
  if (file_) path_ = file_->CurrentPath();
  outputs_.clear();
  for (const std::string& name : rows_.output_names) outputs_.push_back(&rows_.outputs.at(name));
  WriteAtomically(path_, [&](File& file) {
    const std::string header = Header();
    file.Write(header);
    ends_ = {header.size()};
    WriteRows(file);
  });
  file_.emplace(path_, O_WRONLY | O_APPEND);
}

void EvaluationsFile::Retract(std::size_t first) {
  if (!file_ || first >= rows_written()) return;
  ends_.resize(first + 1);
  file_->Truncate(ends_.back());
}

void EvaluationsFile::Sync() {
  Write();
  if (file_) file_->Sync();
}

}  // namespace saltus::internal
