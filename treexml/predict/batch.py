"""Classifying many records at once, over arrays made from the model's tree."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.runtime import jit
from treexml.runtime.jit import BUDGET, STEPS, Meter, inner_kernel, kernel
from treexml.tree import Tree

_CELLS_PER_CHUNK = 2**21
# The columns of `Plan.links`. ROUTE is -1 where a threshold decides.
COLUMN, FIRST_CHILD, N_CHILDREN, ROUTE = range(4)


class Plan(NamedTuple):
    """The tree, breadth first, so that siblings are neighbours and the top stays in the cache."""

    links: Array
    thresholds: Array
    routes: Array  # From a node's ROUTE on: the branch of each nominal value, or -1.
    shares: Array
    probabilities: Array


class BatchPredictor:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._plan = _plan(tree)
        self._n_rows = 0
        self._mean_depth = float(np.dot(tree.depths, tree.leaf_counts.sum(1)) / tree.weights[0])

    def probabilities(self, data: Dataset) -> Array:
        tested = self._tree.tested
        found = np.zeros((len(data), len(self._tree.classes)))
        length = max(1, min(len(data), _CELLS_PER_CHUNK // max(len(tested), 32)))
        values = np.empty((len(tested), length))
        # All rows so far decide whether compiling pays; one chunk is never long enough to watch.
        self._n_rows += len(data)
        steps = min(self._n_rows * (2 + self._mean_depth), 2 * jit.PLAIN_STEPS)
        for start in range(0, len(data), length):
            chunk = found[start : start + length]
            for column, index in enumerate(tested):
                values[column, : len(chunk)] = data.array(index, start, start + length)
            jit.run("Predicting", steps, classify, self._plan, values, chunk)
        return found


def _plan(tree: Tree) -> Plan:
    columns = {attribute: column for column, attribute in enumerate(tree.tested)}
    order, routes = [0], [-1]
    links, thresholds = np.zeros((len(tree), 4), np.int32), np.zeros(len(tree))
    route_starts: dict[tuple[object, ...], int] = {}
    for position, node in enumerate(order):
        if not (children := tree.children[node]):
            continue
        conditions = tuple([tree.old_conditions[child] for child in children])
        attribute = conditions[0].attribute
        if conditions[0].operator != "in":
            thresholds[position] = conditions[0].threshold
        elif conditions not in route_starts:
            branches = {v: b for b, condition in enumerate(conditions) for v in condition.values}
            route_starts[conditions] = len(routes)
            # The last item serves the next route's missing value, whose code is -1.
            routes += [
                branches.get(v, -1) for v in range(len(tree.attributes[attribute].values) + 1)
            ]
        route = route_starts.get(conditions, -1)
        links[position] = columns[attribute], len(order), len(children), route
        order += children
    shares, probabilities = tree.shares[order], tree.answers[order]
    plan = Plan(links, thresholds, np.array(routes, np.int32), shares, probabilities)
    for array in plan:
        array.flags.writeable = False
    return plan


@kernel
def classify(plan: Plan, values: Array, found: Array, meter: Meter) -> None:
    """Add to `found`, rows x classes, from `values`, tested attributes x rows."""
    _classify(
        plan, values, found, np.empty(len(plan.links), np.int32), np.empty(len(plan.links)), meter
    )


@inner_kernel
def _classify(
    plan: Plan, values: Array, found: Array, waiting: Array, weights: Array, meter: Meter
) -> None:
    links, thresholds, routes, shares, probabilities = plan
    steps = 0
    for row in range(len(found)):
        waiting[0], weights[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            node, weight = waiting[n_waiting], weights[n_waiting]
            while links[node, N_CHILDREN]:
                steps += 1
                value = values[links[node, COLUMN], row]
                if links[node, ROUTE] >= 0:
                    branch = routes[links[node, ROUTE] + int(value)]
                else:
                    branch = int(value > thresholds[node]) if value == value else -1
                if branch < 0:
                    break
                node = links[node, FIRST_CHILD] + branch
            first = links[node, FIRST_CHILD]
            for child in range(first + links[node, N_CHILDREN] - 1, first - 1, -1):
                if shares[child]:
                    waiting[n_waiting], weights[n_waiting] = child, weight * shares[child]
                    n_waiting += 1
            for k in range(0 if first else found.shape[1]):
                found[row, k] += weight * probabilities[node, k]
        meter[STEPS] = steps
        if steps > meter[BUDGET]:
            return
