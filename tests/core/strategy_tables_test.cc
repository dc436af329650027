#include <set>

#include "core/src/strategies/strategy_kinds.h"
#include "proto/src/complete.h"
#include "proto/src/strategy_rules.h"
#include "tests/support/collectors.h"

namespace saltus::test::strategy_tables_test {
namespace {

TEST(StrategyTables, EachStrategyOfTheSchemaHasARowOfItsOwnInBoth) {
  const auto& strategies = *pb::Config::GetDescriptor()->FindOneofByName("strategy");
  const std::vector<std::string> configs = EveryStrategyAndCollector();
  std::set<const internal::StrategyKind*> kinds;
  for (int i = 0; i < strategies.field_count(); ++i) {
    const std::string name(strategies.field(i)->name());
    std::string text = *std::ranges::find_if(
        configs, [&](const std::string& one) { return one.starts_with(name + " {"); });
    text.insert(text.find('{') + 1, " sigma: 0.25 ");
    const internal::Settings settings =
        Complete(internal::Settings::Of(ParseConfig(text)), internal::Use::kMinimize, 3);
    const pb::Config& config = settings.message;
    EXPECT_EQ(internal::StrategyName(config), name);
    EXPECT_EQ(internal::RulesOf(config).strategy, strategies.field(i)->number()) << name;
    EXPECT_EQ(config.has_optimizer(), internal::RulesOf(config).takes_optimizer) << name;

    const internal::StrategyKind& kind = internal::KindOf(config);
    kinds.insert(&kind);
    const internal::Space space(settings, {{"x", {3}}}, {});
    const auto strategy = kind.make(settings, space, {}, internal::Team::Alone());
    EXPECT_EQ(internal::SamplingOf(config).sigma, 0.25) << name;
    EXPECT_EQ(strategy->SigmaAt(0), 0.25) << name;
    EXPECT_EQ(strategy->population(), config.population()) << name;
    EXPECT_EQ(std::holds_alternative<std::span<const double>>(strategy->MeanAt(0)), kind.in_double)
        << name;
  }
  EXPECT_EQ(kinds.size(), strategies.field_count());
}

}  // namespace
}  // namespace saltus::test::strategy_tables_test
