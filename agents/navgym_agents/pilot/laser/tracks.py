"""Following movers from scan to scan, and on through the time for which they are hidden."""

import numpy as np

from navgym.robot.surroundings import MOST_MOVERS, MOVER
from navgym_agents.pilot.laser.view import PosedScan, room_behind

LIFETIME = 3.0  # seconds for which a hidden mover is taken to go on
GATE, GATE_GROWTH = 0.4, 0.5  # metres from a track within which a mover is its own, and more for each hidden second
SMOOTHING = 0.1  # seconds over which a velocity is averaged
TURNED = 0.25  # metres a second; a larger change is no noise, and is believed at once
SHRINKING = 0.1  # metres a second; a mover that is partly hidden looks smaller than it is
SEEN_PAST = 0.1  # metres beyond a track's centre


def followed(tracks: np.ndarray, movers: np.ndarray, view: PosedScan, elapsed: float) -> np.ndarray:
    """The tracks after a scan with these movers, both MOVER arrays. A track ends when the scan sees through it."""
    if not len(tracks):
        return movers.copy()
    tracks, movers = tracks.copy(), movers.copy()
    tracks["centre"] += elapsed * tracks["velocity"]
    tracks["unseen_for"] += elapsed
    apart = np.abs(movers["centre"][:, None] - tracks["centre"])
    is_near = apart < GATE + GATE_GROWTH * tracks["unseen_for"]
    is_hidden = np.ones(len(tracks), bool)
    for index in np.argsort(apart.min(axis=1)):
        if len(free := np.flatnonzero(is_near[index] & is_hidden)):
            own = free[apart[index, free].argmin()]
            mover, track, is_hidden[own] = movers[index], tracks[own], False
            if abs(change := mover["velocity"] - track["velocity"]) < TURNED:
                mover["velocity"] -= change * np.exp(-track["unseen_for"] / SMOOTHING)
            mover["radius"] = max(mover["radius"], track["radius"] - SHRINKING * elapsed)
    is_gone = room_behind(view, tracks["centre"].copy())[0] > SEEN_PAST
    hidden = tracks[is_hidden & ~is_gone & (tracks["unseen_for"] < LIFETIME)]
    return np.concatenate([movers, hidden], dtype=MOVER)[:MOST_MOVERS]
