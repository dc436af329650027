#include "cli/src/report/members.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "cli/src/report/figures.h"
#include "core/src/collections/cells.h"
#include "proto/src/output_values.h"
#include "proto/src/validate.h"
#include "run/src/history/members_files.h"
#include "run/src/loop/json_values.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kMostMembersOnPage = 20'000;
constexpr std::size_t kMostOfFront = 3000;
constexpr std::size_t kMostValuesListed = 16;
constexpr std::size_t kMostExtrasListed = 8;

// The members with these numbers, and what their values and outputs are called.
Json ListMembers(const pb::Config& config, const Evaluations& rows,
                 const std::vector<std::size_t>& shown) {
  const VariablesByName variables(config);
  std::vector<std::string> values = JudgedOnTests(config) ? std::vector<std::string>() : rows.names;
  const std::size_t hidden = values.size() - std::min(values.size(), kMostValuesListed);
  values.resize(values.size() - hidden);
  std::vector<std::string> outputs = rows.output_names;
  outputs.resize(std::min(outputs.size(), OutputNames(config).size() + kMostExtrasListed));
  Json members = Json::array();
  for (const std::size_t row : shown) {
    Json member = {{"number", row}, {"values", Json::array()}};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const pb::VariableConfig& variable = variables[values[i]];
      const double value = rows.point(row)[i];
      const bool plain = std::isnan(value) || (variable.choice().empty() && !variable.integer());
      member["values"].push_back(plain ? Json(Rounded(value)) : Json(ValueText(variable, value)));
    }
    for (const std::string& name : outputs) member["outputs"].push_back(rows.outputs.at(name)[row]);
    members.push_back(std::move(member));
  }
  return {{"size", rows.size()},
          {"values", values},
          {"hidden", hidden},
          {"outputs", outputs},
          {"members", members}};
}

Json DescribeFront(const StoredMembers& stored, std::size_t most) {
  const pb::Config& config = stored.settings.message;
  const std::size_t size = stored.rows.size();
  std::vector<std::size_t> shown(std::min({size, most, kMostOfFront}));
  for (std::size_t i = 1; i < shown.size(); ++i) shown[i] = i * (size - 1) / (shown.size() - 1);
  Json front = ListMembers(config, stored.rows, shown);
  front["signs"] = ObjectiveSigns(config);
  front["hypervolume"] = stored.figures.hypervolume;
  front["reference"] = stored.reference;
  return front;
}

// The squares along each axis of the heat map: the grid's own cells, unless those are too many.
std::vector<std::size_t> SquaresOf(const pb::Config& config, std::size_t members,
                                   std::size_t most) {
  const bool all = members <= most;
  std::vector<std::size_t> squares(all ? config.descriptor_size()
                                       : std::min(config.descriptor_size(), 2));
  const double root = squares.size() == 1 ? 1 : 0.5;
  const double limit = all ? 400 : std::pow(static_cast<double>(most), root);
  for (std::size_t i = 0; i < squares.size(); ++i) {
    const double own = config.has_voronoi_cells()
                           ? std::min(std::pow(CellCount(config), root) / 2 + 1, 50.0)
                           : static_cast<double>(config.descriptor(static_cast<int>(i)).cells());
    squares[i] = static_cast<std::size_t>(std::min(own, limit));
  }
  return squares;
}

Json DescribeArchive(const StoredMembers& stored, std::size_t most) {
  const pb::Config& config = stored.settings.message;
  const Evaluations& rows = stored.rows;
  const std::vector<std::size_t> squares = SquaresOf(config, rows.size(), most);
  const auto square_of = [&](std::size_t row) {
    std::vector<std::size_t> square;
    for (const std::size_t count : squares) {
      const pb::DescriptorConfig& axis = config.descriptor(static_cast<int>(square.size()));
      square.push_back(CellAlong(axis, count, rows.outputs.at(axis.name())[row]));
    }
    return square;
  };
  const std::vector<double>& fitness = rows.outputs.at(rows.output_names[0]);
  std::map<std::vector<std::size_t>, std::size_t> best;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::size_t& known = best.try_emplace(square_of(row), row).first->second;
    if (GoalSign(config) * fitness[row] > GoalSign(config) * fitness[known]) known = row;
  }
  std::vector<std::size_t> shown;
  shown.reserve(best.size());
  for (const auto& [square, row] : best) shown.push_back(row);
  Json archive = ListMembers(config, rows, shown);
  for (Json& member : archive["members"]) member["square"] = square_of(member["number"]);
  for (std::size_t i = 0; i < squares.size(); ++i) {
    const pb::DescriptorConfig& axis = config.descriptor(static_cast<int>(i));
    archive["axes"].push_back({{"name", axis.name()},
                               {"lower", axis.lower()},
                               {"upper", axis.upper()},
                               {"squares", squares[i]}});
  }
  archive.update({{"sign", GoalSign(config)},
                  {"cells", CellCount(config)},
                  {"voronoi", config.has_voronoi_cells()},
                  {"score", stored.figures.score},
                  {"worst", stored.reference[0]},
                  {"outOfRange", stored.figures.out_of_range}});
  return archive;
}

}  // namespace

void DescribeMembers(const std::filesystem::path& folder, const pb::Config& config,
                     std::size_t runs, Json& run) {
  if (!Collects(config)) return;
  try {
    const StoredMembers stored = ReadStoredMembers(folder);
    const std::size_t most = kMostMembersOnPage / ((runs + 1) / 2);
    if (HasFront(stored.settings.message)) {
      run["front"] = DescribeFront(stored, most);
    } else {
      run["archive"] = DescribeArchive(stored, most);
    }
  } catch (const std::invalid_argument& error) {
    run["unreadMembers"] = error.what();
  }
}

}  // namespace saltus::internal
