// The loop of one's own: Engine and Optimizer. Locks stand in for the GIL, which they release.

#include <algorithm>
#include <functional>
#include <mutex>
#include <shared_mutex>

#include "python/src/binding.h"
#include "saltus/engine.h"
#include "saltus/optimizer.h"

namespace saltus::internal {
namespace {

using Address = std::pair<std::int64_t, std::int64_t>;

Ticket TicketAt(Address address) { return {address.first, address.second}; }

struct LockedEngine {
  // For the calls that may run at once.
  template <class Call>
  auto Shared(Call call) {
    const nb::gil_scoped_release release;
    const std::shared_lock lock(mutex);
    return std::invoke(call, engine);
  }

  template <class Call>
  auto Exclusive(Call call) {
    const nb::gil_scoped_release release;
    const std::unique_lock lock(mutex);
    return std::invoke(call, engine);
  }

  // Calls write(engine, values) with the array's own type.
  template <class Write>
  void Fill(const Array<>& out, Write write) {
    const Values values = Whole(out);
    Shared([&](Engine& own) { std::visit([&](auto span) { write(own, span); }, values); });
  }

  Engine engine;
  std::shared_mutex mutex{};
};

void BindSampling(nb::class_<LockedEngine>& type) {
  type.def("ask",
           [](LockedEngine& self) {
             std::vector<Address> addresses;
             for (const Ticket ticket : self.Shared(&Engine::Ask))
               addresses.emplace_back(ticket.generation, ticket.member);
             return addresses;
           })
      .def(
          "sample",
          [](LockedEngine& self, Address address, const Array<>& out) {
            self.Fill(out, [&](Engine& engine, auto to) { engine.Sample(TicketAt(address), to); });
          },
          nb::arg(), nb::arg().noconvert())
      .def(
          "sample_batch",
          [](LockedEngine& self, const std::vector<Address>& addresses, const Array<>& out) {
            std::vector<Ticket> tickets(addresses.size());
            std::ranges::transform(addresses, tickets.begin(), TicketAt);
            self.Fill(out, [&](Engine& engine, auto to) { engine.SampleBatch(tickets, to); });
          },
          nb::arg(), nb::arg().noconvert())
      .def("mean",
           [](LockedEngine& self, const Array<>& out) {
             self.Fill(out, [](Engine& engine, auto to) { engine.Mean(to); });
           })
      .def("best", [](LockedEngine& self, const Array<>& out) {
        self.Fill(out, [](Engine& engine, auto to) { engine.Best(to); });
      });
}

void BindTelling(nb::class_<LockedEngine>& type) {
  using Line = std::tuple<std::uint64_t, Address, double>;
  type.def("tell",
           [](LockedEngine& self, Address address, double fitness) {
             return self.Shared(
                 [&](Engine& engine) { return engine.Tell(TicketAt(address), fitness); });
           })
      .def("tell",
           [](LockedEngine& self, Address address, const std::vector<double>& outputs) {
             return self.Shared(
                 [&](Engine& engine) { return engine.Tell(TicketAt(address), outputs); });
           })
      .def("tell_point",
           [](LockedEngine& self, const Array<nb::ro>& point, const std::vector<double>& outputs) {
             self.Exclusive([&](Engine& engine) {
               std::visit([&](auto values) { engine.TellPoint(values, outputs); }, Readable(point));
             });
           })
      .def("best_outputs", [](LockedEngine& self) { return self.Shared(&Engine::best_outputs); })
      .def("front", [](LockedEngine& self) { return self.Shared(&Engine::Front); })
      .def("archive", [](LockedEngine& self) { return self.Shared(&Engine::Archive); })
      .def("tell_log",
           [](LockedEngine& self, const std::vector<Line>& lines) {
             std::vector<LogEntry> log;
             log.reserve(lines.size());
             for (const auto& [fingerprint, address, fitness] : lines)
               log.push_back({fingerprint, TicketAt(address), fitness});
             return self.Shared([&](Engine& engine) { return engine.TellLog(log); });
           })
      .def("fingerprint", [](LockedEngine& self) { return self.Shared(&Engine::fingerprint); })
      .def("ready", [](LockedEngine& self) { return self.Shared(&Engine::ready); })
      .def("update", [](LockedEngine& self) { return self.Exclusive(&Engine::Update); })
      .def("report", [](LockedEngine& self) { return self.Exclusive(&Engine::report); });
}

void BindLockedEngine(nb::module_& module) {
  nb::class_<LockedEngine> type(module, "Engine");
  type.def(
          "__init__",
          [](LockedEngine* self, const Config& config, const Shapes& shapes,
             const Array<nb::ro>& start, const Bounds& bounds) {
            const auto make = [&](auto values) {
              return Engine(config, LayoutOf(shapes), values, bounds);
            };
            new (self) LockedEngine{std::visit(make, Readable(start))};
          },
          WithoutGil())
      .def_static(
          "load",
          [](const std::filesystem::path& path, const std::optional<Config>& config) {
            return new LockedEngine{config ? Engine::Load(path, *config) : Engine::Load(path)};
          },
          nb::arg(), nb::arg().none(), WithoutGil())
      .def("save",
           [](LockedEngine& self, const std::filesystem::path& path) {
             self.Shared([&](Engine& engine) { engine.Save(path); });
           })
      // These never change, so they need no lock.
      .def("shapes", [](const LockedEngine& self) { return ShapesOf(self.engine.layout()); })
      .def("notices", [](const LockedEngine& self) { return self.engine.notices(); })
      .def("config", [](const LockedEngine& self) { return self.engine.config(); })
      .def("started_in_double",
           [](const LockedEngine& self) { return self.engine.started_in_double(); });
  BindSampling(type);
  BindTelling(type);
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
  BindLockedEngine(module);
  BindOptimizer(module);
}

}  // namespace saltus::internal
