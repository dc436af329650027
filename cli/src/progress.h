#ifndef SALTUS_CLI_SRC_PROGRESS_H_
#define SALTUS_CLI_SRC_PROGRESS_H_

#include <atomic>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "saltus/run.h"

namespace saltus::internal {

// The columns of the terminal on a file descriptor, or 0 if it is not one that can redraw a line.
int TerminalWidth(int descriptor);

// An observer. On a terminal it redraws a bar; elsewhere it prints a plain line now and then.
class ProgressDisplay {
 public:
  ProgressDisplay(std::FILE* out, int terminal_width) : out_(out), width_(terminal_width) {}
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { Finish(); }

  Verdict operator()(const Report& report);
  // For the final test. One that is over at once shows nothing.
  void ShowTest(std::int64_t played, std::int64_t episodes);
  // Says a notice on a line of its own. Threads may call it at once.
  void Interject(const std::string& message);

  // Ends the bar's line, so that what follows starts on its own.
  void Finish();

 private:
  void Remember(const Report& report);
  std::vector<std::string> Figures(const Report& report) const;
  std::string Curve() const;
  void DrawBar(const Report& report);

  std::FILE* out_;
  int width_;
  std::atomic<bool> line_open_ = false;
  double next_seconds_ = 0;
  std::chrono::steady_clock::time_point test_due_;
  bool test_shown_ = false;

  double last_test_ = kNoValue;
  // The mean fitness, or a hypervolume or a score, at every stride_-th generation, thinned as the
  // run grows.
  std::vector<double> history_;
  std::int64_t stride_ = 1;
};

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_PROGRESS_H_
