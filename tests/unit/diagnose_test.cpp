#include "diagnose/diagnose.h"

#include <gtest/gtest.h>

#include "app/built_in.h"
#include "diagnose/rivals.h"

namespace cuwhy {
namespace {

Cause cause_of_a_stall(const std::string& id, int priority, std::size_t conditions) {
  Cause cause;
  cause.id = id;
  auto& rule = cause.rules.emplace_back();
  rule.when.all.assign(conditions, {"stall", Operator::Present, ""});
  rule.confidence = Confidence::Likely;
  rule.priority = priority;
  return cause;
}

Evidence failed_with(const std::string& fact) {
  Evidence evidence;
  const Origin line{"log", 1, "it failed"};
  evidence.incident.failure = Failure{line};
  evidence.incident.facts.add(fact, {"true", line, Standing::Failure});
  return evidence;
}

TEST(Precedence, IsDeclaredAndNotCounted) {
  Knowledge knowledge;
  knowledge.causes = {cause_of_a_stall("wordy", 1, 5), cause_of_a_stall("declared", 2, 1)};
  const auto answer = diagnose(failed_with("stall"), knowledge);
  ASSERT_EQ(answer.verdict, Verdict::Diagnosed);
  EXPECT_EQ(answer.causes.front().id, "declared");
  const auto rivals = rivals_of(answer, knowledge);
  ASSERT_EQ(rivals.size(), 1U);
  EXPECT_PRED2(contains, rivals.front().because.en, "priority");
}

TEST(Precedence, ATieIsLeftOpen) {
  Knowledge knowledge;
  knowledge.causes = {cause_of_a_stall("wordy", 1, 5), cause_of_a_stall("plain", 1, 1)};
  EXPECT_EQ(diagnose(failed_with("stall"), knowledge).verdict, Verdict::Undecided);
}

Answer after_bisection(const std::string& error, const Strings& facts) {
  auto evidence = failed_with(error);
  evidence.incident.facts.derive("bisect.bad", "2.5.0");
  evidence.incident.facts.derive("bisect.good", "2.4.1");
  for (const auto& fact : facts) evidence.incident.facts.derive(fact, "true");
  evidence.tested_fix = TestedFix{{verbatim("go back"), {}, {}}, {}, {}};
  return diagnose(evidence, built_in_knowledge());
}

TEST(Bisection, ProvesADefectOnlyWithAControl) {
  const auto controlled = after_bisection("cuda.illegal_address", {"bisect.controlled"});
  ASSERT_EQ(controlled.causes.size(), 1U);
  EXPECT_EQ(controlled.causes.front().id, "library-regression");
  EXPECT_EQ(controlled.causes.front().confidence, Confidence::Proven);
  EXPECT_EQ(after_bisection("cuda.illegal_address", {}).causes.front().confidence,
            Confidence::Likely);
}

TEST(Bisection, LeavesAFirmCauseAndPutsItsFixFirst) {
  const auto cause = after_bisection("label.rejected", {"bisect.controlled"}).causes.at(0);
  EXPECT_EQ(cause.id, "label-out-of-range");
  EXPECT_EQ(cause.fixes.at(0).summary.en, "go back");
}

}  // namespace
}  // namespace cuwhy
