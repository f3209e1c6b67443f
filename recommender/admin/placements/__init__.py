"""Where widgets appear, and what fills each."""
