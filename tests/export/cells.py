"""One table of cells, for the tests of every export that reads text.

For each cell, an export must give the answer of `predict`, or stop. If `predict` refuses a cell,
the export must stop too. The table does not say what a cell means: `predict` is asked.
"""

import math
import warnings
from functools import cache
from typing import NamedTuple

import treexml
from treexml.data.attribute import Attribute
from treexml.formats.records import RecordReader
from treexml.tree import ROOT, KnownSplit, SubsetSplit, ThresholdSplit, TreeBuilder


class Column(NamedTuple):
    attribute: Attribute
    standard: list[str]  # The cells that every export must answer.
    others: list[str]  # The cells at which an export may stop instead.
    asks_if_known: bool  # Whether the tree begins with a known split.

    @property
    def cells(self):
        return self.standard + self.others


def _column(kind, standard, others="", labels="", asks_if_known=False, **more):
    """Cells and labels are separated by bars, or by line breaks with their indentation."""

    def split(text):
        return text.replace("\n        ", "|").split("|") if text else []

    attribute = Attribute("x", kind, tuple(split(labels)), **more)
    return Column(attribute, split(standard), split(others), asks_if_known)


def _labels(labels, standard, others="", **more):
    return _column("nominal", f"{labels}|{standard}", others, labels, **more)


_BINS = (("<=30", 30.0), ("Over 30", 5000.0), ("Älter", 77.0))

COLUMNS = {
    "number": _column(
        "numeric",
        """12|-3.5|+7|.5|5.|1E3|007| 1.200\t|61.386768|61.38676800|6.1386768e1|61.38676800000001
        inf|-Infinity|TRUE|false|lots|-|NA|n/a|NaN|?|""",
        """1,5|1,5E-2|1 200|1\xa0200,5|1'200.5|1,200|1,234.5|1.234,5|1.234.567|12,34,567|1,2,3|1 20
        1e999|-1e999|1e-999|1e5e3|1e|1.2.3|0x10|1_000|1d|1f|13:45
        １２|１２．５|−4|١٢|𝟏𝟐|½|²|\xa012|12\u3000|\u200912|\x8512|\ufeff12|12\u200b
        \u3000true|inf\xa0|ｉｎｆ|élevé|12 kg|$5|5%|EUR 60|<60|> 60|~60|60+|10-20|about 60""",
    ),
    "marks and bins": _column(
        "numeric",
        "-999|-999.00|-9.99e2|-998|1E+30|n.a. 1|none|<=30| over 30|Älter|41",
        "<=31|N.A. 1|NONE|-999,0|－９９９|Over\xa030|ÄLTER|A\u0308lter|Ａ\u0308lter",
        missing_marks=("-999", "1e30", "n.a. 1", "none"),
        bins=_BINS,
    ),
    "inches": _column("numeric", '13.3"|14 "|15', "5'11\"", unit='"'),
    "decimal point": _column(
        "numeric",
        "1,200|-1,234|1,234.5|12,345,678|1.200|1200|0.5",
        "1,5|0,125|1234,567|1,2345|1,200,|1,200.5,5|,200|12,34,567|1.234,5|1,200e1|+1,200",
        notation="decimal-point",
    ),
    "decimal comma": _column(
        "numeric",
        "1.5|1.25|0.120|1200|1200.500",
        "1.200|-1.234|1.200e1|1,5|1,200|1.234,5|1.234.567",
        notation="decimal-comma",
    ),
    "kilometres": _column(
        "numeric",
        "45 km|45km| 45.5 km |-3 km|46|-999 km|9999 km|far",
        """45 KM|45 mi|45 m|km 45|km|45 km/h|45  km|45\xa0km|1e3 km|inf km|4 5 km|45km3|45 km km
        45. km|<45 km|４５ km|1,200 km""",
        unit="km",
        missing_marks=("-999", "9999 km"),
    ),
    "dollars": _column(
        "numeric",
        "$5|$ 6|-$7|$-8|9$|$1,250|-$1,250.50|1,251|10|free",
        "€5|US$5|5 USD|$5$|$$5|-$-5|+$5|($5)|$1e3|$|$1,25|$5k|$5.|＄5|$(5)",
        unit="$",
        notation="decimal-point",
    ),
    "euros": _column(
        "numeric", "12 €|€13|1.5 €", "1.200 €|€1.200|12,5 €", unit="€", notation="decimal-comma"
    ),
    "percent": _column(
        "numeric", "9.48%|0.0948|9.48|-0.7 %|57%|1.1%", "9,48%|9.48％|9.48‰|%5|5%%|1e1%", unit="%"
    ),
    "per area": _column("numeric", "36698元/㎡|36699", "36698元|36698元/m2", unit="元/㎡"),
    "years": _column("numeric", "2 years|3", "1 year|2 year", unit="years"),
    "clock": _column(
        "numeric",
        "13:45|13:45:01|09:05|never|true",
        """9:05|1345|1345.0|13.45|1:45 PM|12:00 am|13:00 pm|13:60|24:00|25:00|9:05:01,5|１３:４５
        inf|2h""",
        notation="clock",
        unit="seconds",
    ),
    "duration": _column(
        "numeric",
        "90|91.5|00:01:32|2h 50m|2h51m|3H|45m|142 min|1h 5min|1d 2h 3m 4s|7s|false",
        """36:00:00|45:30|0:02|2 days 01:00:00|-0:30|1.5h|-2h|2 hours|2h 50|50m 2h|2h 2h|2 50m|2hm
        h50m|5ms|2h  50m|1,200|inf|1234567890123456h|-1.0|0|00:00|0s""",
        unit="seconds",
        missing_marks=("-1", "0"),
    ),
    "date": _column(
        "date",
        """2024-01-31| 2024-02-29\r|2000-02-29|2024-03-01T12:00|2024-03-01 12:00:00
        2024-03-01T12:00Z|2024-03-01 13:00:00+01|2024-03-01T13:30+0130|2024-03-01 10:30:00 -01:30
        2024-03-01 13:00:00.000+01|2024-03-01T12:00:00.0000009|2024-03-01T11:59:59.9999999Z
        2024-03-01 12:00:00.000001|2024-03-01T11:00:00.5-01|soon|NA|""",
        """2024-1-5|2024/01/31|2024年1月31日|31.01.2024|1.2.24|31/01/2024|01/02/2024|13-Jan-20
        2024-01|2024-13
        Jan 13, 2020|3-Sept-49|3-Mär-24|24-01-31|20240131|1/31/2024 1:45 PM|2024-01-31 09:30 UTC
        2023-02-29|2024-04-31|2024-13-01|2024-00-10|0000-01-01|0099-01-01|2024-01-31T24:00
        2024-01-31T09:61|2024-01-31T23:59:60|2024-01-31T09|2024-01-31T09:30+25:00|2024-01-31Z
        ２０２４-01-31|\u30002024-01-31|<2024-01-31|infinity|-inf
        3-Sep-50|31.01.2024, 13:45:10|13 January 1999""",
    ),
    "day first": _column(
        "date",
        "2024-02-01|9999-12-31|9999-12-31T00:00:00|9999-12-31 00:00:00+00:00",
        "01/02/2024|2/13/2024|18-08-20|31.12.9999",
        notation="day-first",
        missing_marks=("9999-12-31",),
    ),
    "month first": _column("date", "2024-01-02", "01/02/2024|13/2/2024", notation="month-first"),
    "words": _labels(
        "New York|São\xa0Paulo|Office|Ab|aB|Strasse|izmir",
        "new york| NEW YORK\r|São Paulo|ab|AB|Boston|Zürich|北京|Москва|Côte d’Ivoire|?|NA|",
        """New\xa0York|New\u3000York|New\u202fYork|New  York|New\tYork|Office\u3000|\u2003Office
        Office\x85|Office\xa0|Office\u200b|\ufeffOffice|Ｏｆｆｉｃｅ|Oﬃce|𝐎ffice|Straße|STRAẞE
        İzmir|i\u0307zmir|ızmir|New Yor\u212a|😀""",
    ),
    "accents": _labels(
        "École|да|Οδός|がく|서울|ＡＢ|Straße",
        "école|ÉCOLE|E\u0301cole|Да|дА|ΟΔΌΣ|Ecole|Évry|Дон|부산|ab|STRASSE",
        "οδόσ|か\u3099く|\u1109\u1165울|ｶﾞｸ|Ａb|e\u0341cole",
    ),
    "booleans": _labels("no|yes", "YES|true|N|f|1|0.0|2|1f|5 a day|ja|-", "１|1．0|ｙ|\u3000y"),
    "no booleans": _labels("F|M", "f|false|0|t"),
    "marks among labels": _labels(
        "Na|Unknown|K", "na| Na|NA|NA |unknown|UNKNOWN", "NA\u3000", missing_marks=("unknown",)
    ),
    "in quotes": _labels("'a b'|' d '|'5'|c", "a b|'A B'|A B| a b | d |d|5|5.0", "５"),
    "numbers as labels": _labels(
        "0.3|1200|007|none|5more",
        "0.30|1.2e3|7|8|NONE|6more|2d",
        "0,3|1,200|1 200|7,|１２００|⑦|٧|0.29999999999999999|1e999|7 km",
    ),
    "marked codes": _labels("1|2", "3", "N.A. 1|n.a. 1", missing_marks=("n.a. 1",)),
    "commas in labels": _labels("1,5|2|1.200,5", "1.5|2.00|1200.5", "1.500|1.50|1,50|15e-1|3|2,0"),
    "dates as labels": _labels(
        "31.01.2024|2024-06-30|8:00",
        "2024-01-31| 31.01.2024|08:00|unknown",
        "30/06/2024|Jan 31, 2024|2024-02-01|2024-01-31T00:00Z|8:00 AM",
    ),
    "tick box": _labels(
        "Dog|Na",
        "dog|Cat|北京|na|NA| N/A |n/A|nan|null|?| ||none|None|-9|-9.0",
        "\u3000|NA\xa0|ＮＡ|Ｄｏｇ|\u200b",
        missing_marks=("none", "-9"),
        asks_if_known=True,
    ),
    "ticked number": _labels("1|2", "1.0|3|x|nan|NULL|na|", "1,0|ｎａｎ", asks_if_known=True),
    "no labels": _column("nominal", "any|7|NA|nan|", "\u3000", asks_if_known=True),
    "optional number": _column(
        "numeric", "5|-inf|word|NA|-9|", "<5|5,5", missing_marks=("-9",), asks_if_known=True
    ),
    "optional date": _column("date", "2024-01-31|soon|", "31.01.2024", asks_if_known=True),
}


def _splits(column):
    """Return splits that tell apart all values of the cells, and the gaps between those."""
    attribute = column.attribute
    if attribute.is_coded:
        groups = tuple((code,) for code in range(len(attribute.values)))
        return [SubsetSplit(0, groups)] if groups else []
    reader, values = RecordReader([attribute], 0, [0], False), {0.0}
    for cell in column.cells:
        values.add(_quietly(reader.convert_record, {"x": cell}, default={0: 0.0})[0])
    finite = sorted(filter(math.isfinite, values))
    return [ThresholdSplit(0, value, strict) for value in finite for strict in (True, False)]


@cache
def telling_apart(name):
    """Return a model of the column `x` whose probabilities differ for any two values.

    A value has a class to itself, and a missing or unseen one has a blend.
    """
    column = COLUMNS[name]
    splits = _splits(column)
    n_classes = sum(split.n_branches - 1 for split in splits) + 1 + column.asks_if_known
    target = Attribute("class", "nominal", tuple(f"class {k}" for k in range(n_classes)))
    builder, leaves = TreeBuilder([column.attribute, target], 1), [ROOT]
    if column.asks_if_known:
        leaves = list(builder.split(ROOT, KnownSplit(0)))[::-1]
    for split in splits:
        leaves += builder.split(leaves.pop(), split)
    for label, leaf in enumerate(leaves):
        builder.leaf(leaf, label=label)
    return treexml.Model(builder.build())


@cache
def predicted(name, cell):
    """Return the probabilities that `predict` gives for a cell, or None if it refuses the cell."""
    (probabilities,) = _quietly(telling_apart(name).predict_proba, [{"x": cell}], default=[None])
    return probabilities


def _quietly(function, argument, default):
    with warnings.catch_warnings(action="ignore", category=treexml.TreeXMLWarning):
        try:
            return function(argument)
        except treexml.DataError:
            return default
