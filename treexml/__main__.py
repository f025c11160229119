"""Run the command line as ``python -m treexml``."""

from treexml.cli import main

main()
