"""Who looks at whom, and who speaks when."""

from kinesics.attention.analysis import Attention, measure_attention
from kinesics.attention.looking import with_looks

__all__ = ["Attention", "measure_attention", "with_looks"]
