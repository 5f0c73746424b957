"""Opening a network file."""

import gzip
import zlib
from pathlib import Path

from evobn.errors import FileError
from evobn.files import PathLike
from evobn.formats.bif_parser import parse_bif
from evobn.networks.network import Network

MOST_CHARACTERS = 1 << 28


def read_network(path: PathLike) -> Network:
    """Read a BIF file, which may be gzipped."""
    name = Path(path).name.lower()
    if not name.endswith((".bif", ".bif.gz")):
        raise FileError(f"Cannot read {path} as a network: expected a .bif or .bif.gz file.")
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
    return Network(*parse_bif(text, str(path)))
