"""Python 3."""

import keyword
from collections.abc import Sequence

from treexml.export.code.languages import Language


class Python(Language):
    template_name = "python.txt"
    reserved = frozenset(keyword.kwlist)
    between_functions = "\n\n\n"

    comment = "# {}"
    statement = "{}"
    if_line = "if {}:"
    closing = ()
    either = "{} or {}"
    null = "None"
    booleans = ("False", "True")
    helper = "_{}"
    part = "_part{}"
    new_weight = "{} = {}"
    read_number = "{} = row[{}]"
    read_label = "{} = {}"
    label_in_row = "row[{}]"

    def escape(self, character: str) -> str:
        return ascii(character)[1:-1]

    def is_one_of(self, variable: str, labels: Sequence[str]) -> str:
        if len(labels) == 1:
            return f"{variable} == {self.text(labels[0])}"
        return f"{variable} in {{{', '.join(map(self.text, labels))}}}"

    def function(self, number: int, weight: str, body: list[str]) -> list[str]:
        name = self.part.format(number) if number else "_tree"
        return self.block(f"def {name}(row, walk, {weight}):", body)
