"""True and predicted numbers."""

import numpy as np

from ..metrics import Array
from ..spec import Inputs
from .decoded import Decoded, having, single_column
from .sheet import Sheet
from .vocabulary import Vocabulary


def decode(sheets: list[Sheet], _: Inputs) -> Decoded:
    def values(role: str) -> dict[Sheet, Array]:
        return {
            sheet: sheet.one_number_each(single_column(sheet, role)).astype(np.float64, copy=False)
            for sheet in having(role, sheets)
        }

    return Decoded(Vocabulary(), values("truth"), values("predicted"), {})
