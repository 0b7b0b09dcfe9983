"""Runs the notebooks, the progress bar and an interrupt in a real Jupyter kernel."""

import re
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
PLOT = "application/vnd.plotly.v1+json"


def local_kernel(folder):
    """A kernel that talks over Unix sockets, so that nothing listens on a port."""
    return KernelManager(kernel_name="python3", transport="ipc", ip=str(folder / "k"))


@pytest.fixture
def sockets(tmp_path_factory):
    return tmp_path_factory.mktemp("k")  # short, as a socket's path must be


def execute(name, sockets):
    """What the notebook printed, and the kinds of everything else that it showed."""
    notebook = nbformat.read(NOTEBOOKS / name, as_version=4)
    NotebookClient(notebook, km=local_kernel(sockets), timeout=600).execute(cleanup_kc=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    return printed, [kind for output in outputs for kind in output.get("data", {})]


def test_monte_carlo(sockets):
    printed, shown = execute("1-monte-carlo.ipynb", sockets)
    mean = int(re.search(r"mean after 30 years: ([\d,]+)", printed)[1].replace(",", ""))
    assert mean == pytest.approx(4_279_438, rel=0.02)
    assert shown.count(PLOT) == 4 and "text/html" in shown


def test_how_it_runs(sockets):
    printed, shown = execute("2-how-it-runs.ipynb", sockets)
    for word in ("Exchange", "Broadcast", "InMemoryTableScan"):
        assert word in printed
    assert shown.count(PLOT) == 2


def test_prices_to_network(sockets):
    printed, shown = execute("3-prices-to-network.ipynb", sockets)
    error, baseline = map(float, re.search(r"error ([\d.]+), against ([\d.]+)", printed).groups())
    assert error < 0.9 * baseline
    assert shown.count(PLOT) == 3


def test_a_long_job_shows_progress_until_it_is_interrupted(sockets):
    kernel = local_kernel(sockets)
    kernel.start_kernel()
    client = kernel.blocking_client()
    client.start_channels()
    bars, printed = [], []

    def watch(message):
        printed.append(message["content"].get("text", ""))
        html = message["content"].get("data", {}).get("text/html", "")
        if "<progress" in html:
            bars.append(html)
            if len(bars) == 1:
                kernel.interrupt_kernel()

    def run(code):
        return client.execute_interactive(code, output_hook=watch, timeout=120, stop_on_error=False)

    try:
        client.wait_for_ready(120)
        run("import time; from firesteel import SparkContext; sc = SparkContext('local[2]')")
        reply = run("sc.parallelize([600] * 4, 4).foreach(time.sleep)")
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        assert "0 of 4 tasks" in bars[0]
        run("print('sum', sc.range(5).sum())")
        assert "sum 10" in "".join(printed)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()
