#include "base/shell.h"

#include <gtest/gtest.h>

namespace cuwhy {
namespace {

TEST(Shell, WindowsWordsMeanTheSameToBothShellsWhereTheyCan) {
  for (const auto shell : {Shell::Cmd, Shell::PowerShell}) {
    EXPECT_EQ(quoted_for(shell, "C:/env/python.exe"), R"(C:\env\python.exe)");
    EXPECT_EQ(quoted_for(shell, "numpy<2"), R"("numpy<2")");
    EXPECT_EQ(quoted_for(shell, "a,b"), R"("a,b")");
  }
  EXPECT_EQ(as_command(Shell::PowerShell, R"("C:\a b\python.exe" -V)"),
            R"(& "C:\a b\python.exe" -V)");
}

TEST(Shell, TextFromALogStaysTextOnWindows) {
  EXPECT_EQ(quoted_for(Shell::PowerShell, "$(calc)'’"), "'$(calc)''’’'");
  EXPECT_EQ(quoted_for(Shell::PowerShell, "a”; calc"), "'a”; calc'");
  EXPECT_EQ(quoted_for(Shell::Cmd, R"(a"&calc %X%)"), R"(^"a\^"^&calc ^%X^%^")");
  EXPECT_EQ(windows_assignment(Shell::Cmd, "A", "b&c"), R"(set "A=b&c")");
}

}  // namespace
}  // namespace cuwhy
