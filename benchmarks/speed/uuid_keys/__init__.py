"""A shop whose products have UUID primary keys, which are longer to read and to look up than numbers."""
