// The loop of one's own: Engine and Optimizer. Locks stand in for the GIL, which they release.

#include <mutex>
#include <shared_mutex>

#include "base/src/errors.h"
#include "base/src/threads.h"
#include "core/src/engine/search.h"
#include "proto/src/complete.h"
#include "python/src/binding.h"
#include "saltus/optimizer.h"

namespace saltus::internal {
namespace {

using Address = std::pair<std::int64_t, std::int64_t>;

class LockedSearch {
 public:
  explicit LockedSearch(std::unique_ptr<Search> search) : search_(std::move(search)) {}

  // For the calls that may run at once.
  template <class Call>
  auto Shared(Call call) {
    const nb::gil_scoped_release release;
    const std::shared_lock lock(mutex_);
    return call(*search_);
  }

  template <class Call>
  auto Exclusive(Call call) {
    const nb::gil_scoped_release release;
    const std::unique_lock lock(mutex_);
    return call(*search_);
  }

  // For what never changes.
  const Search& fixed() const { return *search_; }

 private:
  std::unique_ptr<Search> search_;
  std::shared_mutex mutex_;
};

void SampleRows(const Search& search, const std::vector<Address>& tickets, const Array<>& rows) {
  constexpr double kValuesWorthAThread = 32768;
  const std::size_t size = search.layout().size();
  if (rows.size() != tickets.size() * size)
    Refuse("the array has size {}, not {}", rows.size(), tickets.size() * size);
  ParallelFor(ThreadsWorthWaking(ThreadBudget(search.config().threads()),
                                 static_cast<double>(rows.size()), kValuesWorthAThread),
              tickets.size(), [&](int /*worker*/, std::size_t i) {
                search.Sample({tickets[i].first, tickets[i].second}, Part(rows, i * size, size));
              });
}

void BindSearch(nb::module_& module) {
  nb::class_<LockedSearch>(module, "Search")
      .def(
          "__init__",
          [](LockedSearch* self, const Config& config, const Shapes& shapes,
             const Array<nb::ro>& start, const Bounds& bounds) {
            const Layout layout = LayoutOf(shapes);
            new (self) LockedSearch(std::make_unique<Search>(
                Complete(Settings::Of(config), Use::kAskTell, layout.size()), layout,
                Readable(start), SearchOptions{.bounds = bounds}));
          },
          WithoutGil())
      .def_static(
          "load",
          [](const std::filesystem::path& path, const std::optional<Config>& config) {
            return new LockedSearch(LoadSearch(path, config ? &*config : nullptr));
          },
          nb::arg(), nb::arg().none(), WithoutGil())
      .def("save",
           [](LockedSearch& self, const std::filesystem::path& path) {
             self.Shared([&](Search& search) { search.Save(path); });
           })
      .def(
          "ask",
          [](LockedSearch& self) {
            std::vector<Address> tickets;
            for (const Ticket ticket : self.Shared([](Search& search) { return search.Pending(); }))
              tickets.emplace_back(ticket.generation, ticket.member);
            return tickets;
          })
      .def(
          "sample",
          [](LockedSearch& self, Address ticket, const Array<>& out) {
            self.Shared([&](Search& search) {
              search.Sample({ticket.first, ticket.second}, Whole(out));
            });
          },
          nb::arg(), nb::arg().noconvert())
      .def(
          "sample_rows",
          [](LockedSearch& self, const std::vector<Address>& tickets, const Array<>& out) {
            self.Shared([&](Search& search) { SampleRows(search, tickets, out); });
          },
          nb::arg(), nb::arg().noconvert())
      .def("tell",
           [](LockedSearch& self, Address ticket, double fitness) {
             return self.Shared([&](Search& search) {
               return search.Tell({ticket.first, ticket.second}, fitness);
             });
           })
      .def("update",
           [](LockedSearch& self) {
             return self.Exclusive([](Search& search) { return search.Update(); });
           })
      .def("report",
           [](LockedSearch& self) {
             return self.Exclusive([](Search& search) { return search.report(); });
           })
      .def("ready",
           [](LockedSearch& self) {
             return self.Shared([](Search& search) { return search.Ready(); });
           })
      .def("copy_mean",
           [](LockedSearch& self, const Array<>& out) {
             self.Shared([&](Search& search) { search.CopyMean(Whole(out)); });
           })
      .def("copy_best",
           [](LockedSearch& self, const Array<>& out) {
             self.Shared([&](Search& search) { search.CopyBest(Whole(out)); });
           })
      .def_prop_ro("shapes",
                   [](const LockedSearch& self) { return ShapesOf(self.fixed().layout()); })
      .def_prop_ro("variables",
                   [](const LockedSearch& self) { return VariablesOf(self.fixed().config()); })
      .def_prop_ro("in_double",
                   [](const LockedSearch& self) { return self.fixed().started_in_double(); });
}

struct LockedOptimizer {
  template <class Call>
  void Exclusive(Call call) {
    const nb::gil_scoped_release release;
    const std::lock_guard lock(mutex);
    call();
  }

  Optimizer optimizer;
  std::mutex mutex{};
};

void BindOptimizer(nb::module_& module) {
  using Update = std::tuple<std::string, Array<float>, Array<const float>>;
  nb::class_<LockedOptimizer>(module, "Optimizer")
      .def("__init__", [](LockedOptimizer* self,
                          const Config& config) { new (self) LockedOptimizer{Optimizer(config)}; })
      .def_static(
          "load",
          [](const std::filesystem::path& path) {
            return new LockedOptimizer{Optimizer::Load(path)};
          },
          WithoutGil())
      .def("save",
           [](LockedOptimizer& self, const std::filesystem::path& path) {
             self.Exclusive([&] { self.optimizer.Save(path); });
           })
      .def("set",
           [](LockedOptimizer& self, std::string_view path, std::string_view value) {
             self.Exclusive([&] { self.optimizer.Set(path, value); });
           })
      .def(
          "step",
          [](LockedOptimizer& self, const std::vector<Update>& tensors) {
            std::vector<TensorUpdate> updates;
            updates.reserve(tensors.size());
            for (const auto& [name, weights, gradient] : tensors)
              updates.push_back({name, SpanOf(weights), SpanOf(gradient)});
            self.Exclusive([&] { self.optimizer.Step(updates); });
          },
          nb::arg().noconvert());
}

}  // namespace

void BindEngine(nb::module_& module) {
  BindSearch(module);
  BindOptimizer(module);
}

}  // namespace saltus::internal
