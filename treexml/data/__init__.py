"""Tables in memory, and what their columns and cells mean."""
