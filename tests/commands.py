"""Running commands as a reader of the examples would."""

import os
import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"))
}


def shell(folder, script, **variables):
    """With this Python's programs, and none of the user's settings. Errors are in `stdout` too."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "GIT_CONFIG_NOSYSTEM": "1", **_IDENTITY, **variables}
    return subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def follow_readme(folder, **variables):
    """Run its commands in order, and return the last one's output. `# fails: WORDS` marks one that must fail so."""
    blocks = re.findall(
        r"^```sh\n(.*?)^```", (folder / "README.md").read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    for line in "".join(blocks).splitlines():
        if not line.startswith("pip install"):
            words, done = line.partition("# fails: ")[2], shell(folder, line, **variables)
            assert done.returncode == (1 if words else 0), f"{line}\n{done.stdout}"
            assert words in done.stdout, f"{line}\n{done.stdout}"
    return done.stdout
