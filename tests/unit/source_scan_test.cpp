#include "source/source_scan.h"

#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "app/built_in.h"
#include "platform/files.h"
#include "platform/process.h"

namespace cuwhy {
namespace {

class SourceScanTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary) << text;
  }
  [[nodiscard]] SourceScan scan(const VersionJump& jump = {
                                    {}, version(2, 9), {}, version(2, 1)}) const {
    return scan_project("python3", folder_, jump, built_in_knowledge().tables);
  }
  [[nodiscard]] std::string patched(const std::string& text,
                                    const std::string& name = "a.py") const {
    write(name, text);
    const auto result = scan();
    EXPECT_TRUE(result.gaps.empty()) << result.gaps.front().en;
    return result.edits.empty() ? text : result.edits.front().after;
  }

  fs::path folder_ = fs::temp_directory_path() / ("cuwhy-source-" + std::to_string(getpid()));
};

TEST_F(SourceScanTest, FollowsAliasesAndSkipsCommentsAndStrings) {
  EXPECT_EQ(
      patched("import numpy as n\n# n.float\nx = 'n.float', '中', n.float(1), n.float32, n.Inf\n"),
      "import numpy as n\n# n.float\nx = 'n.float', '中', float(1), n.float32, n.inf\n");
}

TEST_F(SourceScanTest, LeavesAShadowedBuiltinToAPerson) {
  write("a.py", "import numpy as np\ndef f(object): return np.object\n");
  const auto result = scan();
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_EQ(result.findings[0].line, 2U);
  EXPECT_FALSE(result.findings[0].patched);
}

TEST_F(SourceScanTest, RewritesImportsNameByName) {
  EXPECT_EQ(patched("if True:\r\n  from torch._six import (inf,\r\n    container_abcs, int_classes "
                    "as i)\r\n"),
            "if True:\r\n  from math import inf\r\n  from collections import abc as "
            "container_abcs\r\n  i = int\r\n");
  EXPECT_EQ(patched("\xEF\xBB\xBF"
                    "from torchvision.transforms.functional_tensor import rgb_to_grayscale"),
            "\xEF\xBB\xBF"
            "from torchvision.transforms._functional_tensor import rgb_to_grayscale");
}

TEST_F(SourceScanTest, IgnoresWhatTheCodeGuardsAgainst) {
  write("a.py",
        "try:\n  from torch._six import inf\nexcept ImportError:\n  from math import inf\n");
  EXPECT_TRUE(scan().findings.empty());
}

TEST_F(SourceScanTest, KeepsChangedDefaultsAndArguments) {
  EXPECT_EQ(
      patched("from torch.nn.functional import grid_sample\ngrid_sample(f(a),\n)\n"
              "p.add_argument('--local_rank', type=int)\nit = iter(x)\nit.next()\nfile.next()\n"),
      "from torch.nn.functional import grid_sample\ngrid_sample(f(a), align_corners=True\n)\n"
      "p.add_argument('--local_rank', \"--local-rank\", type=int)\nit = "
      "iter(x)\nnext(it)\nfile.next()\n");
}

TEST_F(SourceScanTest, ShowsButDoesNotPatchWhatMayChangeTheMeaning) {
  write("a.py", "import torch\ntorch.load(upload)\nlosses.data[0]\n");
  const auto result = scan();
  EXPECT_EQ(result.findings.size(), 2U);
  EXPECT_TRUE(result.edits.empty());
}

TEST_F(SourceScanTest, ReportsOnlyWhatTheJumpCrosses) {
  write("a.py", "import torch\ntorch.rfft(x)\ntorch.symeig(x)\ntorch.gesv(x)\n");
  const auto result = scan({version(1, 4), version(1, 8)});
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_EQ(result.findings[0].id, "torch.rfft");
}

TEST_F(SourceScanTest, ReadsCxxWithoutItsCommentsAndStrings) {
  EXPECT_EQ(patched("/* AT_CHECK(a) */ AT_CHECK(b, \"AT_CHECK(\");\n#include <THC/THC.h>\n"
                    "AT_DISPATCH_FLOATING_TYPES(\n  x.type(), \"f\", g);\n",
                    "op.cu"),
            "/* AT_CHECK(a) */ TORCH_CHECK(b, \"AT_CHECK(\");\n#include <THC/THC.h>\n"
            "AT_DISPATCH_FLOATING_TYPES(\n  x.scalar_type(), \"f\", g);\n");
  const auto findings = scan().findings;
  ASSERT_EQ(findings.size(), 3U);
  EXPECT_EQ(findings[1].line, 2U);
  EXPECT_EQ(findings[2].line, 4U);
}

TEST_F(SourceScanTest, NeverRunsTheProjectOrEntersAnEnvironment) {
  write("json.py", "open(__file__ + '.ran', 'w')\n");
  write("env/pyvenv.cfg", "");
  write("env/a.py", "import torch._six\n");
  write("old.py", "x.cuda(async=True)\n");
  const auto result = scan();
  EXPECT_TRUE(result.findings.empty());
  EXPECT_FALSE(fs::exists(folder_ / "json.py.ran"));
  ASSERT_EQ(result.gaps.size(), 1U);
  EXPECT_TRUE(result.gaps[0].en.starts_with("old.py was not scanned: SyntaxError"));
}

TEST_F(SourceScanTest, FindsButDoesNotPatchAnotherEncoding) {
  write("a.py", "# coding: gbk\nimport numpy\nx = '\xD6\xD0', numpy.int\n");
  const auto result = scan();
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_TRUE(result.edits.empty());
}

TEST_F(SourceScanTest, CastsTheInputOfTheLayerThatFailed) {
  write("src/net.py", "import torch\ny = torch.relu(self.conv(torch.from_numpy(image)))\n");
  Facts facts;
  facts.derive("dtype.bytes", "true");
  facts.derive("failure.file", "/elsewhere/project/src/net.py");
  facts.derive("failure.line", "2");
  const auto repair = [&] {
    return repair_failure("python3", folder_, facts, "dtype-mismatch", built_in_knowledge().tables);
  };
  ASSERT_EQ(repair().edits.size(), 1U);
  EXPECT_EQ(repair().edits[0].after,
            "import torch\ny = torch.relu(self.conv(torch.from_numpy(image).float()))\n");
  facts.derive("failure.code", "y = net(x)");
  EXPECT_TRUE(repair().edits.empty());
}

TEST_F(SourceScanTest, PatchTurnsADiffBackIntoTheEdit) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto some_lines = [&] {
    std::string text;
    for (auto count = random() % 4; count > 0; --count)
      text += std::string(random() % 3, 'a') + "\n";
    return text;
  };
  for (int round = 0; round < 60; ++round) {
    FileEdit edit{folder_ / "a b.py", "first\n", "other\n"};
    for (int part = 0; part < 12; ++part) {
      const auto lines = some_lines() + std::to_string(part) + "\n";
      edit.before += lines;
      edit.after += random() % 4 == 0 ? some_lines() : lines;
    }
    if (round % 3 == 0) edit.before += "end";
    if (round % 2 == 0) edit.after += "end";
    write("a b.py", edit.before);
    const auto diff = unified_diff(edit, folder_);
    ASSERT_TRUE(
        capture({{"patch", "-p1", "--fuzz=0"}, {}, folder_}, std::chrono::seconds(60), diff).ok())
        << diff;
    ASSERT_EQ(files::head(edit.file), edit.after) << diff;
  }
}

}  // namespace
}  // namespace cuwhy
