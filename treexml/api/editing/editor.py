"""The `Editor`. Each edit makes a new sketch, checks the tree that it gives, and keeps both."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any, NamedTuple, Self, Unpack

from treexml.analyse.usefulness import warn_if_of_little_use
from treexml.api.editing import arguments
from treexml.api.editing.views import (
    CandidateSplit,
    CandidateSplits,
    Node,
    Path,
    Profile,
    Segment,
    SplitViewer,
    format_nodes,
    observe,
    view_node,
)
from treexml.api.learning import BuildOptions, as_model, prepare_learning
from treexml.data.roles import Training
from treexml.errors import OptionError, counted, phrased
from treexml.formats.registry import DataSource, RecordSource
from treexml.learn.draft import InnerNode
from treexml.learn.settings import Settings, options_of
from treexml.learn.steering.counting import Place
from treexml.learn.steering.sketch import Sketch
from treexml.learn.steering.steerer import Finished, Steerer
from treexml.learn.steering.wishes import check_leaves, check_size, find_class, find_feature
from treexml.model import Model
from treexml.tree import ROOT, Split, Tree, rules

_EDIT = "this edit"
_MOST_SEARCHED = 10_000  # A column that the learner passes over is cut by this many rows at most.


def edit(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    **options: Unpack[BuildOptions],
) -> "Editor":
    """Start shaping a tree by hand, from one leaf or from `start`.

        editor = treexml.edit("loans.csv", "default", "compact", min_rows="5%")
        print(editor.candidates(()))
        editor.split((), "age", at=30).fix((0,), "yes").grow()
        editor.model.save("loans.xml")

    The arguments are those of `build`. They hold for every edit.
    """
    return Editor(*prepare_learning(data, target, algorithm, options))


class Step(NamedTuple):
    """One edit. ``getattr(editor, step.action)(step.node, **step.arguments)`` repeats it."""

    action: str
    node: Path
    arguments: dict[str, Any]

    def __str__(self) -> str:
        keywords = (f"{name}={value!r}" for name, value in self.arguments.items())
        return f"{self.action}({', '.join([str(self.node), *keywords])})"


class _Version(NamedTuple):
    sketch: Sketch
    tree: Tree
    step: Step | None  # The one that led here.


class _Address(NamedTuple):
    """One node, as each part of the editor knows it."""

    path: Path
    in_sketch: int
    in_tree: int


class Editor:
    """A tree that is shaped node by node. Make one with `treexml.edit`.

    A node is the tuple of branch positions that leads to it: ``()`` is the root, and ``(1, 0)`` the
    first branch of its second. Each edit returns the editor. One that cannot be made raises a
    `TreeXMLError` and changes nothing, so `model` is always valid.
    """

    def __init__(self, training: Training, settings: Settings) -> None:
        self._training, self._steerer = training, Steerer(training, settings)
        self._settings, self._attributes = self._steerer.settings, training.data.attributes
        self._versions = [_Version(*self._finish(self._steerer.begin(settings.max_leaves)), None)]
        self._undone: list[_Version] = []
        self._model: tuple[Tree, Model] | None = None  # The last one, with its tree.
        # By depth: the split, the branch and the rows of the path that was last followed.
        self._followed: list[tuple[Split, int, Place]] = []
        self._viewer = SplitViewer(self._steerer.grower, self._tree)

    @staticmethod
    def options_of(model: Model) -> dict[str, Any]:
        """Return the keywords of `edit` under which work on a model goes on as it began."""
        return options_of(model.tree)

    # Looking.

    @property
    def model(self) -> Model:
        """The tree as it stands, to predict with, evaluate, save or export."""
        if self._model is None or self._model[0] is not self._tree:
            self._model = self._tree, as_model(self._tree, self._training)
        return self._model[1]

    @property
    def steps(self) -> list[Step]:
        """The edits that have led to this tree. Those that were undone are not among them."""
        return [version.step for version in self._versions if version.step]

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def node(self, node: Sequence[int] = ()) -> Node:
        """Return a node's rule, rows, rates or mean, answer, note and children."""
        path, _, number = self._find(node)
        return view_node(self.model.tree, number, path, self.model.classes)

    def nodes(self) -> list[Node]:
        """Return every node, each before its children, as the model's file has them."""
        tree = self.model.tree
        paths: dict[int, Path] = {ROOT: ()}
        nodes = []
        for number in range(len(tree)):
            nodes.append(view_node(tree, number, paths[number], self.model.classes))
            paths.update(zip(tree.children[number], nodes[-1].children, strict=True))
        return nodes

    def candidates(self, node: Sequence[int] = ()) -> CandidateSplits:
        """Return the best split on each column that the options allow one on, best first.

        The order is the learner's. The columns that it passes over come last, by their gain.
        """
        place, splits = self._place(self._find(node)), self._steerer.splits
        sample = place.thinned(_MOST_SEARCHED)
        offered, others = CandidateSplits(), CandidateSplits()
        for attribute, proposal in splits.candidates(place).items():
            if split := splits.best_split(place, attribute, proposal, sample):
                (offered if proposal else others).append(self._viewer.candidate(place, split))
        offered += sorted(others, key=lambda candidate: -candidate.gain)
        return offered

    def current_split(self, node: Sequence[int] = ()) -> CandidateSplit | None:
        """Return the split that a node has, or None for a leaf."""
        address = self._find(node)
        inner = self._sketch.draft.inner_nodes.get(address.in_sketch)
        return self._viewer.candidate(self._place(address), inner.split) if inner else None

    def preview(
        self, node: Sequence[int], attribute: str, at: Any = None, *, missing: int | None = None
    ) -> CandidateSplit:
        """Return the branches that `split` would make, and change nothing."""
        place = self._place(self._find(node))
        return self._viewer.candidate(place, self._make_split(place, attribute, at, missing))

    def profile(self, node: Sequence[int], attribute: str) -> Profile:
        """Return the target along a column: by label, or in up to 12 ranges of like size."""
        index = find_feature(self._training, attribute, "a profile")
        return self._viewer.profile(self._place(self._find(node)), index)

    def observe(self, node: Sequence[int], records: RecordSource) -> Segment:
        """Return the rows, and their rates or mean, of other labelled records that reach a node."""
        return observe(self.model.tree, self._find(node).in_tree, records)

    def __repr__(self) -> str:
        return format_nodes(self.model.tree, self.nodes())

    def _repr_html_(self) -> str:
        nodes = f"<details><summary>Nodes</summary><pre>{escape(repr(self))}</pre></details>"
        return self.model._repr_html_() + nodes

    # Editing.

    def split(
        self, node: Sequence[int], attribute: str, at: Any = None, *, missing: int | None = None
    ) -> Self:
        """Split a node on a column.

        This replaces any subtree of the node. But if the node is split on that column already, into
        as many branches, only the cut or the groups change, and the subtrees stay.

        Args:
            at: Where to split. The default is the learner's choice.
                For a number or date, the highest value of branch 0, or a text such as "< 30".
                For labels, a list of them, or a list of such groups. The rest get a last branch.
                "known" asks only whether the value is there.
            missing: The branch that takes missing values. By default the branches share them.
        """
        address, sketch = self._find(node), self._sketch
        place, number = self._place(address), address.in_sketch
        split = self._make_split(place, attribute, at, missing)
        old = sketch.draft.inner_nodes.get(number)
        if old and _is_alike(old.split, split):
            inner_nodes = sketch.draft.inner_nodes | {number: InnerNode(split, old.children)}
            sketch = replace(sketch, draft=replace(sketch.draft, inner_nodes=inner_nodes))
            sketch = self._steerer.recount(sketch, number, place)
        else:
            self._refuse_if_fixed(number, *self._below(number))
            sketch = sketch.prune(number).graft({number: self._steerer.stump(place, split)})
        given = {"attribute": attribute, "at": at, "missing": missing}
        given = {name: value for name, value in given.items() if value is not None}
        return self._apply(self._finish(sketch), Step("split", address.path, given))

    def grow(self, node: Sequence[int] = ()) -> Self:
        """Let the learner grow and prune below each leaf at or under a node, but the fixed ones."""
        address = self._find(node)
        self._refuse_if_fixed(address.in_sketch)
        sizes, place = [self._settings.max_leaves], self._place(address)
        (grown,) = self._steerer.grow(self._sketch, address.in_sketch, sizes, place)
        self._apply(grown, Step("grow", address.path, {}))
        if not address.path:
            warn_if_of_little_use(self._tree)
        return self

    def prune(self, node: Sequence[int] = ()) -> Self:
        """Make a node a leaf."""
        address = self._find(node)
        self._refuse_if_fixed(*self._below(address.in_sketch))
        sketch = self._sketch.prune(address.in_sketch)
        return self._apply(self._finish(sketch), Step("prune", address.path, {}))

    def fix(self, node: Sequence[int], answer: Any) -> Self:
        """Make a node a leaf that gives this class or number, whatever its rows. None frees it."""
        address, target = self._find(node), self._attributes[self._training.target]
        sketch, number = self._sketch, address.in_sketch
        fixed = {leaf: value for leaf, value in sketch.fixed.items() if leaf != number}
        if answer is not None:
            self._refuse_if_fixed(*self._below(address.in_sketch))
            sketch = sketch.prune(number)
            if target.is_coded:
                fixed[number] = find_class(target, answer, "the answer")
            else:
                fixed[number] = arguments.read_number(target, answer)
        step = Step("fix", address.path, {"answer": answer})
        return self._apply(self._finish(replace(sketch, fixed=fixed)), step)

    def note(self, node: Sequence[int], text: str) -> Self:
        """Write a note on the branch that leads to a node, or on the model. "" removes it."""
        address = self._find(node)
        notes = {**self._sketch.notes, address.in_sketch: str(text or "")}
        sketch = replace(self._sketch, notes={n: note for n, note in notes.items() if note})
        return self._apply(self._finish(sketch), Step("note", address.path, {"text": text}))

    def undo(self) -> Self:
        """Take back the last edit."""
        if not self.steps:
            raise OptionError("there is no edit to undo")
        self._undone.append(self._versions.pop())
        return self

    def redo(self) -> Self:
        """Make the last edit that was undone again."""
        if not self._undone:
            raise OptionError("there is no edit to redo")
        self._versions.append(self._undone.pop())
        return self

    # The work behind both.

    @property
    def _sketch(self) -> Sketch:
        return self._versions[-1].sketch

    @property
    def _tree(self) -> Tree:
        return self._versions[-1].tree

    def _find(self, node: Sequence[int]) -> _Address:
        if not isinstance(node, tuple | list):
            raise OptionError("a node is a tuple of branch positions, such as () or (1, 0)")
        address = _Address((), ROOT, ROOT)
        for branch in node:
            path, in_sketch, in_tree = address
            children = self._tree.children[in_tree]
            if branch not in range(len(children)):
                has = f"has {counted(len(children), 'branch', 'branches')}, counted from 0"
                problem = has if children else "is a leaf"
                raise OptionError(f"there is no node {tuple(node)}: {path} {problem}")
            branch = int(branch)
            child = self._sketch.draft.inner_nodes[in_sketch].children[branch]
            address = _Address((*path, branch), child, children[branch])
        return address

    def _place(self, address: _Address) -> Place:
        """Return a node's rows. They are divided only from where its path leaves the last one."""
        place, number = self._steerer.root, ROOT
        for depth, branch in enumerate(address.path):
            split, children = self._sketch.draft.inner_nodes[number]
            if depth == len(self._followed) or self._followed[depth][:2] != (split, branch):
                child = self._steerer.counter.children(place, split)[branch]
                self._followed[depth:] = [(split, branch, child)]
            place, number = self._followed[depth][2], children[branch]
        return place

    def _make_split(self, place: Place, name: str, at: Any, missing: int | None) -> Split:
        index, splits = find_feature(self._training, name, _EDIT), self._steerer.splits
        if at is not None:
            split = arguments.read_split(self._attributes[index], index, at)
            return splits.with_default(place, arguments.with_default(split, missing))
        proposal = splits.candidates(place)[index]
        if best := splits.best_split(place, index, proposal, place.thinned(_MOST_SEARCHED)):
            return arguments.with_default(best, missing)
        raise self._steerer.no_split_error(index, _EDIT)

    def _below(self, top: int) -> list[int]:
        return [node for node in self._sketch.draft.walk(top) if node != top]

    def _refuse_if_fixed(self, *nodes: int) -> None:
        if fixed := self._sketch.fixed.keys() & nodes:
            node = self.nodes()[self._sketch.in_document_order().index(min(fixed))]
            raise OptionError(
                phrased(
                    f"the answer of node {node.path} is fixed; free it with fix({node.path}, None)",
                    f"the answer of leaf {node.leaf} is fixed; free it first",
                )
            )

    def _finish(self, sketch: Sketch) -> Finished:
        return self._steerer.finish(sketch, self._settings.max_leaves)

    def _apply(self, finished: Finished, step: Step) -> Self:
        sketch, tree = finished
        if step.action == "split":
            _check_reachable(tree, self._tree)
        check_size(self._settings, _EDIT, len(tree.leaves), tree.depth)
        check_leaves(self._settings, self._steerer.wishes, _EDIT, tree, tree.weights)
        self._versions.append(_Version(sketch, tree, step))
        self._undone.clear()
        return self


def _is_alike(old: Split, new: Split) -> bool:
    """Whether the subtrees of one split make sense below the other."""
    is_same_test = type(old) is type(new) and old.attribute == new.attribute
    return is_same_test and old.n_branches == new.n_branches


def _check_reachable(tree: Tree, before: Tree) -> None:
    if (dead := rules.dead_branches(tree)) and len(dead) > len(rules.dead_branches(before)):
        branch = rules.format_branch(tree, dead[0])
        rule = rules.format_rule(tree, tree.parents[dead[0]])
        raise OptionError(
            f"{_EDIT} leaves a branch that no record can take: {branch}, where {rule}"
        )
