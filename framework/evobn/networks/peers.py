"""Opening a network of another tool."""

import gzip
import zlib
from pathlib import Path
from typing import Any

from evobn.errors import FileError
from evobn.files import PathLike
from evobn.formats.bif_parser import parse_bif
from evobn.formats.gaussian_json import parse_linear_json
from evobn.formats.peers import pgmpy_lines
from evobn.networks.constructors import linear_network
from evobn.networks.network import Network

MOST_CHARACTERS = 1 << 28


def read_network(path: PathLike) -> Network:
    """Read a BIF file or pgmpy's JSON of a linear Gaussian network. Either may be gzipped."""
    name = Path(path).name.lower()
    if not Path(path).exists():
        raise FileError(f"Cannot read {path}: No such file or folder.")
    if not name.endswith((".bif", ".bif.gz", ".json", ".json.gz")):
        raise FileError(f"Cannot read {path} as a network: expected a .bif, .bif.gz or .json file.")
    try:
        with (gzip.open if name.endswith(".gz") else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            text = file.read(MOST_CHARACTERS + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(f"Cannot read {path}: {getattr(error, 'strerror', '') or error}.") from None
    except UnicodeDecodeError:
        raise FileError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MOST_CHARACTERS:
        raise FileError(f"{path} is past the limit of {MOST_CHARACTERS >> 20} MB for a network.")
    if name.removesuffix(".gz").endswith(".json"):
        return linear_network(parse_linear_json(text, str(path)))
    return Network(*parse_bif(text, str(path)))


def from_pgmpy(model: Any) -> Network:
    """The network of one of pgmpy's `LinearGaussianBayesianNetwork`s.

    Args:
        model: The pgmpy model, with its parameters.
    """
    return linear_network(pgmpy_lines(model))
