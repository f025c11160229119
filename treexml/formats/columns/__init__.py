"""What the cells of one column mean, whichever format they came from."""
