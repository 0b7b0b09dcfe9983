"""The examples run as their docstrings say, and print sound results."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def output_of(name):
    command = [sys.executable, "-m", "firesteel", "submit", str(EXAMPLES / name)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert re.search(r"\d\.\d{3} s$", result.stdout, re.MULTILINE)
    return result.stdout


def test_portfolio():
    means = re.findall(r"mean value: +([\d,]+)", output_of("portfolio.py"))
    expected = pytest.approx(4_279_438, rel=0.02)
    assert [int(mean.replace(",", "")) for mean in means] == [expected, expected]


def test_casino():
    ruined = dict(re.findall(r"^ *([\d,]+) +([\d.]+)%", output_of("casino.py"), re.MULTILINE))
    assert float(ruined["1,000"]) == 0
    assert float(ruined["100,000"]) == pytest.approx(57.404, abs=2)


def test_csv_report():
    output = output_of("csv_report.py")
    districts = re.findall(r"^\| *([^|]+)\| *2[45]\d{3}\|", output, re.MULTILINE)
    assert districts == ["Old Town", "Harbour", "Queen's Park", "North, upper"]
    assert "100,000 orders" in output


def test_features():
    output = output_of("features.py")
    assert "after scaling: [1.0, 1.0, 1.0]" in output
    assert "200,000 by 3" in output
