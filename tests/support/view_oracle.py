"""Random shapes and outputs of a view, and what the manual says they give. filter_oracle has the filters."""

import functools
import json
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

from filter_oracle import DOUBLE, INTEGER, TEXT, Exact, Moment, Path
from lake_checks import as_ticks

TODAY = date(1970, 1, 5)
KINDS = {"id": INTEGER, "small": INTEGER, "word": TEXT, "level": DOUBLE, "price": Exact(2)}
KINDS |= {"day": Moment(86_400, TODAY), "at": Moment(Fraction(1, 10**6), TODAY)}
NUMBERS = {"id", "small", "level", "price"}
WIDTHS = dict.fromkeys(KINDS, 27) | {"word": 101}


def printed(value):
    if isinstance(value, datetime):
        fraction = f".{value.microsecond:06}".rstrip("0").rstrip(".")
        return f"{value:%Y-%m-%d %H:%M:%S}{fraction}" + ("Z" if value.tzinfo else "")
    return None if value is None else str(value)


@functools.lru_cache(10_000)
def rounded(text):
    return text if text in (None, "nan") else str(Decimal(text).quantize(Decimal("0.1"), ROUND_HALF_UP) + 0)


@functools.lru_cache(10_000)
def as_json(name, text):
    is_bare = name in NUMBERS and text not in (None, "nan")
    return text if is_bare else json.dumps(text, ensure_ascii=False)


@functools.lru_cache(10_000)
def as_field(name, text):
    return (bytes.rjust if name in NUMBERS else bytes.ljust)(text.encode(), WIDTHS[name]).decode()


class Row:
    def __init__(self, values):
        self.text = {name: printed(value) for name, value in values.items()}
        at = values["at"] and values["at"].replace(tzinfo=UTC)
        self.ticks = {name: as_ticks(value) for name, value in (values | {"at": at}).items()}


@dataclass
class View:
    """Rows and columns, as a table, a named view or a path has them."""

    rows: list
    names: list
    is_ordered: bool
    options: dict = field(default_factory=dict)  # that made it from the view before

    @functools.cached_property
    def paths(self):
        ticks = [row.ticks for row in self.rows]
        paths = [Path((name,), KINDS[name]).over(ticks) for name in self.names]
        return [
            path for path in paths if not all(value != value for value in path.values)
        ]  # some are not NaN

    def texts(self):
        """For each row, its values as text, or None."""
        rows = [[row.text[name] for name in self.names] for row in self.rows]
        for column, name in enumerate(self.names):
            for row in rows if "round" in self.options and name in ("level", "price") else ():
                row[column] = rounded(row[column])
        return rows


def sort_rows(rows, keys):
    for key in reversed(keys):
        name = key.lstrip("-")
        nulls = [row for row in rows if row.text[name] is None]
        nans = [row for row in rows if row.text[name] == "nan"]
        others = [row for row in rows if row.text[name] not in (None, "nan")]
        rows = sorted(others, key=lambda row: row.ticks[name], reverse=key != name) + nans + nulls
    return rows


def random_shape(rng, view, must_show=(), may_round=False):
    """Narrows the view by random options. Rows without an order get one only from a sort that ends with
    the unique `id`."""
    names, view = view.names, replace(view, options={})
    shown = rng.sample(names, rng.randint(1, min(3, len(names))))
    shown += [name for name in must_show if name not in shown]
    if (choice := rng.random()) < 0.8:
        view.names, view.options["cols"] = shown, ",".join(shown)
    elif choice < 0.9 and len(shown) < len(names):
        view.names = [name for name in names if name in shown]
        view.options["drop"] = ",".join(name for name in names if name not in shown)
    if may_round and rng.random() < 0.1:
        view.options["round"] = 1
    if rng.random() < 0.2:
        columns = dict.fromkeys([*rng.sample(names, min(2, len(names))), *["id"] * (not view.is_ordered)])
        keys = [rng.choice(["", "-"]) + name for name in columns]
        view.rows, view.is_ordered, view.options["sort"] = sort_rows(view.rows, keys), True, ",".join(keys)
    if rng.random() < 0.1:
        firsts = {}
        for row, texts in zip(view.rows, view.texts(), strict=True):
            firsts.setdefault(tuple(texts), row)
        view.rows, view.options["distinct"] = list(firsts.values()), ""
    if view.is_ordered and rng.random() < 0.15:
        view.options["offset"] = rng.choice([1, 3, 40])
        view.rows = view.rows[view.options["offset"] :]
    if view.is_ordered and rng.random() < 0.25:
        view.options["limit"] = rng.choice([1, 7, 30, 200])
        view.rows = view.rows[: view.options["limit"]]
    return view


def random_dialect(rng, view):
    """Options that change how the rows are written. No value in the tests needs quotes under any."""
    choices = {"header": "no", "sep": "pipe", "null": "NA", "eol": "crlf", "rename": f"{view.names[0]}:first"}
    return {name: value for name, value in choices.items() if rng.random() < 0.06}


def titles(view, dialect):
    return ["first", *view.names[1:]] if "rename" in dialect else view.names


def expected_lines(view, dialect, extension):
    """The lines before the rows, and those of the rows. A Parquet file's are those of `parquet_lines`."""
    names, texts = titles(view, dialect), view.texts()
    if extension == "parquet":
        return [repr(names)], [repr(row) for row in texts]
    if extension == "jsonl":
        keys = [f'"{name}":' for name in names]
        members = (map(str.__add__, keys, map(as_json, view.names, row)) for row in texts)
        return [], ["{" + ",".join(row) + "}" for row in members]
    null = dialect.get("null", "")
    texts = [[null if text is None else text for text in row] if None in row else row for row in texts]
    if extension == "dat":
        return [], ["".join(map(as_field, view.names, row)) for row in texts]
    separator = "|" if "sep" in dialect else "," if extension == "csv" else "\t"
    return [separator.join(names)] * ("header" not in dialect), list(map(separator.join, texts))


def parquet_lines(table):
    columns = [map(printed, column.to_pylist()) for column in table.columns]
    return [repr(table.column_names), *(repr(list(row)) for row in zip(*columns, strict=True))]
