"""The CPU's fast path: int8 products and attention over float16, compiled for this processor at start.

What is exported here takes tensors, and checks them before a kernel gets their addresses.
"""

from longwatch.engine._model.kernels.many_queries import attend_many, many_queries_kernel
from longwatch.engine._model.kernels.one_query import TokenContext, attend_one_each, one_query_kernel
from longwatch.engine._model.kernels.pages import Pages
from longwatch.engine._model.kernels.products import Product
from longwatch.engine._model.kernels.rounding import Preparation
from longwatch.engine._model.kernels.turning import turn_heads

__all__ = [
    "Pages",
    "Preparation",
    "Product",
    "TokenContext",
    "attend_many",
    "attend_one_each",
    "many_queries_kernel",
    "one_query_kernel",
    "turn_heads",
]
