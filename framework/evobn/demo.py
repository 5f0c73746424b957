"""A small network to try things on."""

from pathlib import Path

from evobn.networks.loading import read_network
from evobn.networks.network import Network


def demo_network() -> Network:
    """An invented network of eight variables: why a garden's harvest fails."""
    return read_network(Path(__file__).with_name("garden.bif"))
