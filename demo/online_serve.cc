// The online half of a service. It plays one CartPole episode for each "request", with a candidate
// from a checkpoint, and prints a log line for each. online_update.cc is the offline half.
// Usage: demo_online_serve CHECKPOINT REQUESTS >> LOG

#include <saltus/saltus.h>

#include <cmath>
#include <iostream>
#include <random>
#include <string>

// Returns how many steps a linear policy keeps the pole up, of at most 500.
int PlayCartPole(std::span<const float> w, std::mt19937_64& random) {
  std::uniform_real_distribution<double> start(-0.05, 0.05);
  double x = start(random);
  double speed = start(random);
  double angle = start(random);
  double spin = start(random);
  int steps = 0;
  for (; steps < 500 && std::abs(x) <= 2.4 && std::abs(angle) <= 0.2094; ++steps) {
    const double force = w[0] * x + w[1] * speed + w[2] * angle + w[3] * spin > 0 ? 10 : -10;
    const double drive = (force + 0.05 * spin * spin * std::sin(angle)) / 1.1;
    const double spin_rate = (9.8 * std::sin(angle) - std::cos(angle) * drive) /
                             (2.0 / 3 - 0.05 * std::pow(std::cos(angle), 2) / 1.1);
    x += 0.02 * speed;
    speed += 0.02 * (drive - 0.05 * spin_rate * std::cos(angle) / 1.1);
    angle += 0.02 * spin;
    spin += 0.02 * spin_rate;
  }
  return steps;
}

int main(int count, char** arguments) {
  if (count != 3) return std::cerr << "usage: demo_online_serve CHECKPOINT REQUESTS\n", 2;
  const saltus::Sampler sampler = saltus::Sampler::Load(arguments[1]);
  std::vector<float> weights(sampler.layout().size());
  std::mt19937_64 random(sampler.fingerprint());
  for (int request = 0; request < std::stoi(arguments[2]); ++request) {
    const saltus::Ticket ticket{sampler.generation(), request % sampler.population()};
    sampler.Sample(ticket, weights);
    std::cout << sampler.fingerprint() << ' ' << ticket.generation << ' ' << ticket.member << ' '
              << PlayCartPole(weights, random) << '\n';
  }
}
