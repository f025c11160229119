"""treexml import"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords
from treexml.errors import counted


@click.command("import")
@click.argument("file")
@options.model_output
@click.option(
    "--data", metavar="FILE", help="The training rows. They restore what Weka's text leaves out."
)
@click.option(
    "--target", type=options.utf8, metavar="NAME", help="The target's name [as the source has it]."
)
@click.option(
    "--drop-surrogates", is_flag=True, help="Import a PMML tree without its surrogate splits."
)
@options.reading_data
def import_(
    file: str,
    output: str | None,
    data: str | None,
    target: str | None,
    drop_surrogates: bool,
    reading: Keywords,
) -> None:
    """Make a model of a tree from Weka, PMML or Spark.

    FILE is a tree that Weka printed, a PMML file, or the folder of a saved Spark model.
    """
    if file == data == "-":
        raise click.UsageError("only one of FILE and --data can be standard input")
    console.check_outputs([output], [file, data])
    model = treexml.import_tree(
        console.source(file),
        None if data is None else console.source(data),
        target=target,
        drop_surrogates=drop_surrogates,
        **reading,
    )
    console.emit(model.to_xml(), output)
    size = f"{counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth}"
    saved = f", saved as {output}" if output else ""
    console.say(f"Tree: {size}, predicting {model.target}{saved}")
