"""The tree while it grows. Siblings are neighbours, and come after their parent."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.runtime.jit import inner_kernel, kernel

# The columns of `Nodes.links`. At a numeric feature, CUT is the highest code that goes left. At a
# nominal one it is where the split's route starts, or 0 for one branch per value.
FEATURE, CUT, FIRST_CHILD, N_CHILDREN = range(4)


class Nodes(NamedTuple):
    links: Array
    counts: Array  # Nodes x classes.
    routes: Array  # For splits into groups of values: the branch of each value.


@kernel
def with_room(nodes: Nodes, needed: int) -> Nodes:
    if needed <= len(nodes.links):
        return nodes
    links = np.zeros((2 * needed, nodes.links.shape[1]), np.int64)
    counts = np.zeros((2 * needed, nodes.counts.shape[1]))
    for node in range(len(nodes.links)):
        copy(nodes.links[node], links[node])
        copy(nodes.counts[node], counts[node])
    return Nodes(links, counts, nodes.routes)


@kernel
def with_route(nodes: Nodes, start: int, route: Array) -> Nodes:
    routes = nodes.routes
    if start + len(route) > len(routes):
        routes = np.zeros(2 * (start + len(route)), np.int8)
        copy(nodes.routes, routes)
    copy(route, routes[start:])
    return Nodes(nodes.links, nodes.counts, routes)


@inner_kernel
def copy(source: Array, destination: Array) -> None:
    """As assigning to a slice, which takes Numba seconds to compile."""
    for i in range(len(source)):
        destination[i] = source[i]


@inner_kernel
def total(weights: Array) -> float:
    """As `sum`, in an order that is the same compiled and not."""
    found = 0.0
    for weight in weights:
        found += weight
    return found


@inner_kernel
def errors(counts: Array) -> float:
    """The weight outside the largest class."""
    largest = 0.0
    for count in counts:
        largest = max(largest, count)
    return total(counts) - largest


@inner_kernel
def add_classes(classes: Array, rows: Array, weights: Array, counts: Array) -> None:
    for i in range(len(rows)):
        counts[classes[rows[i]]] += weights[i]
