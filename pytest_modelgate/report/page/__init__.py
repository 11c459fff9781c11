"""The parts of the HTML report. Python makes the words and the geometry; templates only lay them out."""
