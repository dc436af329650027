#include "cli/src/progress.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "cli/src/exit_status.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kCurveCells = 12;
constexpr std::size_t kBarCells = 12;
constexpr int kWidthForPictures = 72;

std::string Bar(double share) {
  std::string bar;
  for (std::size_t cell = 1; cell <= kBarCells; ++cell)
    bar += share * kBarCells >= static_cast<double>(cell) ? "█" : "░";
  return bar + ' ';
}

std::string Abbreviate(double value) {
  constexpr std::array kUnits = {"", "k", "M", "G"};
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < kUnits.size(); value /= 1000) ++unit;
  return fmt::format("{:.3g}{}", value, kUnits[unit]);
}

std::string Duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f}s", seconds);
  if (seconds < 6000) return fmt::format("{:.0f}min", seconds / 60);
  return seconds < 172800 ? fmt::format("{:.1f}h", seconds / 3600)
                          : fmt::format("{:.3g}d", seconds / 86400);
}

}  // namespace

int TerminalWidth(int descriptor) {
  const char* terminal = std::getenv("TERM");
  if (isatty(descriptor) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb"))
    return 0;
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

Verdict ProgressDisplay::operator()(const Report& report) {
  Remember(report);
  if (report.seconds < next_seconds_ && report.stop_reason == StopReason::kNone)
    return Verdict::kContinue;
  if (width_ > 0) {
    next_seconds_ = report.seconds + 0.1;
    DrawBar(report);
  } else {
    // A log of a long run stays short: lines grow rarer, down to one in five minutes.
    next_seconds_ = report.seconds + std::clamp(report.seconds / 4, 2.0, 300.0);
    fmt::print(out_, "{}\n", fmt::join(Figures(report), "  "));
  }
  std::fflush(out_);
  return Verdict::kContinue;
}

void ProgressDisplay::Finish() {
  if (line_open_.exchange(false)) std::fputc('\n', out_);
}

void ProgressDisplay::Interject(const std::string& message) {
  Finish();
  Say(message);
}

void ProgressDisplay::ShowTest(std::int64_t played, std::int64_t episodes) {
  using std::chrono::milliseconds;
  const auto now = std::chrono::steady_clock::now();
  if (played == 0) test_due_ = now + milliseconds(300);
  if (now < test_due_ && !(test_shown_ && played == episodes)) return;
  if (!std::exchange(test_shown_, true)) Finish();
  test_due_ = now + milliseconds(width_ > 0 ? 100 : 5000);
  const std::string text = fmt::format("final test {}/{} episodes", played, episodes);
  if (width_ > 0) {
    const double share = static_cast<double>(played) / static_cast<double>(episodes);
    fmt::print(out_, "\r{}{}\x1b[K", width_ >= kWidthForPictures ? Bar(share) : "", text);
    line_open_ = true;
  } else {
    fmt::print(out_, "{}\n", text);
  }
  std::fflush(out_);
}

void ProgressDisplay::Remember(const Report& report) {
  if (!std::isnan(report.test_mean)) last_test_ = report.test_mean;
  const double of_members = std::fmax(report.hypervolume, report.score);
  const double drawn = std::isnan(of_members) ? report.fitness_mean : of_members;
  if (report.generation % stride_ != 0 || std::isnan(drawn)) return;
  history_.push_back(drawn);
  if (history_.size() < 8 * kCurveCells) return;
  for (std::size_t i = 0; i < history_.size() / 2; ++i) history_[i] = history_[2 * i];
  history_.resize(history_.size() / 2);
  stride_ *= 2;
}

// The most useful first, since a narrow terminal drops the last.
std::vector<std::string> ProgressDisplay::Figures(const Report& report) const {
  std::vector<std::string> figures = {fmt::format("gen {}", report.generation)};
  const bool tested = !std::isnan(last_test_);
  if (!std::isnan(report.coverage)) {
    figures.push_back(fmt::format("coverage {:.1f}%", 100 * report.coverage));
    figures.push_back(fmt::format("score {:.6g}", report.score));
  } else if (!std::isnan(report.hypervolume)) {
    figures.push_back(fmt::format("front {}", report.member_count));
    figures.push_back(fmt::format("hypervolume {:.6g}", report.hypervolume));
  } else {
    figures.push_back(tested ? fmt::format("test {:.4g}", last_test_)
                             : fmt::format("best {:.4g}{}", report.best_ever,
                                           report.violation > 0 ? " (infeasible)" : ""));
  }
  if (report.seconds > 0) {
    const auto work = static_cast<double>(report.steps > 0 ? report.steps : report.evaluations);
    figures.push_back(Abbreviate(work / report.seconds) +
                      (report.steps > 0 ? " steps/s" : " evals/s"));
  }
  if (report.progress > 0 && report.stop_reason == StopReason::kNone) {
    figures.push_back(Duration(report.seconds * (1 / report.progress - 1)) + " left");
  }
  if (report.failures > 0) figures.push_back(fmt::format("{} failed", report.failures));
  figures.push_back(fmt::format("mean {:.4g}", report.fitness_mean));
  return figures;
}

std::string ProgressDisplay::Curve() const {
  constexpr std::array kLevels = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const auto [lowest, highest] = std::minmax_element(history_.begin(), history_.end());
  std::string curve;
  for (std::size_t cell = 0; cell < kCurveCells; ++cell) {
    if (cell >= history_.size()) {
      curve += ' ';
      continue;
    }
    const double value =
        history_[cell * (std::max(history_.size(), kCurveCells) - 1) / (kCurveCells - 1)];
    const double range = *highest / 2 - *lowest / 2;
    const double height = range > 0 ? (value / 2 - *lowest / 2) / range : 0;
    curve += kLevels[std::lround(height * (kLevels.size() - 1))];
  }
  return curve;
}

void ProgressDisplay::DrawBar(const Report& report) {
  std::string line;
  std::size_t columns = 0;
  if (width_ >= kWidthForPictures) {
    if (!std::isnan(report.progress)) {
      line += Bar(report.progress);
      columns += kBarCells + 1;
    }
    line += Curve();
    columns += kCurveCells;
  }
  for (const std::string& figure : Figures(report)) {
    const std::string cell = columns == 0 ? figure : "  " + figure;
    columns += cell.size();
    if (columns < static_cast<std::size_t>(width_)) line += cell;
  }
  fmt::print(out_, "\r{}\x1b[K", line);
  line_open_ = true;
}

}  // namespace saltus::internal
