"""The fields that a TreeModel uses, under the names by which its predicates know them."""

from typing import NamedTuple

from lxml import etree

from treexml import limits
from treexml.errors import listing, quoted
from treexml.importers.common import unused_name
from treexml.importers.pmml.elements import children, name_of, refusal, required
from treexml.importers.pmml.fields import NUMBER_TYPES, Field
from treexml.runtime.safe_xml import Element


class Reference(NamedTuple):
    field: Field
    is_float32: bool = False  # Whether its numbers are rounded to 32 bits before a comparison.


class Schema:
    """`fields` are in the order of the DataDictionary. `target` is one of them."""

    def __init__(self, root: Element, model: Element) -> None:
        uses = {required(u, "name"): u for u in children(model, "MiningSchema/MiningField")}
        declarations = {required(d, "name"): d for d in children(root, "DataDictionary/DataField")}
        limits.ATTRIBUTES.check(len(declarations))
        targets = [n for n, use in uses.items() if use.get("usageType") in ("predicted", "target")]
        if len(targets) > 1:
            message = f"this tree has several targets ({listing(targets)}), and a model has one"
            raise refusal(model, message)
        target = targets[0] if targets else unused_name("target", declarations)
        declarations.setdefault(target, etree.Element("DataField", name=target))
        self.fields = [
            Field(index, declaration, uses.get(name, etree.Element("MiningField")))
            for index, (name, declaration) in enumerate(declarations.items())
        ]
        self.target = self.fields[list(declarations).index(target)]
        self.references = {
            field.name: Reference(field, field.data_type == "float")
            for field in self.fields
            if field is not self.target
        }
        self.derived = {
            required(derived, "name"): derived
            for derived in children(root, "TransformationDictionary/DerivedField")
            + children(model, "LocalTransformations/DerivedField")
        }

    def find(self, predicate: Element) -> Reference:
        """The field that a predicate tests, through any derived fields that only cast it."""
        name = required(predicate, "field")
        casts: dict[str, Element] = {}
        while name not in self.references:
            if name not in self.derived or name in casts:
                message = f"{quoted(name)} is not an input of the model; export it again"
                raise refusal(predicate, message)
            casts[name] = self.derived[name]
            name = _cast_source(casts[name])
        field, is_float32 = self.references[name]
        for name, cast in reversed(casts.items()):
            data_type = cast.get("dataType", field.data_type)
            widens = data_type in ("float", "double") and field.data_type in NUMBER_TYPES
            if not widens and data_type != field.data_type:
                raise _not_carried(cast, f"a cast to {data_type}")
            is_float32 = is_float32 or data_type == "float"
            self.references[name] = Reference(field, is_float32)
        return Reference(field, is_float32)


def _cast_source(derived: Element) -> str:
    for expression in derived:
        if name_of(expression) == "FieldRef" and expression.get("mapMissingTo") is None:
            return required(expression, "field")
        if name_of(expression) != "Extension":
            raise _not_carried(derived, name_of(expression))
    raise _not_carried(derived, "empty")


def _not_carried(derived: Element, how: str) -> Exception:
    return refusal(
        derived,
        f"the tree tests the derived field {quoted(required(derived, 'name'))} ({how}), which a"
        " model cannot carry; export a tree that was learnt from plain columns",
    )
