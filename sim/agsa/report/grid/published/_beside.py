"""The colours of published figures drawn beside ours."""

from agsa.report.theme import Palette

SOURCES = Palette(["ours", "published"])
