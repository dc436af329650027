#include <random>
#include <sstream>

#include "tasks/src/command/output.h"
#include "tasks/src/command/pattern.h"
#include "tests/support/support.h"

namespace saltus::test::command_test {
namespace {

using internal::Pattern;

TEST(Pattern, FillsInOnceAndKeepsDoubledBraces) {
  const Pattern::Names names = {{"a", 0}, {"b c", 1}};
  Pattern::Fault fault;
  const Pattern pattern(R"({{"k": {{{a}}}, "l": {b c}}} }{a})", names, fault);
  EXPECT_EQ(fault.rule, "");
  EXPECT_EQ(pattern.Fill(std::vector<std::string>{"{b c}", "2"}),
            R"({"k": {{b c}}, "l": 2} }{b c})");
}

TEST(Output, FindsTheLastLineHoweverItArrives) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text(random() % 14, ' ');
    for (char& c : text) c = "12 \n\n\r"[random() % 6];
    internal::Output output;
    for (std::size_t done = 0, size = 0; done < text.size(); done += size)
      output.Add(std::string_view(text).substr(done, size = random() % 5));
    EXPECT_EQ(output.tail(), text);

    const auto words = [](const std::string& line) {
      std::istringstream stream(line);
      return std::vector<std::string>(std::istream_iterator<std::string>(stream), {});
    };
    std::replace(text.begin(), text.end(), '\r', '\n');
    std::vector<std::string> expected;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
      expected = words(line).empty() ? expected : words(line);
    ASSERT_EQ(words(std::string(output.last_line())), expected) << text;
  }
}

TEST(Output, ANumberIsReadAsEachLanguagePrintsIt) {
  for (const char* text :
       {"150", "+150.", "1.5d+02", "1.5D2", "1.5Q+02", "0.15E+03", "1.5000e+002", "0.15+003",
        "0x1.2cp+7", "[1] 150", "np.float64(150.0)", "\x1b[1;33m150\x1b[0m"})
    EXPECT_EQ(internal::ParsePrintedNumber(text), 150) << text;
  EXPECT_EQ(internal::ParsePrintedNumber("1e-400"), 0);
  EXPECT_EQ(internal::ParsePrintedNumber("-0.25-100"), -0.25e-100);
  EXPECT_EQ(internal::ParsePrintedNumber("-Inf"), -INFINITY);
  for (const char* text : {"", "1 2", "[1] 1 2", "1,5", "2026-100", "1.5-2", "3d", "done"})
    EXPECT_EQ(internal::ParsePrintedNumber(text), std::nullopt) << text;
}

TEST(Output, ALongLineIsNeverTakenForItsStart) {
  internal::Output output;
  for (int i = 0; i < 1000; ++i) output.Add(std::string(1000, '1'));
  EXPECT_THAT(std::string(output.last_line()), testing::EndsWith("1..."));
  EXPECT_EQ(output.tail().size(), 65536U);
}

}  // namespace
}  // namespace saltus::test::command_test
