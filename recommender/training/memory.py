"""Gives the memory that a training has freed back to the system."""

import ctypes
import sys


def release_freed_memory() -> None:
    """Has glibc return the free parts of its heap. With any other C library it does nothing.

    glibc keeps freed arrays of up to 32 MB for later use. In a large training they come to a third of
    the peak, and neither larger arrays nor a mapped model can use them.
    """
    if sys.platform != "linux":
        return
    malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    if malloc_trim:
        malloc_trim(0)
