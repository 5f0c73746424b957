"""The parts of one question to a network: its evidence, and the answers that tables give."""
