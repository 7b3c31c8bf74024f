#include <gtest/gtest.h>

#include <cstring>

#include "log/system_reasons.h"
#include "platform/helper.h"
#include "trial/install/installer_run.h"
#include "trial/run/confirmation.h"

namespace cuwhy {
namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a helper must be known before main
const HelperFunction kEcho("echo", [](const HelperArguments& arguments, Channel& parent) {
  for (const auto& list : arguments) parent.send(join(list, "|"));
});

TEST(SystemReasons, AreThoseOfGlibc) {
  for (int code = EPERM; code <= EDQUOT; ++code) {
    const std::string reason = std::strerror(code);
    EXPECT_TRUE(has(kSystemReasons, reason) || reason.starts_with("Unknown")) << reason;
  }
}

TEST(Helper, GetsItsArgumentsByteForByte) {
  const std::string large(300'000, 'x');
  Helper echo(kEcho, {{"", "\xff\n", "--channel"}, {}, {large}});
  EXPECT_EQ(echo.receive(), "|\xff\n|--channel");
  EXPECT_EQ(echo.receive(), "");
  EXPECT_EQ(echo.receive(), large);
  EXPECT_EQ(echo.receive(), std::nullopt);
  EXPECT_TRUE(echo.closed());
}

TEST(InstallerRun, ShowsAndKeepsTheOutputOfAFailure) {
  const Command command{
      {"sh", "-c", R"(echo "$A ${HOME-unset} $PWD"; printf 'ERROR: no room' >&2; exit 3)"},
      {{"A", "b=c"}, {"HOME", std::nullopt}},
      "/"};
  Strings shown;
  const auto run = run_installer(command, [&](std::string_view line) { shown.emplace_back(line); });
  EXPECT_FALSE(run);
  EXPECT_EQ(run.ending.status, 3);
  EXPECT_EQ(run.output, "b=c unset /\nERROR: no room\n");
  EXPECT_EQ(installers_reason(run.output), "no room");
  ASSERT_EQ(shown.size(), 3);
  EXPECT_TRUE(shown[0].starts_with("$ sh -c "));
  EXPECT_EQ(shown[2], "ERROR: no room");
}

TEST(InstallerRun, KeepsWhatWentToTheTerminal) {
  testing::internal::CaptureStderr();
  const auto run = run_installer({{"echo", "done"}});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "\n$ echo done\ndone\n");
  EXPECT_TRUE(run);
  EXPECT_EQ(run.output, "done\n");
}

// Gives the outcome, and the order of the runs: C for the changed job, and U for the unchanged.
std::pair<TrialOutcome, std::string> confirmation_of(int passes, TrialOutcome changed,
                                                     TrialOutcome unchanged) {
  std::string order;
  const auto run = [&](char letter) {
    order += letter;
    return letter == 'C' ? changed : unchanged;
  };
  const auto outcome = confirm_pass(
      passes, [&] { return run('C'); }, [&] { return run('U'); });
  return {outcome, order};
}

TEST(ConfirmPass, NeedsTheUnchangedJobToFailTwiceInTheSameWay) {
  using enum TrialOutcome;
  using Ending = std::pair<TrialOutcome, std::string>;
  EXPECT_EQ(confirmation_of(2, Passed, Same), Ending(Passed, "UUC"));
  EXPECT_EQ(confirmation_of(3, Passed, Same), Ending(Passed, "CUUC"));
  EXPECT_EQ(confirmation_of(3, Same, Same), Ending(Erratic, "C"));
  EXPECT_EQ(confirmation_of(2, Passed, Passed), Ending(Erratic, "U"));
  EXPECT_EQ(confirmation_of(2, Passed, Unrelated), Ending(PassedOnce, "U"));
  EXPECT_EQ(confirmation_of(2, Passed, Interrupted), Ending(Interrupted, "U"));
}

}  // namespace
}  // namespace cuwhy
