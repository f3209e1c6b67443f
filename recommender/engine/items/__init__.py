"""What every model knows about the products, whichever algorithm made it."""
