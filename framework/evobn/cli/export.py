"""`evobn export`."""

from pathlib import Path

import click

from evobn.cli.destinations import check_destinations
from evobn.cli.options import models_option
from evobn.cli.progress import doing
from evobn.files import write_files


@click.command("export")
@click.argument("network", type=click.Path(path_type=Path))
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@models_option
def command(network: Path, files: tuple[Path, ...]) -> None:
    """Write a result or a BIF file for other tools, or as a picture.

    \b
    The ending of each of FILES names its format:
      .bif, .bif.gz       R bnlearn, pgmpy and pyAgrum
      .xdsl, .net         GeNIe and Hugin
      .dot, .gv           Graphviz
      .graphml            Gephi, Cytoscape, yEd, igraph
      .gml, .dagitty      DoWhy and dagitty. NETWORK may be a table of arcs
      .svg, .png, .pdf    a picture
      .txt                bnlearn's model string
    """
    from evobn.engine.saved_results import load
    from evobn.formats.writers import exported
    from evobn.networks.peers import read_network
    from evobn.results.loaders import is_result, read_graph

    check_destinations(files)
    doing("Exporting")
    read = read_graph if {file.suffix for file in files} <= {".gml", ".dagitty"} else read_network
    source = load(network) if is_result(network) else read(network)
    write_files({file: exported(source, file) for file in files})
    click.echo(f"Wrote {', '.join(map(str, files))}.")
