"""Between a dataset and the floats that local models read."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from evobn.data.dataset import MISSING, Dataset
from evobn.data.preparing.codes import decode
from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.networks.model import Model


def values_of(data: Dataset, is_number: np.ndarray) -> np.ndarray:
    """`values[variable, row]`: a number or a state's code, and NaN for a hole."""
    values = np.empty(data.codes.shape)
    for variable, (name, codes) in enumerate(zip(data.names, data.codes, strict=True)):
        if not is_number[variable]:
            values[variable] = np.where(codes == MISSING, np.nan, codes)
        elif name in data.numbers or codes.max(initial=MISSING) == MISSING:
            values[variable] = data.numbers.get(name, np.nan)
        else:
            raise DataError(f"The network needs the numbers of {name!r}, and has only its bins.")
    return values


def dataset_of(
    variables: tuple[Variable, ...], is_number: np.ndarray, values: np.ndarray
) -> Dataset:
    """The rows as a dataset, whose codes for a measurement are its bins."""
    codes, numbers = np.empty(values.shape, np.int16), dict[Hashable, np.ndarray]()
    for place, (variable, own) in enumerate(zip(variables, values, strict=True)):
        found = np.searchsorted(variable.cuts, own) if is_number[place] else own
        codes[place] = np.where(np.isnan(own), MISSING, found)
        numbers |= {variable.name: own} if is_number[place] else {}
    return Dataset(variables, codes, numbers=numbers)


def frame_of(network: Model, data: Dataset) -> pd.DataFrame:
    """Drawn rows for the user. A measurement that was in whole numbers has integers."""
    numbers = dict(data.numbers)
    for variable, model in network.regressions.items():
        own = numbers[name := network.names[variable]]
        if model.limits.is_whole and ((own == own.round()) & (np.abs(own) < 2**53)).all():
            numbers[name] = own.astype(np.int64)
    return decode(replace(data, numbers=numbers))
