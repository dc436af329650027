// Calls every method of Engine, and prints each answer as a name and the bytes of its values.
// tests/python/test_engine_parity.py makes the same calls in Python.
// Usage: engine_probe float32|float64 CONFIG

#include "saltus/engine.h"

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace {

template <class Values>
void Print(const char* name, const Values& values) {
  std::printf("%s ", name);
  for (const std::byte byte : std::as_bytes(std::span(values)))
    std::printf("%02x", std::to_integer<int>(byte));
  std::printf("\n");
}

void PrintNumber(const char* name, double value) { Print(name, std::vector{value}); }

void PrintReport(const char* name, const saltus::Report& report) {
  Print(name, std::vector{report.generation, report.evaluations, report.failures, report.too_late});
  Print(name, std::vector{report.best_ever, report.fitness_mean, report.fitness_best, report.sigma,
                          report.progress});
}

template <class Real>
void PlayGeneration(saltus::Engine& engine) {
  const std::vector<saltus::Ticket> tickets = engine.Ask();
  Print("ask", tickets);
  const std::size_t size = engine.layout().size();
  std::vector<Real> point(size);
  engine.Sample(tickets[1], point);
  Print("sample", point);
  std::vector<Real> batch(tickets.size() * size);
  engine.SampleBatch(tickets, batch);
  Print("sample_batch", batch);
  Print("fingerprint", std::vector{engine.fingerprint()});

  PrintNumber("tell", engine.Tell(tickets[0], NAN));
  PrintNumber("ready", engine.ready());
  std::vector<saltus::LogEntry> log;
  for (std::size_t i = 1; i < tickets.size(); ++i) {
    for (const std::size_t place : {0, 5})
      log.push_back({engine.fingerprint(), tickets[i], batch[i * size + place]});
  }
  PrintNumber("tell_log", static_cast<double>(engine.TellLog(log)));
  PrintNumber("ready", engine.ready());
  engine.TellPoint(std::vector<Real>(size, 0.25), -5);
  engine.Best(point);
  Print("tell_point", point);
  PrintReport("update", engine.Update());
  PrintNumber("tell", engine.Tell(tickets[0], 1));
}

template <class Real>
void PrintState(const saltus::Engine& engine) {
  PrintReport("report", engine.report());
  PrintNumber("stopped", engine.stopped());
  Print("stop_reason", ToString(engine.stop_reason()));
  PrintNumber("best_fitness", engine.best_fitness());
  PrintNumber("best_outputs", engine.best_outputs()["fitness"]);
  PrintNumber("feasible", engine.feasible());
  PrintNumber("started_in_double", engine.started_in_double());
  std::string notices;
  for (const std::string& notice : engine.notices()) notices += notice;
  Print("notices", notices);
  Print("config", engine.config().ToText());
  for (const saltus::Layout::Tensor& tensor : engine.layout().tensors()) {
    Print("layout", tensor.name);
    Print("layout", tensor.shape);
  }
  std::vector<Real> point(engine.layout().size());
  engine.Mean(point);
  Print("mean", point);
  engine.Best(point);
  Print("best", point);
}

template <class Real>
void PrintMembers() {
  for (const std::string outputs : {"objective { name: 'a' } objective { name: 'b' }",
                                    "descriptor { name: 'b' lower: 0 upper: 2 }"}) {
    saltus::Engine engine(saltus::ParseConfig(outputs), std::vector<Real>(2, 1));
    std::vector<Real> point(2);
    for (const saltus::Ticket ticket : engine.Ask()) {
      engine.Sample(ticket, point);
      engine.Tell(ticket, std::vector<double>{point[0], point[1]});
    }
    engine.Update();
    const bool front = outputs.starts_with("objective");
    Print(front ? "front" : "archive", (front ? engine.Front() : engine.Archive()).points);
  }
}

template <class Real>
void CallEverything(const saltus::Config& config, const saltus::Bounds& bounds) {
  const std::vector<Real> start = {0.5, 1, -1, 0, 0.25, 2};
  saltus::Engine engine(config, {{"w", {2, 2}}, {"b", {2}}}, start, bounds);
  engine.Tell({0, 3}, 1.5);
  engine.Save("cpp-first.ckpt");
  PlayGeneration<Real>(engine);
  PrintState<Real>(engine);
  engine.Save("cpp.ckpt");

  PrintState<Real>(saltus::Engine::Load("python.ckpt"));
  engine = saltus::Engine::Load("python.ckpt", saltus::ParseConfig("stop { generations: 2 }"));
  PlayGeneration<Real>(engine);
  PrintState<Real>(engine);
  PrintState<Real>(saltus::Engine(config, start, bounds));
  PrintMembers<Real>();
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string text = argv[2];
  saltus::Bounds bounds;
  if (text.find("low_rank") == std::string::npos) bounds = {{-1}, {1, 1, 1, 1, INFINITY, 2}};
  (std::string(argv[1]) == "float32" ? CallEverything<float>
                                     : CallEverything<double>)(saltus::ParseConfig(text), bounds);
}
