"""What the compact learner adds to the grower and the pruner. docs/learners.md has the method."""
