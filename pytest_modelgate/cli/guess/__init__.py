"""From prediction files that nobody has described to the inputs of a gate file."""

from .flags import Flags, pointing_to_flags
from .inputs import guess
from .written import Guess

__all__ = ["Flags", "Guess", "guess", "pointing_to_flags"]
