#ifndef SALTUS_PYTHON_SRC_BINDING_H_
#define SALTUS_PYTHON_SRC_BINDING_H_

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "base/src/values.h"
#include "saltus/config.h"
#include "saltus/environment.h"
#include "saltus/layout.h"

// saltus._core, the private half of the Python package. python/saltus/_core.pyi describes it. The
// other half checks and converts arguments, and allocates the arrays that are filled here.

namespace saltus::internal {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class... Traits>
using Array = nb::ndarray<Traits..., nb::c_contig, nb::device::cpu>;
// Names and shapes.
using Shapes = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;

template <class AnyArray>
auto SpanOf(const AnyArray& array) {
  return std::span(array.data(), array.size());
}

inline nb::bytes Bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }
inline std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// `count` values from `first` of an array of float32 or float64.
Values Part(const Array<>& array, std::size_t first, std::size_t count);
inline Values Whole(const Array<>& array) { return Part(array, 0, array.size()); }
ConstValues Readable(const Array<nb::ro>& array);

Layout LayoutOf(const Shapes& shapes);
Shapes ShapesOf(const Layout& layout);

// Names that are not UTF-8 are mended.
nb::dict NamedNumbers(const std::vector<std::pair<std::string, double>>& numbers);

// For a saltus._games.Game. Whoever uses it holds the GIL.
EnvironmentFactory FactoryOfGame(const nb::object& game);

void BindCustomStrategies(nb::module_& module);
void BindEngine(nb::module_& module);
void BindEnvironments(nb::module_& module);
void BindHistory(nb::module_& module);
void BindRuns(nb::module_& module);
void BindTables(nb::module_& module);
void BindWeightless(nb::module_& module);

}  // namespace saltus::internal

#endif  // SALTUS_PYTHON_SRC_BINDING_H_
