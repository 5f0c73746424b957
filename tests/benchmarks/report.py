"""How soon the report is usable, and how fast BIF is read: python -m tests.benchmarks.report"""

import tempfile
from pathlib import Path

import evobn
from evobn.report.page import report_html
from tests.benchmarks.harness import main, present, show, timed
from tests.framework.report.browser import CHROMIUM, chromium
from tests.support import standard_network


def report():
    """The seconds from opening the 724-variable page to its first drawn frame."""
    if not CHROMIUM:
        print("Skipping the report: chromium is not on the PATH.\n")
        return
    rows = []
    truths = {name: standard_network(name) for name in ("asia", "alarm", "link")}
    for name, truth in (truths | {"random": evobn.random_network(5000)}).items():
        result = evobn.assess(truth, truth.sample(1000), "bic")
        report_html(result)  # fits the tables and weighs the arcs
        page, writing = timed(report_html, result)
        busiest = max(result.graph, key=result.graph.degree)
        with tempfile.TemporaryDirectory() as folder, chromium() as tab:
            path = Path(folder, "report.html")
            path.write_text(page, encoding="utf-8")
            _, opening = timed(tab.open, path)
            _, searching = timed(tab.search, busiest)
            _, choosing = timed(tab.press, "Enter")
            assert (tab.texts("#panel h2"), tab.complaints) == ([busiest], [])
        rows.append(
            {
                "Network": name,
                "Variables": len(result.variables),
                "Arcs": len(result.arcs),
                "Size (MB)": len(page.encode()) / 1e6,
                "Written in (s)": writing,
                "Drawn in (s)": opening,
                "Search and show a table (s)": searching + choosing,
            }
        )
    show("The report, in a new headless Chromium without a GPU", rows)


def bif():
    """Each tool reads the same uncompressed file."""
    readers = {"evobn": evobn.read_network}
    if present("pyagrum"):
        import pyagrum

        readers["pyAgrum"] = pyagrum.loadBN
    if present("pgmpy"):
        from pgmpy.readwrite import BIFReader

        readers["pgmpy"] = lambda path: BIFReader(path).get_model()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in ("link", "munin", "diabetes"):
            path = Path(folder, f"{name}.bif")
            standard_network(name).save(path)
            seconds = {f"{tool} (s)": timed(read, str(path))[1] for tool, read in readers.items()}
            rows.append({"Network": name, "Size (MB)": path.stat().st_size / 1e6, **seconds})
    show("Reading BIF", rows)


if __name__ == "__main__":
    main(report, bif)
