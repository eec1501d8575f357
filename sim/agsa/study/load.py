"""Read a study file, and say exactly where it is wrong."""

import importlib
import json
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agsa.errors import AgsaError, suggestion
from agsa.study.kind import Study


def kinds() -> list[str]:
    return sorted(file.parent.name for file in Path(__file__).parent.glob("*/config.py"))


def study_class(kind: str) -> type[Study]:
    """The subclass of `Study` that `agsa.study.KIND.config` defines."""
    if kind not in kinds():
        raise AgsaError(f"Unknown kind '{kind}'. {suggestion(kind, kinds())}")
    module = importlib.import_module(f"agsa.study.{kind}.config")
    return next(cls for cls in Study.__subclasses__() if cls.__module__ == module.__name__)


def load_study(file: Path | str) -> Study:
    file = Path(file)
    try:
        text = file.read_bytes()
        tree, content = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text)
    except OSError as error:
        raise AgsaError(f"Cannot read {file}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise AgsaError(f"{file} is not valid YAML: {error}") from None
    return parse_study(content, file, tree)


def parse_study(content: Any, file: Path = Path("study.yaml"), tree: Any = None) -> Study:
    """A study from a mapping, as if read from `file`. With its YAML `tree`, errors give lines."""
    if not isinstance(content, dict):
        raise AgsaError(f"{file} must hold keys and values, such as 'kind: grid'.")
    try:
        cls = study_class(str(content.get("kind", "grid")))
        study = cls.model_validate(content, context={"folder": file.parent})
    except AgsaError as error:
        raise AgsaError(f"{file}: {error}") from None
    except ValidationError as error:
        raise AgsaError(_explain(error.errors()[0], file)) from None
    study._file, study._name = file, file.stem
    return study


def _explain(error: ErrorDetails, file: Path) -> str:
    return (
        f"{file}: {json.dumps(error['loc'])} {error.get('ctx', {}).get('key', '')}: {error['msg']}"
    )
