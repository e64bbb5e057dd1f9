"""The filter language in plain Python: random filters, their spellings, and their truth per row.

Values are Python's own: exact numbers are integers in their column's unit, text is str, a struct is
a dict, a list is a list, and a map is a list of pairs. A truth is True, False or None.
"""

import datetime
import functools
import math
import operator
import re
from dataclasses import dataclass, field
from fractions import Fraction
from urllib.parse import quote

import numpy as np

COMPARISONS = {
    "=": ("eq", operator.eq),
    "!=": ("ne", operator.ne),
    "<": ("lt", operator.lt),
    "<=": ("le", operator.le),
    ">": ("gt", operator.gt),
    ">=": ("ge", operator.ge),
}
ANY = object()  # a step into every element of a list
DAY_NANOS = 86400 * 10**9
KEYS = object()  # a step into every key of a map


@dataclass(frozen=True)
class Key:
    name: str


def decimal_text(number):
    """All the digits of a fraction whose denominator divides a power of ten."""
    places = 0
    while 10**places % number.denominator:
        places += 1
    digits = str(abs(number.numerator) * 10**places // number.denominator).zfill(places + 1)
    return "-" * (number < 0) + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)


class Kind:
    """How a column's values compare, and which literals lie near one. A literal is (meaning, text)."""

    family = None
    operators = ()

    def meaning(self, value):
        return value


class Exact(Kind):
    family = "number"

    def __init__(self, scale=0):
        self.unit = Fraction(1, 10**scale) if scale else 1

    def meaning(self, value):
        return value * self.unit

    def literal(self, rng, value):
        nudge = rng.choice([0] * 8 + [1, -1, Fraction(1, 2), Fraction(-1, 1000), 10**45, -(10**80)])
        number = (value + nudge) * self.unit
        text = decimal_text(number) if rng.random() < 0.8 else decimal_text(Fraction(number, 1000)) + "E3"
        return (int(number) if number.denominator == 1 else number), text


class Padded(Exact):
    def meaning(self, value):
        return int(value)

    def literal(self, rng, value):
        return (int(value), value) if rng.random() < 0.5 else super().literal(rng, int(value))


class WrittenDecimal(Exact):
    def meaning(self, value):
        return Fraction(value)

    def literal(self, rng, value):
        return Exact(2).literal(rng, int(Fraction(value) * 100))


class Real(Kind):
    family = "number"
    operators = ("is nan",) * 2

    def __init__(self, rounded):
        self.rounded = rounded

    def literal(self, rng, value):
        value = rng.choice([value] * 8 + [0.0, -0.0, 0.1, math.inf, -math.inf, math.nan])
        return float(self.rounded(value)), str(self.rounded(value))


def day_of(nanos):
    return datetime.date(1970, 1, 1) + datetime.timedelta(nanos // DAY_NANOS)


def relative_day(rng, day, today):
    word, back = rng.choice([("today", 0), ("yesterday", 1)])
    weeks, days = divmod((day - today).days + back, 7)
    return word + f"{weeks:+}w" * bool(weeks) + f"{days:+}d" * bool(days)


def random_period(rng, nanos, today):
    """Its text, and its test."""
    period = day_of(nanos).isoformat()[: rng.choice([4, 7, 10, 10])]
    is_relative = today and len(period) == 10 and rng.random() < 0.5
    text = relative_day(rng, day_of(nanos), today) if is_relative else period
    return text, lambda v: day_of(v).isoformat().startswith(period)


class Moment(Kind):
    family = "moment"
    operators = ("on",) * 2

    def __init__(self, tick_seconds, today=None):
        """With the day that the mount has pinned, some literals count from it."""
        self.today = today
        self.tick_nanos = int(tick_seconds * 10**9)

    def meaning(self, value):
        return value * self.tick_nanos

    def literal(self, rng, value):
        if self.today and rng.random() < 0.2:
            days, hours = self.meaning(value) // DAY_NANOS, rng.choice([0, 0, 2, -24])
            text = relative_day(rng, day_of(self.meaning(value)), self.today) + f"{hours:+}h" * bool(hours)
            return days * DAY_NANOS + hours * DAY_NANOS // 24, text
        nanos = self.meaning(value) + sum(rng.choice([0, 0, 0, 1, -1]) * n for n in (self.tick_nanos, 1))
        minutes = rng.choice([0, 0, 0, 90, -480])
        seconds, fraction = divmod(nanos + minutes * 60 * 10**9, 10**9)
        moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)
        text = moment.isoformat(rng.choice("T ")) + f".{fraction:09}".rstrip("0.")
        if minutes:
            return nanos, f"{text}{'+' if minutes > 0 else '-'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
        return nanos, text[:10] if text.endswith("00:00:00") else text + rng.choice(["", "Z"])


class WrittenMoment(Moment):
    def meaning(self, value):
        return int(datetime.datetime.fromisoformat(value + "Z").timestamp()) * 10**9


class Boolean(Kind):
    family = "boolean"

    def literal(self, rng, value):
        return value, str(value).lower()


class WrittenBoolean(Boolean):
    def meaning(self, value):
        return value.lower() == "true"

    def literal(self, rng, value):
        return super().literal(rng, self.meaning(value))


class Text(Kind):
    """Python orders str by code point, which is the bytewise order of UTF-8."""

    family = "text"
    operators = ("starts", "ends", "contains", "like", "like", "ilike", "~")

    def literal(self, rng, value):
        value = rng.choice([value] * 4 + [value[:-1], value + "a"])
        return value, value


class Binary(Kind):
    family = "binary"
    operators = ("starts", "ends", "contains")

    def literal(self, rng, value):
        value = rng.choice([value] * 4 + [value[:-1], value + b"\0"])
        return value, self.spell(value)

    @staticmethod
    def spell(value):
        return "".join(chr(byte) if 32 <= byte < 127 and byte != 92 else f"\\x{byte:02X}" for byte in value)


INTEGER, TEXT, FLOAT, DOUBLE = Exact(), Text(), Real(np.float32), Real(float)
NO_LIST = object()


def reach(value, steps):
    """The values that a path leads to, with NO_LIST for each NULL list on the way."""
    if not steps:
        return [value]
    step, rest = steps[0], steps[1:]
    if step is ANY or step is KEYS:
        if value is None:
            return [NO_LIST]
        return [found for item in value for found in reach(item[0] if step is KEYS else item, rest)]
    if value is None:
        return reach(None, rest)
    return reach(dict(value).get(step.name) if isinstance(step, Key) else value[step], rest)


@dataclass
class Path:
    steps: tuple
    kind: Kind | None  # None for a nested field, which can only be NULL or not
    reached: list = field(default_factory=list)  # per row
    values: list = field(default_factory=list)

    def over(self, rows):
        reached = [reach(row, self.steps) for row in rows]
        values = [value for row in reached for value in row if value is not None and value is not NO_LIST]
        return Path(self.steps, self.kind, reached, values)

    @functools.cached_property
    def meanings(self):
        return {value: self.kind.meaning(value) for value in self.values}

    def truths(self, test, if_null):
        """Per row. Each distinct value is tested once."""
        known = {None: if_null, NO_LIST: None}
        if self.kind is None:
            return [
                either([known[v] if v is None or v is NO_LIST else False for v in row])
                for row in self.reached
            ]
        known |= {value: bool(test(meaning)) for value, meaning in self.meanings.items()}
        if self.is_many:
            return [either([known[value] for value in row]) for row in self.reached]
        return [known[value] for (value,) in self.reached]

    @functools.cached_property
    def is_many(self):
        return ANY in self.steps or KEYS in self.steps

    @functools.cached_property
    def names(self):
        return [getattr(step, "name", step) for step in self.steps if step is not ANY and step is not KEYS]

    def sql(self, rng):
        return ".".join(n if n.isidentifier() and rng.random() < 0.7 else f'"{n}"' for n in self.names)


def either(truths):
    truths = set(truths)
    return True if True in truths else None if None in truths else False


def negated(truths):
    return [None if truth is None else not truth for truth in truths]


def both(truths):
    return False if False in truths else None if None in truths else True


@dataclass
class Filter:
    truths: list
    sql: str
    segments: list = field(default_factory=list)  # other spellings, each one segment


def sql_value(rng, kind, text):
    if kind.family in ("number", "moment", "boolean") and text not in ("nan", "inf") and rng.random() < 0.6:
        return text
    if "/" in text or "\n" in text or rng.random() < 0.1:
        return "E'" + "".join(f"\\x{ord(c):02x}" if c in "/\\'\n" else c for c in text) + "'"
    return "'" + text.replace("'", "''") + "'"


def random_pattern(rng, op, value):
    """The operator's text, and its test."""
    first, end = sorted(rng.randint(0, len(value)) for _ in range(2))
    if op == "starts":
        return value[:end], lambda v: v.startswith(value[:end])
    if op == "ends":
        return value[first:], lambda v: v.endswith(value[first:])
    if op == "contains":
        return value[first:end], lambda v: value[first:end] in v
    if op == "~":
        head, middle, tail = map(re.escape, (value[:first], value[first:end], value[end:]))
        text = rng.choice(
            [f"^{head}", f"^{head}.?{tail}", f"{middle}[0-4]", f"^{head}x?|{tail}$", f"^{head}q*"]
        )
        return text, lambda v: bool(re.search(text.replace(f"|{tail}$", f"|{tail}\\Z"), v))
    pieces = [value[:first], value[first:end], value[end:]]
    text = "".join(rng.choice([piece, piece, "%", "_" * len(piece), "%" + piece[1:]]) for piece in pieces)
    text = text.swapcase() if op == "ilike" else text
    fold = str.lower if op == "ilike" else str
    pattern = re.compile("".join({"%": ".*", "_": "."}.get(c) or re.escape(c) for c in fold(text)), re.DOTALL)
    return text, lambda v: bool(pattern.fullmatch(fold(v)))


def random_condition(rng, path):
    """An operator, its literals' texts, and its test of one value's meaning."""
    kind = path.kind
    ops = [*COMPARISONS, "=", "in", "in", "between", "is null", *kind.operators] if kind else ["is null"]
    if kind and not path.is_many:
        ops.append(rng.choice(["is max", "is min"]))
    op = "has" if path.steps[-1] is KEYS else rng.choice(ops)
    if path.steps[-1] is ANY and op in ("=", "is null"):
        op = "has"
    if op in ("is max", "is min"):
        ordered = [meaning for meaning in path.meanings.values() if meaning == meaning]
        extreme = (max if op == "is max" else min)(ordered)
        return op, [], lambda v: v == extreme
    if op == "on":
        text, test = random_period(rng, kind.meaning(rng.choice(path.values)), kind.today)
        return op, [text], test
    if op.startswith("is "):
        return op, [], (lambda v: op == "is nan" and math.isnan(v))
    if op in kind.operators:
        text, test = random_pattern(rng, op, rng.choice(path.values))
        return op, [text if isinstance(text, str) else kind.spell(text)], test
    count = {"in": rng.randint(1, 5), "between": 2}.get(op, 1)
    meanings, texts = zip(*(kind.literal(rng, rng.choice(path.values)) for _ in range(count)), strict=True)
    if op in ("in", "has"):
        return op, texts, lambda v: v == v and v in meanings  # `in` would find a NaN by identity
    if op == "between":
        return op, texts, lambda v: meanings[0] <= v <= meanings[1]
    return op, texts, lambda v: COMPARISONS[op][1](v, meanings[0])


def random_test(rng, paths):
    path = rng.choice(paths)
    op, texts, test = random_condition(rng, path)
    truths = path.truths(test, True if op == "is null" else None)
    values = [sql_value(rng, path.kind, text) for text in texts]
    operand = f"({', '.join(values)})" if op == "in" else " and ".join(values)
    sql = f"{path.sql(rng)} {rng.choice([op, op.upper()])} {operand}".rstrip()
    name = ".".join(quote(name, safe="") for name in path.names)
    name = name.upper() if rng.random() < 0.1 and len(path.names) == 1 else name
    words = ",".join(quote(text, safe=":+-") for text in texts)
    word = f"{COMPARISONS.get(op, [op])[0]}.{words}" if texts else op.replace(" ", ".")
    has_word = op != "~"
    if rng.random() < 0.3:
        return Filter(negated(truths), f"not {sql}", [f"{name}.not.{word}"] * has_word)
    return Filter(
        truths, sql, [f"{name}.{word}"] * has_word + [name + op + words] * (op in COMPARISONS or op == "~")
    )


def random_pair(rng, paths):
    left = rng.choice([path for path in paths if path.kind and path.steps[-1] is not KEYS])
    right = rng.choice(
        [p for p in paths if p.kind and p.kind.family == left.kind.family and not p.is_many] or [left]
    )
    op = rng.choice(list(COMPARISONS))

    def meaning(path, other, value):
        number = path.meanings[value]
        is_decimal = type(number) is Fraction
        return float(other.kind.rounded(number)) if is_decimal and isinstance(other.kind, Real) else number

    def truth(a, b):
        if a is None or a is NO_LIST or b is None:
            return None
        return COMPARISONS[op][1](meaning(left, right, a), meaning(right, left, b))

    rows = zip(left.reached, right.reached, strict=True)
    truths = [either([truth(a, a if left is right else other[0]) for a in own]) for own, other in rows]
    return Filter(truths, f"{left.sql(rng)} {op} {right.sql(rng)}")


def random_filter(rng, paths, depth):
    if depth == 0 or rng.random() < 0.35:
        return (random_pair if rng.random() < 0.12 else random_test)(rng, paths)
    if rng.random() < 0.25:  # bounds on one column merge
        paths = [rng.choice([path for path in paths if path.kind and path.steps[-1] is not KEYS])]
    parts = [random_filter(rng, paths, depth - 1) for _ in range(rng.choice([2, 2, 3]))]
    word, combine = rng.choice([(" and ", both), (" or ", either)])
    truths = [combine(row) for row in zip(*(part.truths for part in parts), strict=True)]
    sql = "(" + word.join(part.sql for part in parts) + ")"
    return Filter(negated(truths), f"not {sql}") if rng.random() < 0.3 else Filter(truths, sql)


def random_view(rng, paths):
    """One or two segments, and the positions of the rows that they select."""
    while True:
        filters = [random_filter(rng, paths, rng.choice([0, 0, 1, 2])) for _ in range(rng.choice([1, 1, 2]))]
        segments = [rng.choice([each.sql, *each.segments]) for each in filters]
        if all(len(segment.encode()) <= 255 for segment in segments):
            rows = zip(*(each.truths for each in filters), strict=True)
            return "/".join(segments), [position for position, truths in enumerate(rows) if all(truths)]
