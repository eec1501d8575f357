"""The page that links every study's report, and the templates' environment."""

import json
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import jinja2


def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("agsa.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def write_index(reports: Path, names: Iterable[str]) -> None:
    """Write `index.html` from the `summary.json` of each named study."""
    studies = [
        json.loads((reports / name / "summary.json").read_text(encoding="utf-8"))
        | {"link": f"{quote(name, safe='')}/index.html"}
        for name in sorted(names)
    ]
    text = templates().get_template("index.html").render(title="Studies", studies=studies)
    (reports / "index.html").write_text(text, encoding="utf-8")
