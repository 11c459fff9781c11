"""The record as people read it: terminal, HTML, Markdown and annotations. Nothing is decided here."""
