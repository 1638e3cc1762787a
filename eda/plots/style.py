"""How all figures look, and how they and the pages get their text."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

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
def page_style() -> Iterator[None]:
    """The settings under which a page's figures are made and saved."""
    with matplotlib.style.context(["default", RC]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show any script
        yield


def embedded(figure: Figure) -> str:
    """A figure as the source of an image that needs no file."""
    image = BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"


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
