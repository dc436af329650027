#include "cli/src/report/figures.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/src/errors.h"
#include "proto/src/spelling.h"
#include "run/src/csv/csv_file.h"
#include "saltus/report.h"

namespace saltus::internal {
namespace {

// Letter case counts only where it tells two columns apart.
std::size_t PlaceOf(const std::string& name, const std::vector<std::string>& header) {
  auto found = std::find(header.begin(), header.end(), name);
  if (found == header.end()) {
    const std::string loose = LowerCase(name.substr(0, name.find_last_not_of(' ') + 1));
    found = std::find_if(header.begin(), header.end(), [&](const std::string& cell) {
      return LowerCase(cell.substr(0, cell.find_last_not_of(' ') + 1)) == loose;
    });
  }
  return found - header.begin();
}

}  // namespace

double Rounded(double value) {
  return ParseNumber(fmt::format("{:.6g}", value), DecimalMark::kOpen).value_or(value);
}

void ReadFigures(const std::filesystem::path& path, std::span<const std::string> names,
                 FunctionRef<void(std::span<const double>)> take) {
  if (!std::filesystem::exists(path) || std::filesystem::is_empty(path)) return;
  CsvFile file(path, names);
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    places.push_back(PlaceOf(name, file.dialect().header));
    if (places.back() == file.dialect().header.size())
      Refuse("{}: it has no column named {}", path.string(), name);
  }
  const DecimalMark mark = file.MarkOf(places);
  std::vector<double> figures(names.size());
  std::string problem;  // Only the last row may have one: it is being written.
  file.ReadRows([&](const CsvRow& row) {
    if (!problem.empty()) Refuse("{}: {}", path.string(), problem);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const bool present = places[i] < row.cells.size();
      const std::string_view cell = present ? row.cells[places[i]] : "";
      const std::optional<double> value = ParseNumber(cell, mark);
      if (!value && (!cell.empty() || !present || i + 1 == names.size())) {
        problem = fmt::format("line {}: {} is {}, not a number", row.line, names[i], Quoted(cell));
        return;
      }
      figures[i] = value.value_or(kNoValue);
    }
    take(figures);
  });
}

}  // namespace saltus::internal
