"""Lists as HTML: the template tag, its placeholders, and the widgets that fill them."""
