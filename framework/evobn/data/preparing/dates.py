"""Recognises a column of dates, and puts it in order of time."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.column import Column
from evobn.data.spelling import number_in, text_of

SAMPLE_VALUES = 50
LAST_SHORT_YEAR = 2049
"""Dates with two digits for the year are taken to end within the century up to this."""

_YEAR, _MONTH, _DAY = r"(?:1[6-9]|2[01])\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:[0-2]?\d|3[01])"
_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_SHAPES = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|{_YEAR}[年년] ?{_MONTH}[月월].{{0,4}}",
    rf"{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR}|{_DAY}/{_DAY}/\d\d|[0-3]\d[-.][0-3]\d[-.]\d\d",
    r"\d\d[-/.](?:0[1-9]|1[0-2])[-/.][0-3]\d",
    rf"{_YEAR}[-/m]{_MONTH}|{_MONTH}[-/.]{_YEAR}",
    rf"{_YEAR}[- ]?(?:q[1-4]|w\d\d|{_NAME})|q[1-4][-/ ]{_YEAR}",
    r"(?:19|20)\d\d\.?(?:0[1-9]|1[0-2])|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])",
    rf"(?:{_DAY}\W*)?{_NAME}\W*(?:{_DAY}\W+)?(?:{_YEAR}|\d\d)|{_DAY}[- ]{_NAME}",
    rf"{_DAY}\W+[^\W\d]{{3,10}}\W+{_YEAR}",  # a month in any language
)
_WEEKDAY, _TIME = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", r",?[T ](?P<time>\d\d?:\d\d.*)"
_DATE = re.compile(rf"(?i)(?=.{{0,24}}\d)(?:{_WEEKDAY})?(?P<day>{'|'.join(_SHAPES)})(?:{_TIME})?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_ZONE = re.compile(r"(?<=:\d\d)(\.\d+)? ?(?:Z|[-+]\d\d:?\d\d)$")
_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y%m%d"),
    *("%Y %m", "%m %Y", "%Y%m", "%Y m %m", "%Y q %m", "q %m %Y", "%Y %b", "%G w %V"),
    *("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b %y", "%b %d %y"),
)


def holds_dates(column: Column) -> bool:
    """Whether its values are dates, but for a few words such as `unknown`."""
    values = column.values
    firsts = values[:3] if type(values) is list else map(text_of, values[:3])
    if not any(map(_DATE.fullmatch, firsts)):
        return False
    texts = list(map(text_of, values[:SAMPLE_VALUES]))
    others = [text for text in texts if not _DATE.fullmatch(text)]
    if len(texts) < 4 and any(map(number_in, texts)):
        return False  # a few codes may look like 200101 by chance
    return 2 * len(others) < len(texts) and all(number_in(text) is None for text in others)


def in_order_of_time(texts: list[str]) -> list[str] | None:
    """Sort dates, if every way of reading all of them gives the same order."""
    ways = readings(texts, _FORMATS)
    orders = {tuple(text for _, text in sorted(zip(days, texts, strict=True))) for days in ways}
    return list(orders.pop()) if len(orders) == 1 else None


def readings(
    texts: list[str], forms: tuple[str, ...] = (*_FORMATS, "%y %m %d")
) -> list[np.ndarray]:
    """Every way of reading all the texts as dates, each as days since 1970."""
    if all(map(_ISO.match, texts)):
        with suppress(ValueError):
            # The local clock tells the weekday, and universal time the hours when clocks change.
            local = [_ZONE.sub(r"\1", text) for text in texts] if _ZONE.search(texts[0]) else texts
            return [
                _in_days(pd.to_datetime(clock, format="ISO8601", utc=True).tz_convert(None))
                for clock in ([texts] if local is texts else [local, texts])
            ]
    matches = [match for text in texts if (match := _DATE.fullmatch(text))]
    if len(matches) < len(texts):
        return []
    # Only the first three letters of a month's name are kept.
    days = [
        " ".join(p if p.isdecimal() else p[:3] for p in re.findall(r"\d+|[^\W\d]+", m["day"]))
        for m in matches
    ]
    times, ways = [match["time"] or "0:00" for match in matches], []
    for form in forms:
        with suppress(ValueError):
            dates = {day: _date(day, form) for day in dict.fromkeys(days)}
            if "%y" in form:
                years = full_years([date.year % 100 for date in dates.values()])
                dates = {day: dates[day].replace(y) for day, y in zip(dates, years, strict=True)}
            clock = {time: pd.Timestamp(time).time() for time in set(times)}
            both = zip(days, times, strict=True)
            ways.append(_in_days([datetime.combine(dates[day], clock[time]) for day, time in both]))
    return ways


def _date(day: str, form: str) -> datetime:
    """`strptime` knows no quarters, and a week only by one of its days."""
    if "%V" in form:
        return datetime.strptime(f"{day} 1", f"{form} %u")
    date = datetime.strptime(day, form)
    return date.replace(month=3 * date.month - 2) if "q" in form else date


def full_years(short: list[int]) -> list[int]:
    """Years of two digits begin after their longest gap or, without one, at an end of the table."""
    years, ends = sorted(set(short)), {short[0], short[-1]}
    neighbours = zip(years[-1:] + years[:-1], years, strict=True)
    last, _ = max(neighbours, key=lambda pair: ((pair[1] - pair[0]) % 100, set(pair) == ends))
    end = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - last) % 100
    return [end - (end - year) % 100 for year in short]


def year_in(text: str) -> int | None:
    """The first year that stands among words."""
    return int(match[0]) if (match := re.search(rf"(?<![\d.]){_YEAR}(?!\d)", text)) else None


def fields_of(text: str) -> tuple[int, ...]:
    """The numbers in a label such as `65-Jan`, with a month's name as its number."""
    fields = re.findall(rf"(?i)\d{{1,9}}|\b{_NAME}\b", text)
    return tuple(int(f) if f.isdecimal() else datetime.strptime(f[:3], "%b").month for f in fields)


def _in_days(moments: Any) -> np.ndarray:
    return np.array(moments, "datetime64[us]").astype(np.int64) / 86_400e6
