"""phoncat, installed alone in a new environment outside the checkout."""

import subprocess
import sys

import pytest

import phoncat as pc
from tools import ROOT, environments

USE = """
import importlib.util, sys
import phoncat as pc

assert pc.__file__.startswith(sys.prefix)
for tool in ("sphinx", "jupytext", "pytest", "IPython", "altair", "pooch"):
    assert importlib.util.find_spec(tool) is None, tool
for name in pc.__all__:
    getattr(pc, name)

print(*(len(pc.load(name)) for name in pc.catalogue()["name"]))
pc.load("allen_miller_exp1").to_csv("production.csv", index=False)
result = pc.compare(pc.read_production("production.csv"), pc.load("clapp"))
result.plot().savefig("result.png")
pc.export(result, "result.xlsx")
print(result.summary.loc[("ideal", "AAF"), "cross_entropy"])
print(pc.simulate(pc.load("korean_start"), iterations=1000).final["mean"].sum())

from PIL import Image, ImageDraw
page = Image.new("L", (300, 300), 255)
for x in (50, 150, 250):
    ImageDraw.Draw(page).circle((x, 300 - x), 6, 0)
assert len(pc.digitize_curve(page, x={50: 0, 250: 1}, y={250: 0, 50: 1})) == 3
"""


def wheel(folder):
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT]
    subprocess.run(build, check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"  # the last commit, without uncommitted changes


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_loads_its_tables_compares_simulates_and_digitizes(source, tmp_path, outside):
    python = environments.create(tmp_path / "venv")
    environments.install(python, source(tmp_path))
    output = subprocess.check_output([python, "-c", USE], cwd=tmp_path, env=outside, text=True)
    rows, bits, means = output.splitlines()

    assert rows.split() == [str(len(pc.load(name))) for name in pc.catalogue()["name"]]
    here = pc.compare(pc.load("allen_miller_exp1"), pc.load("clapp"), observers=["ideal"])
    assert float(bits) == pytest.approx(here.summary.loc[("ideal", "AAF"), "cross_entropy"])
    run = pc.simulate(pc.load("korean_start"), iterations=1000)
    assert float(means) == pytest.approx(run.final["mean"].sum())
