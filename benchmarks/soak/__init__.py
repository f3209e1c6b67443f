"""A load run on loopback, with retraining and faults going on."""
