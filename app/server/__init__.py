"""The processes behind ``sparsephase serve``, and who may use them."""
