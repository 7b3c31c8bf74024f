"""`run` tells of a NaN in a job that goes on, and a rerun with real torch finds where it began."""

import json

import pytest
from live_jobs import side_by_side
from watched_job import Project, place_of

LOOP = """
import torch
from torch import nn
torch.manual_seed(0)
model = nn.Linear(8, 8)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step in range(12):
    x = torch.randn(4, 8)
    bad = step >= 5
{}
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {{step}} loss {{loss.item():.4f}}", flush=True)
"""
MASKED = """
    scores = model(x).masked_fill(torch.ones(4, 8).triu(1).bool(), float("-inf"))
    x = scores.softmax(-1)
"""
# Each has words of its advice, and the body of a step.
FAULTS = {
    "division": ("keep the divisor away from zero", MASKED + """
    x = torch.ones(4, 8) if bad else x
    x = (x - x.mean()) / x.std()  # here
    loss = model(x).pow(2).mean()
"""),
    "gradient": ("does not protect the gradient", """
    distance = (model(x) * (not bad)).pow(2).sum()
    loss = distance.sqrt()  # here
"""),
    "half": ("use bfloat16", """
    y = model(x).half() * (1000 if bad else 1)
    y = y * y  # here
    loss = (y - y.mean()).float().mean()
"""),
    "masked-row": ("at least one place of each row", """
    scores = model(x).masked_fill(torch.tensor(bad), float("-inf"))
    loss = scores.softmax(-1).pow(2).mean()  # here
"""),
}  # fmt: skip


@pytest.fixture(scope="module")
def traced(cuwhy, tmp_path_factory):
    projects = {
        name: (Project(cuwhy, tmp_path_factory.mktemp(name)), body)
        for name, (_, body) in FAULTS.items()
    }
    return side_by_side(lambda row: (row[0], row[0].experiment(LOOP.format(row[1]))), projects)


@pytest.mark.parametrize("name", FAULTS)
def test_the_first_nan_is_traced_to_its_line(traced, name):
    project, answer = traced[name]
    found = answer["causes"][0]
    assert (found["id"], place_of(found)) == ("non-finite-values", ("train.py", project.line))
    assert "step = 5" in json.dumps(found)
    assert FAULTS[name][0] in found["fixes"][0]["summary"]
    assert ("bfloat16" in json.dumps(found["fixes"])) == (name == "half")
    assert project.result.status == 0
    assert project.result.stderr.count("the loss has turned NaN") <= 1


def test_a_nan_is_told_while_the_job_goes_on(cuwhy, tmp_path):
    project = Project(cuwhy, tmp_path)
    source = """
import sys, time
for step in range(20):
    print({"loss": 2.5 if step < 4 else float("nan"), "epoch": step}, flush=True)
    time.sleep(0.05)
print("saved", file=sys.stderr)
"""
    answer = project.run(source)
    told = project.result.stderr
    assert 0 <= told.find("the loss has turned NaN, at line 5") < told.find("saved")
    assert (project.result.status, answer["causes"][0]["id"]) == (0, "non-finite-values")
    assert project("explain", "--json", "train.log").ids == ["non-finite-values"]


def test_a_loss_scalers_skipped_steps_are_no_fault(cuwhy, tmp_path):
    project = Project(cuwhy, tmp_path)
    source = """
for step in range(40):
    print({"loss": 2.5, "grad_norm": float("nan") if step in (0, 1, 2, 20) else 1.5, "val_loss_best": float("inf")})
"""
    answer = project.run(source)
    assert (answer["causes"], project.result.stderr) == ([], "")
