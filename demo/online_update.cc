// The offline half of a service. It makes the first checkpoint, or turns a checkpoint and a log
// into the next one. online_serve.cc is the online half.
// Usage: demo_online_update CHECKPOINT [LOG]

#include <saltus/saltus.h>

#include <fstream>
#include <iostream>

int main(int count, char** arguments) {
  if (count < 2) return std::cerr << "usage: demo_online_update CHECKPOINT [LOG]\n", 2;
  if (count == 2) {
    const saltus::Config config = saltus::ParseConfig(R"(
      population: 32
      quorum: 0.5
      open_es { sigma: 0.2 max_staleness: 2 }
      optimizer { learning_rate: 0.1 }
    )");
    saltus::Engine(config, {{"policy.weight", {4}}}, std::vector<float>(4)).Save(arguments[1]);
    return 0;
  }

  std::vector<saltus::LogEntry> log;
  std::ifstream lines(arguments[2]);
  for (saltus::LogEntry entry; lines >> entry.fingerprint >> entry.ticket.generation >>
                               entry.ticket.member >> entry.fitness;) {
    log.push_back(entry);
  }
  if (!lines.eof()) return std::cerr << "cannot read line " << log.size() + 1 << " of the log\n", 2;

  saltus::Engine engine = saltus::Engine::Load(arguments[1]);
  engine.TellLog(log);
  if (!engine.ready()) return std::cerr << "too few results so far\n", 1;
  const saltus::Report report = engine.Update();
  engine.Save(arguments[1]);  // Servers see either the old file or the whole new one.
  std::cout << "generation " << report.generation << ": mean return " << report.fitness_mean
            << '\n';
}
