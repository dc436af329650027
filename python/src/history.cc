// A run's history, front or archive, which Python sees as NumPy arrays.

#include "python/src/binding.h"
#include "run/src/history/members_files.h"
#include "run/src/history/stored_history.h"

namespace saltus::internal {
namespace {

// A view that keeps the table alive.
template <class T>
auto Viewed(const std::vector<T>& values) {
  return nb::ndarray<nb::numpy, const T>(values.data(), {values.size()});
}

nb::str Decoded(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace

nb::dict NamedNumbers(const std::vector<std::pair<std::string, double>>& numbers) {
  nb::dict named;
  for (const auto& [name, value] : numbers) named[Decoded(name)] = value;
  return named;
}

void BindHistory(nb::module_& module) {
  constexpr auto kInside = nb::rv_policy::reference_internal;
  using Names = std::vector<std::string>;
  using Column = Array<const double>;
  nb::class_<Evaluations>(module, "Evaluations")
      .def("__init__",
           [](Evaluations* self, const Names& names, const std::map<std::string, Names>& choices,
              const Column& points, const std::vector<std::pair<std::string, Column>>& outputs,
              const Names& causes) {
             Evaluations rows{.names = names, .choices = choices, .causes = causes};
             rows.points.assign(points.data(), points.data() + points.size());
             for (const auto& [name, column] : outputs) {
               rows.output_names.push_back(name);
               rows.outputs[name].assign(column.data(), column.data() + column.size());
             }
             new (self) Evaluations(std::move(rows));
           })
      .def_ro("names", &Evaluations::names)
      .def_ro("choices", &Evaluations::choices)
      .def("shapes", [](const Evaluations& self) { return ShapesOf(Layout(self.shapes)); })
      .def("output_names",
           [](const Evaluations& self) {
             nb::list names;
             for (const std::string& name : self.output_names) names.append(Decoded(name));
             return names;
           })
      .def("causes",
           [](const Evaluations& self) {
             nb::dict causes;
             for (std::size_t row = 0; row < self.size(); ++row) {
               if (!self.causes[row].empty()) causes[nb::int_(row)] = Decoded(self.causes[row]);
             }
             return causes;
           })
      .def("feasible",
           [](const Evaluations& self) {
             const std::string bytes(self.feasible.begin(), self.feasible.end());
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def(
          "output",
          [](const Evaluations& self, std::size_t i) {
            return Viewed(self.outputs.at(self.output_names.at(i)));
          },
          kInside)
      .def(
          "points", [](const Evaluations& self) { return Viewed(self.points); }, kInside)
      .def(
          "generations", [](const Evaluations& self) { return Viewed(self.generations); }, kInside)
      .def(
          "members", [](const Evaluations& self) { return Viewed(self.members); }, kInside)
      .def(
          "cells", [](const Evaluations& self) { return Viewed(self.cells); }, kInside)
      .def(
          "contexts", [](const Evaluations& self) { return Viewed(self.contexts); }, kInside)
      .def(
          "seconds", [](const Evaluations& self) { return Viewed(self.seconds); }, kInside);
  module.def(
      "load_evaluations",
      [](const std::filesystem::path& folder, bool members) {
        StoredHistory stored =
            members ? StoredHistory(ReadStoredMembers(folder)) : ReadStoredHistory(folder);
        return std::tuple(std::move(stored.rows), stored.settings.ToConfig(), stored.in_double);
      },
      WithoutGil());
}

}  // namespace saltus::internal
