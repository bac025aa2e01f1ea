"""Models of who was treated and of the outcome, which an effect is adjusted by."""
