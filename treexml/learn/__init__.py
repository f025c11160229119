"""Learning a `Tree` from a `Dataset`. docs/learners.md gives the rules."""
