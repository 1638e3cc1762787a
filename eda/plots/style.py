"""How all figures look, and how they and the pages get their text."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Any

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from eda.plots.marks import INK

RC = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    "text.parse_math": False,  # a $ in a user's label is a dollar
    "text.color": INK,
    "axes.edgecolor": "#8a949e",
    "axes.labelcolor": INK,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebee",
    "xtick.color": "#56616c",
    "ytick.color": "#56616c",
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "walsh-eda",  # the same runs give the same page
}


@contextmanager
def page_style(*, keep_text: bool = False) -> Iterator[None]:
    """The settings under which a page's figures are made and saved.

    With `keep_text` the browser draws their text, and so can show names in any script.
    """
    fonts = {"svg.fonttype": "none" if keep_text else "path"}
    with matplotlib.style.context(["default", RC, fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show any script
        yield


def embedded(figure: Figure, format: str = "svg", **options: Any) -> str:
    """A figure as the source of an image that needs no file. The options are `savefig`'s."""
    image, is_svg = BytesIO(), format == "svg"
    figure.savefig(image, format=format, metadata={"Date": None} if is_svg else None, **options)
    return f"data:image/{format}{'+xml' * is_svg};base64,{b64encode(image.getvalue()).decode()}"


@cache
def template(package: str, name: str) -> jinja2.Template:
    """A package's template, which escapes what it is given and may include page.css."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(own, ".") for own in (package, "eda.plots")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)
