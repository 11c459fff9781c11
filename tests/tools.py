import subprocess


def git(folder, *arguments):
    identity = (
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "protocol.file.allow=always",
    )
    return subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def csv(header, rows):
    """`rows` maps each line to how often it is repeated."""
    return header + "\n" + "".join(f"{row}\n" * times for row, times in rows.items())


def gates(*entries, predictions="p.csv", **top):
    keys = "".join(f"{key}: {value}\n" for key, value in {"predictions": predictions, **top}.items())
    return keys + "gates:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries)
