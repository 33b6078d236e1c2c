"""The plain attention path, which devices without a fused kernel take."""

import pytest
import torch

from longwatch.engine._model.attention import attention_weights, unfused_kernel


@pytest.mark.parametrize(("dtype", "size"), [(torch.float16, 1024.0), (torch.bfloat16, 64.0)])
def test_large_scores_neither_overflow_nor_lose_their_difference(dtype, size):
    """The scores are size² / 2, and that plus 1."""
    queries = torch.tensor([[[size, 2, 0, 0]]], dtype=dtype)
    keys = torch.tensor([[[size, 0, 0, 0], [size, 1, 0, 0]]], dtype=dtype)
    expected = torch.tensor([[[0.0, 1.0]]]).softmax(-1)
    output, _ = unfused_kernel(queries, keys, torch.eye(2, dtype=dtype)[None], 0.5, is_causal=False)
    torch.testing.assert_close(output.float(), expected, atol=0.005, rtol=0)
    torch.testing.assert_close(attention_weights(queries, keys), expected)
