"""The JSON Schema of a gate file, for editors."""

from typing import Any

import msgspec

from ..stats import find_task, task_names
from .keys import Document


def json_schema() -> dict[str, Any]:
    schema = _as_editors_see_it(msgspec.json.schema(Document))
    schema["$defs"]["Document"]["properties"]["task"]["enum"] = list(task_names())
    # A file that extends another may inherit any key, and one that is only extended needs no predictions.
    del schema["$defs"]["Document"]["required"]
    schema["$defs"]["Document"]["anyOf"] = [{"required": [key]} for key in ("gates", "extends")]
    metrics = {metric for task in task_names() for metric in find_task(task).metrics}
    for name in ("Gate", "Study", "Measure"):
        # Examples complete as an enumeration does, and leave room for users' own metrics.
        schema["$defs"][name]["properties"]["metric"]["examples"] = sorted(metrics)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _as_editors_see_it(part: Any) -> Any:
    """We read `class: 1` as text, but an editor's YAML parser sees a number. And no key may be null."""
    if isinstance(part, list):
        return [_as_editors_see_it(each) for each in part if each != {"type": "null"}]
    if not isinstance(part, dict):
        return part
    changed = {
        key: _as_editors_see_it(value) for key, value in part.items() if (key, value) != ("default", None)
    }
    if changed.get("type") == "string" and "format" not in changed:
        changed["type"] = ["string", "number", "boolean"]
    elif changed.get("type") in ("number", "integer"):
        # A variable of for_each may stand for a number.
        changed |= {"type": [changed["type"], "string"], "pattern": r"^\$"}
    return changed
