"""A policy as one page to play with: its JavaScript module, and the files of playground/."""

import base64
import hashlib
from html import escape
from pathlib import Path
from string import Template

from navgym.pipeline import Filtered
from navgym_training.export.js_module import js_module
from navgym_training.export.standalone import FORMAT, source_parts


def playground_page(runner: Filtered) -> str:
    page, style, *code = source_parts("playground", "page.html", "page.css", "world.js", "drawing.js", "controls.js")
    script = "\n".join([js_module(runner), "{", *code, "}\n"])  # the block keeps the page's names from the module's
    text = Template(page).substitute(
        format=FORMAT,
        name=escape(Path(runner.name).name or "policy"),
        style=style,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return text.encode(errors="backslashreplace").decode()
