"""Upload a file, check what was understood, import it, and take it back."""
