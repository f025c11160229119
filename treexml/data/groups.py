"""Finding the rows that belong together: those of one subject, and copies of one row.

A tree can recognise a held-out row by its relatives among the training rows, and then scores better
than it will on new rows. So such rows get one group number, and every fold keeps a group whole.
"""

import random
import re

import numpy as np

from treexml.data.dataset import Array, Dataset, SparseColumn, are_whole

# Subjects.

_SUBJECT_NAME = re.compile(
    r"(?i)id|(?:patient|u?subj(?:ect)?|participant|respondent|person|individual|customer|client"
    r"|user|member|account|employee|student|pupil|household|family|animal|speaker|患者|用户|客户)"
    r"[ _.-]?(?:id|key|no\.?|nr|num(?:ber)?|code|name|#|编号)?"
)
_ID_NAME = re.compile(r".*[a-z]I[dD]|(?i:(?:.*[ _.-])?(?:uu)?id|id[ _.-].*|.*编号)")
_FEWEST_SUBJECTS = 10
_MOST_ROWS_OF_A_SUBJECT = 50  # On average. A value with more rows is a category worth testing.


def named_as_subjects(data: Dataset) -> list[int]:
    """Return the columns that are named as subjects are, and then those named as identifiers."""
    return [
        index
        for pattern in (_SUBJECT_NAME, _ID_NAME)
        for index, attribute in enumerate(data.attributes)
        if pattern.fullmatch(attribute.name)
    ]


def may_hold_subjects(data: Dataset, index: int) -> bool:
    """Whether a column has many labels or whole numbers, with a few rows to each.

    Unless it is named as subjects are, it needs more values than rows to each. The 20 shops of a
    `store_id`, with 40 rows each, are categories that new rows will have too.
    """
    attribute, known = data.attributes[index], data.known_values(index)
    if not attribute.is_coded and not (attribute.measure == "number" and are_whole(known)):
        return False
    n_values = len(np.unique(known))
    rows_to_each = _MOST_ROWS_OF_A_SUBJECT
    if not _SUBJECT_NAME.fullmatch(attribute.name):
        rows_to_each = min(rows_to_each, n_values)
    return _FEWEST_SUBJECTS <= n_values < len(known) <= rows_to_each * n_values


def group_numbers(data: Dataset, index: int) -> Array:
    """Number the rows by their value in a column. A row without one is a group of its own."""
    groups = np.unique(data.array(index), return_inverse=True)[1]
    return np.where(data.known(index), groups, len(data) + np.arange(len(data)))


def design_effect(groups: Array, targets: Array, are_classes: bool) -> float:
    """Return how many rows tell as much about the target as one independent row would (Kish).

    That is k if each subject's k rows have one target, and 1 if they are no more alike than others.
    """
    if are_classes:  # The sums below for one-hot vectors, without making them.
        shares, sizes = np.bincount(targets) / len(targets), np.bincount(groups)
        counts = np.unique(groups * len(shares) + targets, return_counts=True)[1]
        together = counts @ counts - 2 * sizes[groups] @ shares[targets]
        together += (sizes @ sizes) * (shares @ shares)
        alone = len(targets) * (1 - shares @ shares)
    else:
        offsets = targets - targets.mean()
        together, alone = (np.bincount(groups, offsets) ** 2).sum(), (offsets**2).sum()
    return max(1.0, float(together / alone)) if alone > 0 else 1.0


# Copies. A row's *pattern* is its values in the columns that a tree may test.

_FEWEST_PATTERNS = 15  # Among fewer, rows coincide by nature.
_LEAST_SHARE_COPIED = 0.05  # Of some class's rows. Fewer copies change no score.
_FEWEST_COPIES = 10
_MOST_BY_CHANCE = 0.05  # Rows are copies if chance explains less than this share of the repeats.
_FEWEST_MULTIPLES = 20  # This many counts are not all multiples of one number by chance.
_MOST_TREATMENTS = 100  # An experiment with more does not give each one's result every time.
_ROWS_OF_A_CATEGORY = 8  # On average. A label with fewer rows may be the name of a copied row.


def find_copies(data: Dataset, target: int) -> Array | None:
    """Return a group number for each row, which its copies share; or None if there are few copies.

    Equal rows are not always copies: 2,201 people on the Titanic fall into 14 patterns. They are
    copies if their values are too rare to meet by chance, or if a whole class has been repeated.
    """
    features = [i for i, a in enumerate(data.attributes) if i != target and a.is_testable]
    if len(data) < _FEWEST_PATTERNS + _FEWEST_COPIES:
        return None
    patterns = np.unique(_hash_rows(data, features), return_inverse=True)[1]
    n_patterns, is_coded = int(patterns.max()) + 1, data.attributes[target].is_coded
    if not _FEWEST_PATTERNS <= n_patterns <= len(data) - _FEWEST_COPIES:
        return None
    classes = data.array(target) if is_coded else np.zeros(len(data), np.intp)
    targets = np.unique(data.array(target), return_inverse=True)[1]
    whole_rows = np.unique(patterns * len(data) + targets, return_inverse=True)[1]
    if not _are_many_copies(whole_rows, classes) or _is_lookup_table(data, features, patterns):
        return None
    is_copied = _are_too_rare_to_coincide(data, features, patterns, whole_rows)
    groups = np.where(is_copied[patterns], patterns, n_patterns + _repeats(whole_rows, classes))
    return groups if _are_many_copies(groups, classes) else None


def times_given(copies: Array, targets: Array, are_classes: bool) -> float:
    """Return how often a typical row is given: the median in each class, averaged over the classes.

    The design effect would not do, since one much repeated row would make it large for all rows.
    """
    times = np.bincount(copies)[copies]
    classes = targets if are_classes else np.zeros(len(times))
    return float(np.mean([np.median(times[classes == label]) for label in np.unique(classes)]))


def random_bits(n: int) -> Array:
    """Return uint64 [n], always the same. Importing `numpy.random` would slow every small build."""
    return np.frombuffer(random.Random(0).randbytes(8 * n), "<u8")


def _hash_rows(data: Dataset, columns: list[int]) -> Array:
    """Return uint64 [n_rows], equal for rows with equal values. A zero adds nothing to a hash."""
    hashes = np.zeros(len(data), np.uint64)
    factors = random_bits(2 * len(columns)).reshape(-1, 2) | np.uint64(1)
    for index, (first, second) in zip(columns, factors, strict=True):
        column = data.columns[index]
        values = column.values if isinstance(column, SparseColumn) else column
        rows = column.rows if isinstance(column, SparseColumn) else slice(None)
        bits = np.where(np.isnan(values), np.nan, values + np.float64(0)).view(np.uint64)
        # Round numbers differ only in their high bits, which the shifts bring down.
        mixed = (bits ^ bits >> np.uint64(32)) * first
        hashes[rows] += (mixed ^ mixed >> np.uint64(32)) * second
    return hashes


def _are_many_copies(groups: Array, classes: Array) -> bool:
    is_copy = np.ones(len(groups), bool)
    is_copy[np.unique(groups, return_index=True)[1]] = False
    least = np.maximum(_LEAST_SHARE_COPIED * np.bincount(classes), _FEWEST_COPIES)
    return bool((np.bincount(classes, is_copy) >= least).any())


def _is_lookup_table(data: Dataset, features: list[int], patterns: Array) -> bool:
    """Whether one column of categories decides all the others, as a product does its price.

    If all its labels come equally often, they are rather the names of rows that were copied.
    """
    sizes = np.bincount(patterns)
    if sizes.mean() < _ROWS_OF_A_CATEGORY or not np.ptp(sizes):
        return False
    return any(
        len(np.unique(data.array(index))) == len(sizes)
        for index in features
        if data.attributes[index].is_coded
    )


def _are_too_rare_to_coincide(
    data: Dataset, features: list[int], patterns: Array, whole_rows: Array
) -> Array:
    """Return, by pattern, whether its rows agree on the target and are too many for chance.

    Chance takes the columns for independent. Where they are not, it seems to explain too little;
    but rows that meet by nature often differ in the target, which copies never do.
    """
    _, first_rows, sizes = np.unique(patterns, return_index=True, return_counts=True)
    expected = np.full(len(sizes), float(len(data)))
    for index in features:
        cells = data.array(index)[first_rows]
        _, values, counts = np.unique(cells, return_inverse=True, return_counts=True)
        expected *= counts[values] / len(cells)
    is_rare = expected < _MOST_BY_CHANCE * (sizes - 1)
    agree = np.bincount(whole_rows)[whole_rows[first_rows]] == sizes
    result: Array = is_rare & agree & ((is_rare & agree).sum() > (is_rare & ~agree).sum())
    return result


def _repeats(whole_rows: Array, classes: Array) -> Array:
    """Return a number for each row. In a table or class given k times, k equal rows share one.

    It then holds every row a multiple of k times. But a few rows that all come equally often may as
    well be the replicates of a designed experiment.
    """
    _, first_rows, sizes = np.unique(whole_rows, return_index=True, return_counts=True)
    times = np.ones(len(sizes), np.intp)
    by_class = (classes[first_rows] == label for label in np.unique(classes))
    for part in (np.ones(len(sizes), bool), *by_class):
        if part.sum() >= (_FEWEST_MULTIPLES if np.ptp(sizes[part]) else _MOST_TREATMENTS):
            times[part] = np.gcd.reduce(sizes[part])
    places = np.argsort(np.argsort(whole_rows, kind="stable"))  # Equal rows get adjacent places.
    starts = (sizes.cumsum() - sizes)[whole_rows]
    result: Array = places - (places - starts) % times[whole_rows]
    return result
