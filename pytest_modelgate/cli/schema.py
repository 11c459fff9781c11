"""`modelgate schema`."""

import json

from ..spec.schema import json_schema


def schema() -> None:
    print(json.dumps(json_schema(), indent=2))
