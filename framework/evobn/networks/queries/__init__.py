"""One question to a network: its evidence, the network that it needs, and its answers."""
