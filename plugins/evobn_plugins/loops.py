"""Loops over rows, written so that the compiler turns them into vector instructions."""

import numpy as np

from evobn.kit import subroutines

vectorised = subroutines(fastmath={"reassoc", "contract", "arcp", "nsz"})
inlined = subroutines(fastmath={"reassoc", "contract", "arcp", "nsz"}, forceinline=True)


@vectorised
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """In single precision."""
    total = np.float32(0)
    for row in range(len(a)):
        total += a[row] * b[row]
    return float(total)


@vectorised
def weighted_dot(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> float:
    """In single precision."""
    total = np.float32(0)
    for row in range(len(a)):
        total += a[row] * b[row] * weights[row]
    return float(total)


@vectorised
def set_multiple(out: np.ndarray, factor: float, a: np.ndarray) -> None:
    """`out[:] = factor * a`."""
    single = np.float32(factor)
    for row in range(len(out)):
        out[row] = single * a[row]


@vectorised
def add_multiple(total: np.ndarray, factor: float, a: np.ndarray) -> None:
    """`total += factor * a`."""
    single = np.float32(factor)
    for row in range(len(total)):
        total[row] += single * a[row]


@vectorised
def set_product(out: np.ndarray, factor: float, a: np.ndarray, b: np.ndarray) -> None:
    """`out[:] = factor * a * b`."""
    single = np.float32(factor)
    for row in range(len(out)):
        out[row] = single * a[row] * b[row]


@vectorised
def add_product(total: np.ndarray, factor: float, a: np.ndarray, b: np.ndarray) -> None:
    """`total += factor * a * b`."""
    single = np.float32(factor)
    for row in range(len(total)):
        total[row] += single * a[row] * b[row]


@vectorised
def orthonormalise(design: np.ndarray, width: int, weights: np.ndarray, size: float) -> bool:
    """Make `design[width]` orthonormal to the rows before it, unless they hold it already."""
    new = design[width]
    for earlier in range(width):
        add_multiple(new, -weighted_dot(new, design[earlier], weights) / size, design[earlier])
    left = weighted_dot(new, new, weights) / size
    set_multiple(new, max(left, 1e-30) ** -0.5, new)
    return bool(left > 1e-6)


@inlined
def exponential(x: np.float32) -> np.float32:
    """Of a number from -20 to 20, as exp(x / 32) ** 32. Unlike exp, it has vector instructions."""
    x *= np.float32(1 / 32)
    tail = np.float32(1 / 24) + x * (np.float32(1 / 120) + x * np.float32(1 / 720))
    x = np.float32(1) + x * (
        np.float32(1) + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * tail))
    )
    for _ in range(5):
        x *= x
    return x


@vectorised
def log_sum(values: np.ndarray, weights: np.ndarray) -> float:
    """The weighted sum of positive numbers' logarithms, from their exponents and a series."""
    total, bits, one = 0.0, values.view(np.int32), np.float32(1)
    for row in range(len(values)):
        twos = np.int32(bits[row] - np.int32(0x3F3504F3)) >> np.int32(23)  # the bits of √½
        near_one = np.int32(bits[row] - (twos << np.int32(23))).view(np.float32)
        t = (near_one - one) / (near_one + one)
        series = np.float32(2 / 3) + t * t * (np.float32(2 / 5) + t * t * np.float32(2 / 7))
        total += weights[row] * (
            np.float32(np.int32(twos)) * np.float32(0.69314718)
            + t * (np.float32(2) + t * t * series)
        )
    return total
