"""The two predictors. Both take a `Dataset` that has the model's attributes."""
