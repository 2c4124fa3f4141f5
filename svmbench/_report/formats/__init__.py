"""A Document as Markdown, HTML, LaTeX, CSV or terminal output. Each escapes all of its text."""
