#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "live/flight/pickle.h"
#include "log/nan_watch.h"

namespace cuwhy {
namespace {

using namespace std::string_literals;

TEST(Pickle, RefusesWhatWouldBeCalled) {
  EXPECT_THROW(unpickle("\x80\x02"
                        "cos\nsystem\nX\x02\0\0\0ls\x85R."s),
               Error);
  EXPECT_EQ(unpickle("\x80\x02](K\x01K\x02"
                     "e."s)
                .dump(),
            "[1,2]");
}

TEST(NanWatch, GivesOneAnswerHoweverTheLinesArrive) {
  EXPECT_TRUE(rc::check([](const std::vector<bool>& nans) {
    NanWatch by_line;
    NanWatch at_once;
    std::string whole;
    for (const bool nan : nans) {
      const std::string line = nan ? "loss: nan\n" : "loss: 0.5\n";
      by_line.read(line);
      whole += line;
    }
    at_once.read(whole);
    RC_ASSERT(by_line.found().value_or(FirstNan{}).line ==
              at_once.found().value_or(FirstNan{}).line);
    if (contains(whole, "0.5\nloss: nan\nloss: nan\nloss: nan"))
      RC_ASSERT(by_line.found().has_value());
  }));
}

}  // namespace
}  // namespace cuwhy
