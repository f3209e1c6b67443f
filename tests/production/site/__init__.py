"""The tests' shop as its own processes see it. Files in the folder `$DRILL` steer its algorithm."""
