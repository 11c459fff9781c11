"""True and predicted numbers."""

import numpy as np

from ..metrics import Array
from ..spec import Inputs
from .decoded import Decoded, having, single_column
from .sheet import Sheet
from .vocabulary import Vocabulary


def decode(sheets: list[Sheet], _: Inputs) -> Decoded:
    truth, predicted = (
        {sheet: _values(sheet, role) for sheet in having(role, sheets)} for role in ("truth", "predicted")
    )
    return Decoded(Vocabulary(), truth, predicted, {})


def _values(sheet: Sheet, role: str) -> Array:
    name = single_column(sheet, role)
    values = sheet.one_number_each(name).astype(np.float64, copy=False)
    sheet.check_size(name, values)
    return values
