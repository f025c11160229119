"""Growing a tree below a sketch, within the user's wishes, and finishing it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from treexml.data.roles import Training
from treexml.errors import OptionError, option, quoted
from treexml.learn.c45 import quinlan_tuning, simplify
from treexml.learn.compact import pruning
from treexml.learn.draft import Draft, InnerNode, cut_to_sizes
from treexml.learn.engine.nodes import Nodes
from treexml.learn.finish import finish
from treexml.learn.grower import Grower, GrowingNode
from treexml.learn.losses import Tuning
from treexml.learn.settings import Settings
from treexml.learn.steering.counting import Place, RowCounter
from treexml.learn.steering.monotone import put_in_order, with_numbers
from treexml.learn.steering.sketch import Sketch
from treexml.learn.steering.splitting import SplitMaker
from treexml.learn.steering.wishes import Wishes
from treexml.tree import ROOT, Split, Tree
from treexml.tree.routing import Rows

# A monotone tree is made to rank, and its order guards against noise. So where `max_leaves` keeps
# it small, compact's leaf penalty is multiplied by this.
_MONOTONE_PENALTY = 0.5


class Finished(NamedTuple):
    sketch: Sketch
    tree: Tree


def fit_steered(training: Training, settings: Settings, sizes: Sequence[int | None]) -> list[Tree]:
    """Do what `fit_sizes` does. A size too small for the user's own splits gives just those."""
    steerer = Steerer(training, settings)
    trees: dict[int | None, Tree] = {}
    if None in sizes:
        trees[None] = steerer.grow(steerer.begin(None), ROOT, [None])[0].tree
    waiting = sorted(set(filter(None, sizes)))
    while waiting:
        top = steerer.begin(waiting[-1])  # The split on `first` is binary in the smallest trees.
        fitting = [size for size in waiting if size >= top.draft.n_leaves] or waiting
        for size, finished in zip(fitting, steerer.grow(top, ROOT, fitting), strict=True):
            trees[size] = finished.tree
        waiting = waiting[: -len(fitting)]
    return [trees[size] for size in sizes]


class Steerer:
    """The work on sketches, for one set of training rows."""

    def __init__(self, training: Training, settings: Settings) -> None:
        self.grower = grower = Grower(training, settings)
        self.settings, self.wishes = grower.settings, Wishes.of(grower.training, grower.settings)
        self.counter = RowCounter(grower.training.data, grower.table.target)
        self.splits = SplitMaker(grower, self.counter, self.wishes)
        weights = grower.training.data.weights
        # NumPy would convert narrower indices each time that it used them.
        self.root = Place(Rows(np.arange(len(weights)), weights.astype(np.float64)))

    def begin(self, max_leaves: int | None) -> Sketch:
        """Return `start` or a single leaf, with a split on `first` at each leaf that allows one."""
        n_statistics = self.grower.table.target.n_statistics
        sketch = Sketch(Draft({}, np.zeros((1, n_statistics))))
        if self.settings.start:
            sketch = Sketch.of(self.settings.start, n_statistics)
        sketch = self.recount(sketch, ROOT, self.root)
        if (first := self.wishes.first) is None:
            return sketch
        if len(sketch.fixed) == sketch.draft.n_leaves:
            raise OptionError(
                f"every leaf of {option('start')} is fixed, so {option('first')} has none to split"
            )
        begun = self._split_leaves(sketch, first, is_binary=False)
        if max_leaves and begun.draft.n_leaves > max_leaves:
            begun = self._split_leaves(sketch, first, is_binary=True)
        if begun.draft.n_leaves == sketch.draft.n_leaves:
            raise self.no_split_error(first, option("first"))
        return begun

    def _split_leaves(self, sketch: Sketch, attribute: int, is_binary: bool) -> Sketch:
        subtrees = {}
        for node, place in self.walk(sketch.draft, ROOT, self.root):
            if sketch.is_open(node):
                offered = self.splits.candidates(place)[attribute]
                if is_binary and offered and offered.n_branches > 2:
                    offered = None
                if split := self.splits.best_split(place, attribute, offered):
                    subtrees[node] = self.stump(place, split)
        return sketch.graft(subtrees)

    def no_split_error(self, attribute: int, wanted_by: str) -> OptionError:
        name, needs = self.grower.training.data.attributes[attribute].name, ["divides the rows"]
        if self.settings.leaf_weight > max(1, self.wishes.min_rows):
            needs.append(f"meets {option('min_leaf', ceil(self.settings.leaf_weight))}")
        elif self.wishes.min_rows:
            needs.append(f"meets {option('min_rows', self.settings.min_rows)}")
        if attribute in self.wishes.monotone:
            needs.append(f"goes {self.wishes.monotone[attribute]}, as {option('monotone')} asks")
        return OptionError(
            f"{wanted_by} needs a split on {quoted(name)}, but there is none that"
            f" {' and '.join(needs)}"
        )

    def walk(self, draft: Draft, top: int, place: Place) -> Iterator[tuple[int, Place]]:
        """Yield `top`, which is at `place`, and each node below it, with their rows."""
        waiting = [(top, place)]
        while waiting:
            node, place = waiting.pop()
            yield node, place
            if inner := draft.inner_nodes.get(node):
                waiting += zip(
                    inner.children, self.counter.children(place, inner.split), strict=True
                )

    def recount(self, sketch: Sketch, top: int, place: Place) -> Sketch:
        """Count the rows of `top`, which is at `place`, and of each node below it."""
        statistics = sketch.draft.statistics.copy()
        for node, reached in self.walk(sketch.draft, top, place):
            statistics[node] = self.counter.statistics(reached)
        return replace(sketch, draft=replace(sketch.draft, statistics=statistics))

    def stump(self, place: Place, split: Split) -> Draft:
        """Return the tree of just one split."""
        branches = self.counter.by_branch(place, split)
        inner = InnerNode(split, range(1, 1 + split.n_branches))
        return Draft({ROOT: inner}, np.vstack([branches.sum(axis=0), branches]))

    def grow(
        self, sketch: Sketch, top: int, sizes: Sequence[int | None], place: Place | None = None
    ) -> list[Finished]:
        """Grow and prune below each open leaf under `top`, which is at `place` or the root.

        Return the whole tree for each of `sizes` as `max_leaves`: some numbers, or just None.
        """
        subtrees, tuning = {}, None
        for node, reached in self.walk(sketch.draft, top, place or self.root):
            if sketch.is_open(node) and len(reached.rows.indices):
                nodes, tuning = self._grow_and_prune(self.splits.growing_node(reached), all(sizes))
                subtrees[node] = self._adjust(self.grower.draft(nodes), reached)
        if tuning is None:
            return [self.finish(sketch, size) for size in sizes]
        if self.grower.costs is not None:
            tuning = self.grower.costs.for_true_counts(tuning)
        grown, kept = sketch.graft(subtrees), frozenset(sketch.draft.inner_nodes)
        possible = [size and max(size, sketch.draft.n_leaves) for size in sizes]
        attributes, whole = self.grower.training.data.attributes, replace(grown.draft, kept=kept)
        drafts = cut_to_sizes(whole, possible, attributes, self.settings, tuning)
        return [
            self.finish(sketch, size)  # With no room for another leaf, it keeps its shrinkage too.
            if kept and size == sketch.draft.n_leaves
            else self._finish_grown(
                replace(grown, draft=draft, shrinkage=tuning.shrinkage), kept, size
            )
            for draft, size in zip(drafts, sizes, strict=True)
        ]

    def _grow_and_prune(self, node: GrowingNode, has_limit: bool) -> tuple[Nodes, Tuning]:
        grower = self.grower
        if self.settings.algorithm != "compact":
            nodes = grower.grow(node)
            simplify(grower.table, nodes, node.rows, self.settings)
            return nodes, quinlan_tuning(grower.table, grower.costs)
        nodes = grower.grow(node, n_trees=1 + pruning.count_folds(grower))
        tuning = pruning.tune(grower, nodes) if node is grower.root else self._compact_tuning
        if has_limit and self.wishes.monotone:
            tuning = tuning._replace(penalty=_MONOTONE_PENALTY * tuning.penalty)
        return pruning.prune(nodes, tuning), tuning

    @cached_property
    def _compact_tuning(self) -> Tuning:
        """One tuning serves all subtrees. It comes from trees that are grown from the root."""
        return pruning.tune(self.grower)

    def _adjust(self, grown: Draft, place: Place) -> Draft:
        """Adjust each split from the top down, and count the true rows at each node."""
        if self.grower.costs is None and not self.splits.may_adjust(place, grown):
            return grown  # The kernels have counted the true rows already.
        inner_nodes, n_nodes = {}, 1
        statistics = np.zeros_like(grown.statistics)  # Adjusting adds no nodes.
        waiting = [(ROOT, ROOT, place)]  # A grown node, the number that it gets, and its place.
        while waiting:
            node, number, place = waiting.pop()
            if not (inner := grown.inner_nodes.get(node)):
                statistics[number] = self.counter.statistics(place)
                continue
            split, branches = self.splits.adjust(place, inner.split)
            subtrees = [inner.children[branch] for branch in branches]
            if split is None:
                waiting.append((subtrees[0], number, place))
                continue
            numbers = range(n_nodes, n_nodes + split.n_branches)
            inner_nodes[number], n_nodes = InnerNode(split, numbers), numbers.stop
            waiting += zip(subtrees, numbers, self.counter.children(place, split), strict=True)
        for number, inner in reversed(inner_nodes.items()):
            statistics[number] = statistics[inner.children].sum(axis=0)
        return Draft(inner_nodes, statistics[:n_nodes].copy())

    def _finish_grown(self, sketch: Sketch, kept: frozenset[int], size: int | None) -> Finished:
        """Finish a tree, without the learner's splits that the monotone order has made level."""
        finished = self.finish(sketch, size)
        while self.wishes.monotone and (level := _level_nodes(finished) - kept):
            finished = self.finish(finished.sketch.prune(*level), size)
        return finished

    def finish(self, sketch: Sketch, max_leaves: int | None) -> Finished:
        """Return the finished tree. `max_leaves` is for its header."""
        grower = self.grower
        header = replace(self.settings, max_leaves=max_leaves).for_header(sketch.shrinkage)
        costs = None if grower.costs is None else grower.costs.matrix
        tree = finish(sketch.draft, grower.training, grower.table.target, header, costs)
        numbers = {node: number for number, node in enumerate(sketch.in_document_order())}
        fixed = {numbers[node]: answer for node, answer in sketch.fixed.items()}
        notes = {numbers[node]: text for node, text in sketch.notes.items() if node in numbers}
        tree = replace(
            tree if tree.classes else with_numbers(tree, fixed),
            fixed=frozenset(fixed),
            leaf_labels={leaf: int(code) for leaf, code in fixed.items() if tree.classes},
            notes={node: text for node, text in notes.items() if node != ROOT},
            about=replace(
                tree.about,
                note=notes.get(ROOT, ""),
                monotone=self.wishes.monotone,
                positive=self.wishes.positive,
            ),
        )
        return Finished(sketch, put_in_order(tree) if self.wishes.monotone else tree)


def _level_nodes(finished: Finished) -> set[int]:
    """Return the sketch's inner nodes whose leaves all answer alike."""
    tree, nodes = finished.tree, finished.sketch.in_document_order()
    # A subtree's leaves are adjacent, so it is level if the answer never changes among them.
    answers, is_leaf = tree.answers[list(tree.leaves), -1], tree.leaf_numbers > 0
    n_changes, firsts = np.append(0, np.diff(answers) != 0).cumsum(), is_leaf.cumsum() - is_leaf
    is_level = n_changes[firsts] == n_changes[firsts + tree.n_leaves_below - 1]
    return {nodes[number] for number in tree.splits if is_level[number]}
