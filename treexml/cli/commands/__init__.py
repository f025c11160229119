"""One module per command. They use only the names that `treexml` exports."""
