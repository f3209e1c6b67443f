"""From events to published models. Most modules here load numpy, so import them on use."""
