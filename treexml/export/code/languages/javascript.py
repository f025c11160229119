"""JavaScript, as an ES module."""

from collections.abc import Sequence

from treexml.export.code.languages import Language, utf16_escapes

_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval
    export extends false finally for function if implements import in instanceof interface let new
    null package private protected public return static super switch this throw true try typeof var
    void while with yield
"""
_HELPERS = "missing only share utc"


class JavaScript(Language):
    template_name = "javascript.txt"
    reserved = frozenset(f"{_KEYWORDS} {_HELPERS}".split())

    indent = "  "
    new_weight = "const {} = {};"
    read_number = "const {} = row.get({});"
    read_label = "const {} = {};"

    def escape(self, character: str) -> str:
        return utf16_escapes(character)

    def is_one_of(self, variable: str, labels: Sequence[str]) -> str:
        if len(labels) == 1:
            return f"{variable} === {self.text(labels[0])}"
        return f"{self.texts(labels)}.includes({variable})"

    def function(self, number: int, weight: str, body: list[str]) -> list[str]:
        name = self.part.format(number) if number else "tree"
        return self.block(f"function {name}(row, walk, {weight}) {{", body)
