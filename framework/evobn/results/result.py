"""The result that users hold: findings that can be saved."""

from evobn.files import PathLike
from evobn.findings import Findings


class Result(Findings):
    """A learnt graph, and how it came about. Graphs and tables are built when first asked for."""

    def save(self, folder: PathLike) -> None:
        """Write `arcs.csv`, `result.json`, `network.bif` and `report.html`."""
        from evobn.results.storage import save

        save(self, folder)

    def export(self, path: PathLike) -> None:
        """Write one file, in the format that its ending names. Only firm arcs are drawn solid."""
        from evobn.formats.writers import save_network

        save_network(self, path)

    def _repr_html_(self) -> str:
        from evobn.drawing.notebook import result_html

        return result_html(self)
