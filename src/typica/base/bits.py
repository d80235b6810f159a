"""The processor's own instructions on a word of 64 bits, for use inside kernels."""

from typing import Any

from numba import boolean, int64
from numba.extending import intrinsic


def _trailing_zeros(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, False))

    return int64(word), emit


def _count_ones(_: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])


trailing_zeros: Any = intrinsic(_trailing_zeros)
"""The place of the lowest one."""
count_ones: Any = intrinsic(_count_ones)
