"""The sales analyses as text, Markdown and LaTeX."""
