"""The public functions, by what they work on. `treexml` itself exports them."""
