"""The compact learner, for classes and for numbers. docs/compact.md has the method."""
