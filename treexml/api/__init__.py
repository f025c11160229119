"""The public functions, grouped by what they work on. Users import them from `treexml`."""
