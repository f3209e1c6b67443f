"""Which customers are likeliest to buy a product, or from a category. Start reading at `model.py`."""
