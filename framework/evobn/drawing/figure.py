"""A Matplotlib figure that needs neither pyplot nor a screen."""

import io

from matplotlib.figure import Figure


class ShownFigure(Figure):
    """A notebook shows it, once, whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()
