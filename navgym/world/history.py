"""How each heading's reading has changed since earlier steps."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.world.fan import Fan

CHANGE_READING = (
    "for k from 1 to history - 1: each heading's reading of the first channel, less that of k steps ago in the same "
    "direction of the world, interpolated between the headings; 0 where there is none"
)
EARLY = 0.999  # of a step, after which a fan is kept


class PastFans(NamedTuple):
    """For each bot, fans that are at least a step apart, the newest first."""

    readings: np.ndarray  # (n, history, rays)
    headings: np.ndarray  # (n, history)
    times: np.ndarray  # (n, history)
    first_change: int  # its index in an observation
    spacing: float  # radians between headings
    is_full_circle: bool


class FanMoment(NamedTuple):
    """One value for each bot."""

    wanted: np.ndarray
    heading: np.ndarray
    now: np.ndarray  # seconds; 0 at the start of an episode
    step: np.ndarray  # seconds


def no_past(count: int, fan: Fan) -> PastFans:
    shape, spacing = (count, fan.history), fan.angles[1] - fan.angles[0] if fan.rays > 1 else math.tau
    layout = fan.channels * fan.rays, float(spacing), fan.fov == 360
    return PastFans(np.zeros((*shape, fan.rays), np.float32), np.zeros(shape), np.full(shape, np.inf), *layout)


@lean_kernel
def add_changes(past: PastFans, moment: FanMoment, observations: np.ndarray) -> None:
    """Complete the wanted observations. Where calls are not a step apart, each change is scaled as if they were."""
    history, rays = past.readings.shape[1:]
    for bot in range(len(observations)):
        if not moment.wanted[bot]:
            continue
        row, now, step = observations[bot], moment.now[bot], moment.step[bot]
        _keep(past, bot, row, moment)
        for age in range(1, history):
            shift = (moment.heading[bot] - past.headings[bot, age] + math.pi) % math.tau - math.pi
            share = min(age * step / (now - past.times[bot, age]), 1.0)
            for ray in range(rays):
                earlier = _between(past.readings[bot, age], ray + shift / past.spacing, past.is_full_circle)
                row[past.first_change + (age - 1) * rays + ray] = 0.0 if earlier < 0 else share * (row[ray] - earlier)


@lean_kernel
def _keep(past: PastFans, bot: int, row: np.ndarray, moment: FanMoment) -> None:
    history, rays = past.readings.shape[1:]
    now, step = moment.now[bot], moment.step[bot]
    is_first = now == 0 or now < past.times[bot, 0]
    if not is_first and now - past.times[bot, 0] < EARLY * step:
        return
    for age in range(history - 1, -1, -1):
        is_new = is_first or age == 0
        past.times[bot, age] = now - age * step if is_new else past.times[bot, age - 1]
        past.headings[bot, age] = moment.heading[bot] if is_new else past.headings[bot, age - 1]
        for ray in range(rays):
            past.readings[bot, age, ray] = row[ray] if is_new else past.readings[bot, age - 1, ray]


@lean_kernel
def _between(readings: np.ndarray, place: float, is_full_circle: bool) -> float:
    """The reading at a place between two headings, or -1 outside the fan."""
    rays, below = len(readings), math.floor(place)
    if not is_full_circle and not -1e-6 <= place <= rays - 1 + 1e-6:
        return -1.0
    return readings[below % rays] + (place - below) * (readings[(below + 1) % rays] - readings[below % rays])
