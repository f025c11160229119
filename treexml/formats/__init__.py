"""The table formats, and the reading that they share."""
