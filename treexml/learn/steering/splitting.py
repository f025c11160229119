"""Splits that meet the user's wishes, worked out on a node's true rows.

The kernels choose splits quickly, but from weights that costs have changed, and they leave out what
only steering needs. `SplitMaker.adjust` has the last word on each of their splits. It gives it a
default branch for `monotone`, rounds its cut, and sees that every branch has enough rows. Those
changes move rows, so the splits below must be checked against `min_leaf` again too.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.draft import Draft
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.targets import NumberTarget
from treexml.learn.grower import Grower, GrowingNode
from treexml.learn.losses import Moments, log_losses
from treexml.learn.steering.counting import Place, RowCounter
from treexml.learn.steering.rounding import round_cuts
from treexml.learn.steering.wishes import Wishes
from treexml.tree import ROOT, KnownSplit, Split, SubsetSplit, ThresholdSplit
from treexml.tree.routing import Rows

# The data support two splits about as well if their log likelihoods differ by no more than this,
_NATS_OF_DOUBT = 2.0
_MOST_GAIN_LOST = 0.25  # but rounding never gives up more than this fraction of a split's gain.
_MOST_CUTS = 1024  # A search of a column tries this many cuts at most.


class Adjusted(NamedTuple):
    split: Split | None  # None if no form of the split meets the wishes.
    # For each of its branches, the one of the original split whose subtree goes there. Without a
    # split, the one whose subtree takes the node's place.
    branches: list[int]


class SplitMaker:
    """Chooses splits, and adjusts them to the wishes."""

    def __init__(self, grower: Grower, counter: RowCounter, wishes: Wishes) -> None:
        self._grower, self._wishes, self._data = grower, wishes, grower.training.data
        self._target, self._signs = grower.table.target, wishes.signs
        self._rounds, self._min_leaf = grower.settings.round_thresholds, grower.settings.leaf_weight
        self._row_weight = max(1.0, float(self._data.weights.mean()))
        self._checks_every_split = bool(wishes.min_rows or self._signs or self._rounds)
        self._counter = counter
        self._typical_value = cache(self._find_typical_value)

    def growing_node(self, place: Place) -> GrowingNode:
        """Return the node as the kernels take it: with the class weights of any costs."""
        (indices, weights), costs = place.rows, self._grower.costs
        if not place.depth:
            return self._grower.root
        if costs is not None:
            weights = weights * costs.class_weights[self._target.values[indices]]
        return GrowingNode(Rows(indices, weights), place.depth)

    def _losses(self, statistics: Array) -> Array:
        """Return each node's squared error or, for classes, its log loss as costs weigh it."""
        if isinstance(self._target, NumberTarget):
            return Moments.of(self._target, statistics).squared_errors
        return log_losses(self._with_costs(statistics))

    def _with_costs(self, statistics: Array) -> Array:
        costs = self._grower.costs
        return statistics if costs is None else statistics * costs.class_weights

    # Choosing a split.

    def candidates(self, place: Place) -> dict[int, Split | None]:
        """Return the learner's split on each attribute, best first, before any adjustment."""
        return {c.attribute: c.split for c in self._grower.candidates(self.growing_node(place))}

    def best_split(
        self, place: Place, attribute: int, offered: Split | None, sample: Place | None = None
    ) -> Split | None:
        """Return the learner's `offered` split, adjusted, or else the best one in two branches.

        A `sample` of the rows makes the search for that one quicker.
        Return None if no split on the attribute meets the wishes.
        """
        if offered and (split := self.adjust(place, offered).split):
            return split
        if found := (sample and self._search(sample, attribute)) or self._search(place, attribute):
            return self.adjust(place, found).split
        return self._adjust(place, KnownSplit(attribute)).split

    def _search(self, place: Place, attribute: int) -> Split | None:
        if self._data.attributes[attribute].is_coded:
            return self._best_grouping(place, attribute)
        return self._best_cut(place, ThresholdSplit(attribute, 0.0))

    def _best_cut(self, place: Place, split: ThresholdSplit) -> ThresholdSplit | None:
        """Move a split to the allowed cut of least loss."""
        edges = self._counter.edges(place, split.attribute, _MOST_CUTS)
        losses = self._cut_losses(*self._counter.by_bin(place, split.attribute, edges), split)
        if not np.isfinite(losses).any():
            return None
        return replace(split, threshold=float(edges[losses.argmin()]), strict=False)

    def _best_grouping(self, place: Place, attribute: int) -> SubsetSplit | None:
        """Return the best allowed cut of the labels, which are sorted by rate unless ordered."""
        bins, missing = self._counter.by_bin(place, attribute)
        moments = Moments.of(self._target, bins)
        held, is_ordered = np.flatnonzero(moments.weights), self._data.attributes[attribute].ordered
        if not is_ordered:
            commonest = moments.sums.sum(axis=0).argmax()  # A number has just one output.
            held = held[moments.means[held, commonest].argsort(kind="stable")]
        losses = self._cut_losses(bins[held], missing, SubsetSplit(attribute, ()))
        if not np.isfinite(losses).any():
            return None
        codes, (low, high) = np.arange(len(bins)), np.split(held, [losses.argmin() + 1])
        if is_ordered:
            is_high = codes > (low[-1] + high[0]) // 2
        elif moments.weights[low].sum() < moments.weights[high].sum():
            is_high = ~np.isin(codes, low)  # Labels that no row holds join the heavier branch.
        else:
            is_high = np.isin(codes, high)
        groups = tuple(codes[~is_high].tolist()), tuple(codes[is_high].tolist())
        return SubsetSplit(attribute, groups)

    def _cut_losses(self, bins: Array, missing: Array, split: Split) -> Array:
        """Return the loss of a cut after each bin but the last, or infinity if it is not allowed.

        `split` gives the attribute and the default branch.
        """
        known = np.stack([bins[:-1].cumsum(axis=0), bins[:0:-1].cumsum(axis=0)[::-1]], axis=1)
        sides = self._counter.with_missing(known, missing, split.default).reshape(-1, len(missing))
        is_allowed = self._are_allowed(split.attribute, known.reshape(sides.shape), sides)
        return np.where(is_allowed, self._losses(sides).reshape(-1, 2).sum(axis=1), np.inf)

    def _are_allowed(self, attribute: int, known: Array, sides: Array) -> Array:
        """Whether each of some cuts meets the wishes.

        The arrays have two rows for each cut: the statistics of its low side and of its high side.
        `known` leaves out the missing values.
        """
        is_large = (self._counter.weights(known) > 0) & self._has_min_rows(sides)
        is_large &= self._has_min_leaf(sides)
        is_allowed: Array = is_large[::2] & is_large[1::2]
        if sign := self._signs.get(attribute):
            means = Moments.of(self._target, sides).means[:, -1]
            is_allowed &= sign * (means[1::2] - means[::2]) >= 0
        return is_allowed

    def _has_min_rows(self, statistics: Array) -> Array:
        return self._counter.weights(statistics) >= self._wishes.min_rows - EQUAL

    def _has_min_leaf(self, statistics: Array) -> Array:
        """As in the kernels, costs count towards `min_leaf`."""
        return self._counter.weights(self._with_costs(statistics)) >= self._min_leaf - EQUAL

    # Adjusting a split to the wishes.

    def adjust(self, place: Place, split: Split) -> Adjusted:
        """Make one of the learner's splits meet the wishes."""
        if self._checks_every_split or _is_retested(place.tested, split):
            return self._adjust(place, split)
        return Adjusted(split, list(range(split.n_branches)))

    def may_adjust(self, place: Place, grown: Draft) -> bool:
        """Whether `adjust` might change any split of a subtree that was grown at `place`."""
        if self._checks_every_split:
            return True
        tested = {ROOT: place.tested}
        for node, (split, children) in grown.inner_nodes.items():
            if _is_retested(tested[node], split):
                return True
            tested |= dict.fromkeys(children, tested[node] | {split.attribute})
        return False

    def _adjust(self, place: Place, split: Split) -> Adjusted:
        known, missing = self._counter.by_known_branch(place, split)
        split = self._with_default(place, split, known, missing)
        branches = self._counter.with_missing(known, missing, split.default)
        if isinstance(split, ThresholdSplit):
            is_allowed = self._are_allowed(split.attribute, known, branches)[0]
            if cut := split if is_allowed else self._best_cut(place, split):
                return Adjusted(self._round(place, cut) if self._rounds else cut, [0, 1])
        elif self._has_min_leaf(branches).sum() >= 2:
            is_lacking = ~self._has_min_rows(branches)
            if split.n_branches == 2 or _is_retested(place.tested, split):
                is_lacking |= self._counter.weights(known) <= 0
            if not is_lacking.any():
                return Adjusted(split, list(range(split.n_branches)))
            if isinstance(split, SubsetSplit):
                return self._merge_branches(split, branches, is_lacking)
        return Adjusted(None, [int(self._counter.weights(branches).argmax())])

    def with_default(self, place: Place, split: Split) -> Split:
        """Give a split a default branch if it lies below a split on another, monotone attribute.

        A record that was shared there would tie the order of all the leaves that it reaches. Unless
        the rows with missing values say otherwise, such a record goes where the column's typical
        value does. It then reaches the same leaves as a complete record, and ties no further ones.
        """
        return self._with_default(place, split, *self._counter.by_known_branch(place, split))

    def _with_default(self, place: Place, split: Split, known: Array, missing: Array) -> Split:
        is_needed = not place.tested.isdisjoint(self._signs.keys() - {split.attribute})
        if isinstance(split, KnownSplit) or split.default is not None or not is_needed:
            return split
        default = split.branch(self._typical_value(split.attribute)) or 0
        if missing.any():
            losses = self._losses(known)
            added = self._losses(known + missing) - losses
            added[default] -= self._doubt(float(losses.sum()), place)
            default = int(np.where(self._counter.weights(known) > 0, added, np.inf).argmin())
        return replace(split, default=default)

    def _find_typical_value(self, attribute: int) -> float:
        """Return a column's median, or the code of its commonest label."""
        values = self._counter.column(attribute)[self._data.known(attribute)]
        if not len(values):
            return 0
        if self._data.attributes[attribute].is_coded:
            return int(np.bincount(values).argmax())
        return float(np.partition(values, len(values) // 2)[len(values) // 2])

    def _doubt(self, loss: float, place: Place) -> float:
        """Return the change in a split's `loss` that a node's rows cannot tell from chance."""
        per_nat = 1.0
        if isinstance(self._target, NumberTarget):  # Twice the variance, as in a normal curve.
            per_nat = 2 * loss / float(place.rows.weights.sum())
        return _NATS_OF_DOUBT * per_nat * self._row_weight

    def _round(self, place: Place, split: ThresholdSplit) -> ThresholdSplit:
        """Return the roundest allowed cut that is about as good as `split`, which is allowed."""
        values, edge = self._counter.values(place, split.attribute), split.highest_low
        below = float(values.compress(values <= edge).max(initial=-np.inf))
        above = float(values.compress(values > edge).min(initial=np.inf))
        cuts = round_cuts(self._data.attributes[split.attribute], below, above)
        tried = [edge, *(cut.highest_low for cut in cuts)]
        edges = np.array(sorted(set(tried)))
        bins, missing = self._counter.by_bin(place, split.attribute, edges)
        loss, *losses = self._cut_losses(bins, missing, split)[edges.searchsorted(tried)].tolist()
        unsplit = float(self._losses(bins.sum(axis=0, keepdims=True) + missing)[0])
        tie = EQUAL * unsplit
        most = loss + min(self._doubt(loss, place), _MOST_GAIN_LOST * (unsplit - loss)) + tie
        good = {cut: lost for cut, lost in zip(cuts, losses, strict=True) if lost <= most}
        if not good:
            return split
        rank = min(cut.rank for cut in good)
        least = min(lost for cut, lost in good.items() if cut.rank == rank)
        best = next(cut for cut, lost in good.items() if lost <= least + tie)
        return replace(split, threshold=best.threshold, strict=best.strict)

    def _merge_branches(self, split: SubsetSplit, branches: Array, is_lacking: Array) -> Adjusted:
        """Merge the branches that lack rows, smallest first, each with the sibling most like it.

        Ordered labels join a neighbour. The merged branch keeps the sibling's subtree.
        """
        groups, default = dict(enumerate(split.groups)), split.default
        is_ordered = self._data.attributes[split.attribute].ordered
        remains = np.ones_like(is_lacking)
        while is_lacking.any() and len(groups) > 1:
            weights = self._counter.weights(branches)
            small = int(np.where(is_lacking, weights, np.inf).argmin())
            is_lacking[small] = remains[small] = False
            others = np.flatnonzero(remains)
            if is_ordered:
                others = np.concatenate([others[others < small][-1:], others[others > small][:1]])
            added = self._losses(branches[others] + branches[small]) - self._losses(
                branches[others]
            )
            keeper = int(others[np.lexsort((-weights[others], added.round(9)))[0]])
            branches[keeper] += branches[small]
            groups[keeper] = tuple(sorted(groups[keeper] + groups.pop(small)))
            default = keeper if default == small else default
            if weights[small]:
                is_lacking[keeper] = not self._has_min_rows(branches[[keeper]])[0]
        kept = list(groups)
        if len(kept) == 1:
            return Adjusted(None, kept)
        default = None if default is None else kept.index(default)
        return Adjusted(SubsetSplit(split.attribute, tuple(groups.values()), default), kept)


def _is_retested(tested: frozenset[int], split: Split) -> bool:
    """Whether a split above has divided the same labels, so that some of them cannot come here."""
    return isinstance(split, SubsetSplit) and split.attribute in tested
