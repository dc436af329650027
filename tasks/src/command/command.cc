#include "tasks/src/command/command.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>
#include <sstream>

#include "base/src/cells.h"
#include "base/src/errors.h"
#include "base/src/path_parts.h"
#include "base/src/records.h"
#include "proto/src/output_values.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 3> kBuiltIn = {"seed", "slot", "config_dir"};
constexpr std::uint64_t kTemplateBytes = 64 << 20;

Pattern::Names NamesOf(const Settings& settings) {
  if (settings.message.variable().empty())
    settings.Reject(
        "task.command", "",
        R"(needs at least one variable, as in variable { name: "x" lower: 0 upper: 1 })");
  Pattern::Names names;
  for (const pb::VariableConfig& variable : settings.message.variable()) {
    const std::string& name = variable.name();
    const std::string path = fmt::format("variable[{}].name", names.size());
    if (std::count(kBuiltIn.begin(), kBuiltIn.end(), name) > 0)
      settings.Reject(path, Quoted(name), "is built in for commands; choose another");
    if (name.find_first_of("{}") != std::string::npos)
      settings.Reject(path, Quoted(name), "may not hold a brace");
    names.emplace(name, names.size());
  }
  for (const std::string_view name : kBuiltIn) names.emplace(name, names.size());
  return names;
}

// Links are followed, so that nothing writes through one, and the copy is its owner's to change.
void CopyTree(const fs::path& from, const fs::path& to) {
  if (fs::is_directory(from)) {
    for (const fs::path& side : {from, to}) {
      if (!fs::is_symlink(from) ||
          PathBelow(fs::canonical(from), fs::canonical(side.parent_path())).empty())
        continue;
      Refuse("cannot copy {}: it is a link to a folder above it or above its copy", from.string());
    }
    fs::create_directory(to);
    for (const fs::directory_entry& entry : fs::directory_iterator(from))
      CopyTree(entry, to / entry.path().filename());
  } else if (fs::is_regular_file(from)) {
    fs::copy_file(from, to);
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
  }
}

std::string QuotedForShell(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

bool IsProgram(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_regular_file(path, unreachable) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Command::Command(const Settings& settings)
    : settings_(settings), config_(settings.message.task().command()), names_(NamesOf(settings)) {
  if (DeclaresOutputs(settings.message)) outputs_ = OutputNames(settings.message);
  if (config_.argv().empty())
    settings.Reject("task.command", "", "needs argv, the program and its arguments");
  for (const std::string& word : config_.argv()) {
    Pattern::Fault fault;
    const std::string path = fmt::format("task.command.argv[{}]", argv_.size());
    argv_.emplace_back(word, names_, fault);
    if (word.find('\0') != std::string::npos) fault.rule = "may not hold a zero byte";
    if (!fault.rule.empty()) settings.Reject(path, Quoted(word), fault.rule);
  }
  CheckFiles();
  ReadTemplates();
  used_.resize(names_.size());
  for (const Pattern& word : argv_) word.MarkUsed(used_);
  for (const Template& file : templates_) file.pattern.MarkUsed(used_);

  std::vector<double> start;
  for (const pb::VariableConfig& variable : settings.message.variable())
    start.push_back(StartOf(variable));
  const std::string program = argv_.front().Fill(ValuesOf({start, 0, 0, {}, nullptr}));
  if (!FindProgram(program, "/").empty()) return;
  const fs::path beside = fs::path(config_.config_dir()) / program;
  settings.Reject(
      "task.command.argv[0]", Quoted(program),
      fs::is_regular_file(beside)
          ? fmt::format("{} is not executable; run chmod +x on it", beside.string())
      : program.find(' ') != std::string::npos
          ? "there is no such program; with no shell, each argument is a string of its own"
          : fmt::format("there is no such program in {} or on the PATH", config_.config_dir()));
}

void Command::CheckFiles() const {
  std::set<fs::path> names;
  const auto check = [&](std::string_view field, const auto& paths, bool folders) {
    for (int i = 0; i < paths.size(); ++i) {
      const auto reject = [&](std::string_view rule) {
        settings_.Reject(fmt::format("task.command.{}[{}]", field, i), Quoted(paths[i]), rule);
      };
      std::error_code unreachable;
      const fs::file_status status = fs::status(paths[i], unreachable);
      if (!fs::is_regular_file(status) && !(folders && fs::is_directory(status)))
        reject(folders ? "there is no such file or folder" : "there is no such file");
      if (!names.insert(LastName(paths[i])).second)
        reject("has the same last name as another file for the scratch folder");
    }
  };
  check("copy", config_.copy(), true);
  check("template", config_.template_(), false);
  if (!config_.has_result_file()) return;
  const fs::path result = fs::path(config_.result_file()).lexically_normal();
  if (result.empty() || result.is_absolute() || *result.begin() == "..") {
    settings_.Reject("task.command.result_file", Quoted(config_.result_file()),
                     "must be inside the scratch folder, since evaluations run side by side");
  }
}

void Command::ReadTemplates() {
  std::uint64_t bytes = 0;
  for (const std::string& path : config_.template_()) {
    File file(path, O_RDONLY);
    bytes += file.Size();
    if (bytes > kTemplateBytes)
      Refuse("{}: templates may have at most 64 MiB together; list large files under copy", path);
    std::string text(file.Size(), '\0');
    file.Read(std::as_writable_bytes(std::span(text)));
    if (text.find('\0') != std::string::npos)
      Refuse("{}: a template must be text; save it as UTF-8, not as UTF-16, or list it under copy",
             path);
    Pattern::Fault fault;
    templates_.push_back(
        {LastName(path), fs::status(path).permissions(), Pattern(text, names_, fault)});
    if (!fault.rule.empty()) Refuse("{}:{}: {}", path, fault.line, fault.rule);
    checksum_ = Crc32(checksum_, std::as_bytes(std::span(text.append(templates_.back().name))));
  }
}

std::vector<std::string> Command::Doubts() const {
  std::vector<std::string> doubts;
  for (const pb::VariableConfig& variable : settings_.message.variable()) {
    if (!used_[names_.at(variable.name())])
      doubts.push_back(
          fmt::format("the variable {} is in neither argv nor a template, so it has no effect",
                      Quoted(variable.name())));
  }
  for (int i = 1; i < config_.argv_size(); ++i) {
    const fs::path word = config_.argv(i);
    const auto brings = [&](const std::string& path) {
      return !PathBelow(LastName(path), word).empty();
    };
    std::error_code unreachable;
    if (word.is_absolute() || !fs::is_regular_file(config_.config_dir() / word, unreachable) ||
        word == config_.result_file() || std::ranges::any_of(config_.copy(), brings) ||
        std::ranges::any_of(config_.template_(), brings))
      continue;
    doubts.push_back(fmt::format(
        "the program runs in a scratch folder, without {}; if it reads that file, list it "
        "under copy or write {{config_dir}}/ before it",
        Quoted(word.string())));
  }
  return doubts;
}

std::vector<std::string> Command::ValuesOf(const Call& call) const {
  std::vector<std::string> values;
  values.reserve(names_.size());
  for (const pb::VariableConfig& variable : settings_.message.variable())
    values.push_back(ValueText(variable, call.point[values.size()]));
  values.push_back(std::to_string(ShortSeed(call.seed)));
  values.push_back(std::to_string(call.slot));
  values.push_back(config_.config_dir());
  return values;
}

fs::path Command::FindProgram(const std::string& word, const fs::path& folder) const {
  fs::path beside = fs::path(config_.config_dir()) / word;
  // What the scratch folder has a copy of runs there, by its name in either place.
  for (const auto* list : {&config_.template_(), &config_.copy()}) {
    for (const fs::path original : *list) {
      for (const fs::path& inside :
           {PathBelow(original, beside), PathBelow(LastName(original), word)}) {
        if (inside.empty() || !IsProgram(inside == "." ? original : original / inside)) continue;
        return inside == "." ? folder / LastName(original) : folder / LastName(original) / inside;
      }
    }
  }
  if (IsProgram(beside)) return beside;
  const char* const path = std::getenv("PATH");
  std::istringstream places(word.find('/') != std::string::npos ? ""
                            : path != nullptr                   ? path
                                                                : "/usr/bin:/bin");
  for (std::string place; std::getline(places, place, ':');) {
    if (IsProgram(fs::path(place) / word)) return fs::absolute(fs::path(place) / word);
  }
  return {};
}

void Command::Furnish(const fs::path& folder, std::span<const std::string> values) const {
  for (const std::string& path : config_.copy()) CopyTree(path, folder / LastName(path));
  // One that came with a copy is from some earlier run.
  if (config_.has_result_file() && fs::is_regular_file(folder / config_.result_file()))
    fs::remove(folder / config_.result_file());
  for (const Template& file : templates_) {
    File(folder / file.name, O_WRONLY | O_CREAT).Write(file.pattern.Fill(values));
    fs::permissions(folder / file.name, file.permissions | fs::perms::owner_write);
  }
}

Trial Command::ReadResult(const fs::path& folder, const Output& output, NamedLines& named) const {
  const std::string source = config_.has_result_file() ? config_.result_file() : "the output";
  Output result;
  if (config_.has_result_file()) {
    std::error_code unreachable;
    if (!fs::is_regular_file(folder / source, unreachable))
      return {.cause = "it wrote no file named " + source};
    File file(folder / source, O_RDONLY);
    std::string chunk(64 << 10, '\0');
    while (const std::size_t size = file.Read(std::as_writable_bytes(std::span(chunk)))) {
      result.Add(std::string_view(chunk).substr(0, size));
      if (!outputs_.empty()) named.Add(std::string_view(chunk).substr(0, size));
    }
  }
  if (!outputs_.empty()) return named.Finish();
  const std::string_view line = (config_.has_result_file() ? result : output).last_line();
  if (line.empty()) return {.cause = fmt::format("no number: {} is empty", source)};
  const std::optional<double> fitness = ParsePrintedNumber(line);
  if (fitness && std::isfinite(*fitness)) return {*fitness};
  return {.cause = fmt::format("the last line of {} is not {} number: {}", source,
                               fitness ? "a finite" : "just one", Quoted(line))};
}

std::vector<std::string> Command::ArgvOf(std::span<const std::string> values) const {
  std::vector<std::string> argv;
  argv.reserve(argv_.size());
  for (const Pattern& word : argv_) argv.push_back(word.Fill(values));
  return argv;
}

std::string Command::ReplayScript(const Call& call) const {
  std::vector<std::string> argv = ArgvOf(ValuesOf(call));
  if (const fs::path program = FindProgram(argv.front(), "."); !program.empty())
    argv.front() = program;
  std::ranges::transform(argv, argv.begin(), QuotedForShell);
  return fmt::format("#!/bin/sh\n# The seed was {}.\ncd \"$(dirname \"$0\")\" && exec {}\n",
                     ShortSeed(call.seed), fmt::join(argv, " "));
}

Command::Answer Command::Run(const Call& call) const {
  const std::vector<std::string> values = ValuesOf(call);
  Furnish(call.folder, values);
  ProcessOrders orders{
      {}, ArgvOf(values), call.folder, config_.timeout_seconds(), call.interrupt, call.under_mpi};
  orders.program = FindProgram(orders.argv.front(), call.folder);
  if (orders.program.empty())
    return {{.cause = "there is no program " + Quoted(orders.argv.front())}, {}};
  // An interpreter finds its own files by this, and it starts in another folder.
  orders.argv.front() = orders.program;

  NamedLines named(outputs_);
  if (!outputs_.empty() && !config_.has_result_file())
    orders.listener = [&](std::string_view chunk) { named.Add(chunk); };
  const ProcessResult process = RunProcess(orders);
  if (process.failure.empty()) return {ReadResult(call.folder, process.output, named), process};
  const std::string_view said = process.errors.last_line();
  return {{.cause = process.failure + (said.empty() ? "" : ", after " + Quoted(said))}, process};
}

}  // namespace saltus::internal
