"""TEMPORARY: the conditions as format 1's code reads them."""

from typing import Any, Literal, NamedTuple

from treexml.tree import ROOT, About, Subset, SubsetSplit, ThresholdSplit, Tree, TreeBuilder


class Condition(NamedTuple):
    attribute: int
    operator: Literal["in", "le", "gt"]
    values: tuple[int, ...] = ()
    threshold: float = 0.0


def old_condition(c: Any) -> Condition:
    if isinstance(c, Subset):
        return Condition(c.attribute, "in", c.values)
    return Condition(c.attribute, "le" if c.upper else "gt", (), c.bounds[0].threshold)


def old_tree(
    attributes: Any,
    target: int,
    parents: Any,
    conditions: Any,
    counts: Any,
    uncounted: Any = (),
    bare: bool = False,
    relation: str = "",
    settings: Any = None,
) -> Tree:
    builder, place = TreeBuilder(attributes, target), {0: ROOT}
    children: Any = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    for node, own in enumerate(children):
        if not own:
            if node in uncounted:
                builder.leaf(place[node], label=int(counts[node].argmax()))
            else:
                builder.leaf(place[node], counts=counts[node])
            continue
        tests = [conditions.get(c) for c in own]
        split: Any = SubsetSplit(0, tuple((i,) for i in range(len(own))))
        if all(tests) and tests[0].operator == "in":
            split = SubsetSplit(tests[0].attribute, tuple(t.values for t in tests))
        elif all(tests) and len(tests) == 2:
            split = ThresholdSplit(tests[0].attribute, tests[0].threshold)
        place.update(zip(own, builder.split(place[node], split), strict=True))
    return builder.build(About(relation, settings or {}, version=1, bare=bare), as_given=True)
