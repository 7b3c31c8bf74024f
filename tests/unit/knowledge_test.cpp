#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <utility>

#include "authoring/sources.h"
#include "diagnose/conditions.h"

namespace cuwhy {
namespace {

Facts an_ampere_card() {
  Facts facts;
  facts.add("gpu.cc", {"8.6"});
  facts.add("gpu.name", {"RTX 3090"});
  facts.add("driver.version", {"470.103.01"});
  facts.add("driver.needed", {"470.57.02"});
  return facts;
}

Truth judge(std::string fact, Operator op, std::string operand, bool operand_is_fact = false) {
  return evaluate({std::move(fact), op, std::move(operand), operand_is_fact}, an_ampere_card());
}

TEST(Conditions, CompareNumbersByPartAndTextWithoutCase) {
  EXPECT_EQ(judge("gpu.cc", Operator::Less, "10.0"), Truth::True);
  EXPECT_EQ(judge("gpu.cc", Operator::AtLeast, "8.6.0"), Truth::True);
  EXPECT_EQ(judge("gpu.cc", Operator::Greater, "8.6"), Truth::False);
  EXPECT_EQ(judge("gpu.cc", Operator::In, "8.0, 8.6"), Truth::True);
  EXPECT_EQ(judge("gpu.name", Operator::Has, "rtx"), Truth::True);
  EXPECT_EQ(judge("gpu.name", Operator::Unequal, "rtx 3090"), Truth::False);
  EXPECT_EQ(judge("driver.version", Operator::Greater, "driver.needed", true), Truth::True);
}

TEST(Conditions, AComparisonWithAMissingFactIsUnknown) {
  for (const auto op : {Operator::Equal, Operator::Unequal, Operator::Less, Operator::AtMost,
                        Operator::Greater, Operator::AtLeast, Operator::In, Operator::Has}) {
    EXPECT_EQ(judge("torch.version", op, "2.0"), Truth::Unknown);
    EXPECT_EQ(judge("gpu.cc", op, "torch.version", true), Truth::Unknown);
  }
  EXPECT_EQ(judge("gpu.name", Operator::Less, "8.0"), Truth::Unknown);
}

TEST(Conditions, UnknownNeitherSatisfiesNorVetoes) {
  const auto facts = an_ampere_card();
  const Condition yes{"gpu.cc", Operator::AtLeast, "8.0"};
  const Condition unknown{"torch.version", Operator::Unequal, "2.0"};
  EXPECT_FALSE(satisfy({{yes, unknown}, {}, {}}, facts));
  EXPECT_FALSE(satisfy({{yes}, {unknown}, {}}, facts));
  EXPECT_TRUE(satisfy({{}, {unknown, yes}, {}}, facts));
  EXPECT_TRUE(satisfy({{yes}, {}, {unknown}}, facts));
  EXPECT_FALSE(satisfy({{yes}, {}, {unknown, yes}}, facts));
}

constexpr std::string_view kSoundCause = R"toml(
title = { en = "the fan stopped", zh = "风扇停转" }
explanation = { en = "It is worn.", zh = "风扇已磨损。" }
retry = "no"
outranks = []
sources = ["the manual"]
wont_help = [{ en = "a reboot", zh = "重启" }]
signature = [{ fact = "fan", kind = "error", patterns = ['fan (?P<id>\d+) stopped'] }]
rule = [{ all = ["fan"], confidence = "likely" }]
fix = [{ summary = { en = "start fan {fan.id}", zh = "启动风扇" }, commands = ["spin {fan.id}"] }]
example = [{ log = "fan 2 stopped" }]
near_miss = [{ log = "fan 2 started" }]
)toml";

class Linter : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { fs::remove_all(folder_); }

  // Loads the sound cause with one piece of it replaced.
  void add(const std::string& id, std::string_view from, std::string_view to) {
    ASSERT_TRUE(contains(kSoundCause, from));
    const auto file = fs::path(folder_) / "causes/hardware" / (id + ".toml");
    fs::create_directories(file.parent_path());
    std::ofstream(file) << replace_all(std::string(kSoundCause), from, to);
    load_toml_file(sources_, file);
  }

  std::string problems() {
    check_references(sources_);
    return join(std::exchange(sources_, {}).problems, "\n");
  }

 private:
  std::string folder_ = testing::TempDir() + "cuwhy-XXXXXX";
  Sources sources_;
};

TEST_F(Linter, NamesEachMistakeAndItsFile) {
  struct Mistake {
    std::string_view from, to, complaint;
  };
  for (const auto& [from, to, complaint] : std::initializer_list<Mistake>{
           {"outranks", "outrank", "unknown key `outrank`"},
           {"commands", "command", "unknown key `command`"},
           {R"(["fan"])", R"(["fans"])", "unknown fact `fans`"},
           {R"(["fan"])", R"(["fan.id > {fan.count}"])", "unknown fact `fan.count`"},
           {R"(["fan"])", R"(["fan.id = 2"])", "is not a condition"},
           {R"(["fan"])", R"(["fan == yes"])", "no sense for a fact of type flag"},
           {R"(["fan"])", R"(["fan.id has 2"])", "no sense for a fact of type number"},
           {R"(["fan"])", R"(["fan.id differs"])", "gives a subject to `fan.id`"},
           {"start fan {fan.id}", "start {fan.id:who}", "gives a subject to `fan.id`"},
           {"start fan {fan.id}", "start {fan.id:when}", "neither `:who` nor `:odd`"},
           {"outranks = []", R"(inspected = { rpm = "its speed" })", "`rpm` must be a table"},
           {"start fan {fan.id}", "start fan {fan.name}", "unknown fact `fan.name`"},
           {"spin {fan.id}", "spin '{fan.id}'", "inside quotes"},
           {"outranks = []", R"(outranks = ["dust"])", "unknown cause `dust`"},
           {R"(, zh = "重启")", "", "`zh` is missing"},
           {R"(fan (?P<id>\d+) stopped)", R"((?P<id>\d+))", "without a literal"},
           {"near_miss", "# near_miss", "a near miss"}}) {
    add("fan-stopped", from, to);
    const auto found = problems();
    EXPECT_PRED2(contains, found, complaint);
    EXPECT_PRED2(contains, found, "fan-stopped.toml");
  }
}

TEST_F(Linter, RefusesAFactInTwoTables) {
  const auto* table = R"(inspected = { rpm = { type = "number", means = "its speed" } })";
  add("a", "outranks = []", table);
  EXPECT_EQ(problems(), "");
  add("a", "outranks = []", table);
  add("b", "outranks = []", table);
  EXPECT_PRED2(contains, problems(), "`rpm` is declared already");
}

TEST(FactTypes, OfACaptureFollowsFromItsPattern) {
  const auto type = [](const std::string& group) {
    return type_of_capture(R"(at (?P<w>\w+) (?P<v>)" + group + R"() of \d+)", "v");
  };
  for (const char* group : {R"(\d+)", R"(-?\d{1,3})", R"([2356]\d|70)"})
    EXPECT_EQ(type(group), FactType::Number) << group;
  for (const char* group : {R"([\d.]+)", R"(\d+(?:\.\d+){1,2})", R"((?:[89]|1\d)\.\d)"})
    EXPECT_EQ(type(group), FactType::Version) << group;
  for (const char* group : {R"(\w+)", R"(cu\d+)", R"([\d.]+ GiB)", R"(\d.+)", R"([^\d]+)"})
    EXPECT_EQ(type(group), FactType::Text) << group;
}

TEST(FactTypes, DecideWhichComparisonsMakeSense) {
  using enum FactType;
  const auto asks = [](FactType type, Operator op, const char* operand) {
    return suits({"x", op, operand}, type, type);
  };
  EXPECT_TRUE(asks(Version, Operator::Less, "8.0"));
  EXPECT_FALSE(asks(Version, Operator::Equal, "ampere"));
  EXPECT_FALSE(asks(Number, Operator::Less, "0.5"));
  EXPECT_TRUE(asks(Number, Operator::In, "255, -1"));
  EXPECT_FALSE(asks(Number, Operator::In, "1,many"));
  EXPECT_FALSE(asks(Text, Operator::Less, "8"));
  EXPECT_TRUE(suits({"x", Operator::Less, "y", true}, Version, Version));
  EXPECT_FALSE(suits({"x", Operator::Less, "y", true}, Version, Number));
  EXPECT_FALSE(suits({"x", Operator::Equal, "y", true}, Text, Flag));
}

TEST_F(Linter, AcceptsAChainOfOutranks) {
  add("a", "outranks = []", R"(outranks = ["b", "c"])");
  add("b", "outranks = []", R"(outranks = ["c"])");
  add("c", "outranks = []", "");
  EXPECT_EQ(problems(), "");
}

TEST_F(Linter, RejectsACycleOfOutranks) {
  add("a", "outranks = []", R"(outranks = ["b"])");
  add("b", "outranks = []", R"(outranks = ["c"])");
  add("c", "outranks = []", R"(outranks = ["a"])");
  EXPECT_PRED2(contains, problems(), "a.toml: `outranks` leads back");
}

}  // namespace
}  // namespace cuwhy
