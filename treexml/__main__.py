from treexml.cli import main

main()
