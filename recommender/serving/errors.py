class InvalidRequestError(ValueError):
    """A caller's options make no sense. The message says which, and may be shown to them."""
