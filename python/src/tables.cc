// A table's model, for saltus.predict.

#include "base/src/errors.h"
#include "cli/src/commands.h"
#include "python/src/binding.h"
#include "run/src/folder/run_folder.h"
#include "tasks/src/table/predict.h"

namespace saltus::internal {

namespace {

Settings SettingsOfTable(const std::filesystem::path& folder) {
  if (!Settings::Of(LoadRunConfig(folder)).message.task().has_dataset())
    Refuse("{} was not trained on a table; for a policy, use saltus.load_policy", folder.string());
  return LoadRunSettings(folder);
}

class TablePredictor {
 public:
  TablePredictor(const std::filesystem::path& folder, const std::string& weights)
      : settings_(SettingsOfTable(folder)),
        path_(WeightsOf({folder.string(), weights, {}}).path),
        trained_(settings_, path_) {}

  const TableModel& model() const { return trained_.model(); }

  // The rows of PredictRows as doubles, and the notices. A table that Python wrote has decimal
  // points.
  std::pair<nb::bytes, std::vector<nb::bytes>> Rows(const std::filesystem::path& table,
                                                    bool written) const {
    std::string rows;
    std::vector<nb::bytes> notices;
    const auto notify = [&](const std::string& message) { notices.push_back(Bytes(message)); };
    PredictRows(settings_, trained_,
                {path_, table, false, written ? DecimalMark::kPoint : DecimalMark::kOpen, notify},
                [&](std::span<const double> values) {
                  rows.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
                });
    return {Bytes(rows), notices};
  }

 private:
  Settings settings_;
  std::filesystem::path path_;
  TrainedModel trained_;
};

}  // namespace

void BindTables(nb::module_& module) {
  nb::class_<TablePredictor>(module, "TablePredictor")
      .def(nb::init<const std::filesystem::path&, const std::string&>())
      .def_prop_ro("features", [](const TablePredictor& self) { return self.model().features; })
      .def_prop_ro("classes", [](const TablePredictor& self) { return self.model().classes; })
      .def("rows", &TablePredictor::Rows);
}

}  // namespace saltus::internal
