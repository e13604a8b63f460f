import re
import runpy
import sys
from pathlib import Path

import pygame
import pytest

from navgym_agents.loading import SHIPPED

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "game_loop.py"


@pytest.mark.parametrize("controller", ["dwa", "general"])
def test_the_bot_reaches_its_goal(controller, monkeypatch, capsys):
    if controller == "general" and not (SHIPPED / "general.safetensors").exists():
        pytest.skip("the general policy is absent")
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), controller, "6"])
    runpy.run_path(str(EXAMPLE))
    pygame.quit()
    assert int(re.search(r"is (\d+) pixels", capsys.readouterr().out)[1]) <= 4
