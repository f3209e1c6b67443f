"""What every feature builds on: products, configuration, errors, locks, limits and the database."""
