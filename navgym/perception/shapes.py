"""The things in one scan that are small enough to move. Two legs are one thing."""

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import dot, length, scaled, unit
from navgym.perception.circles import fit_circle
from navgym.perception.sweep import REACH, Returns, Sweep, beam_delay, spread_of
from navgym.perception.views import EMPTY, HIT, NO_WORD, past_of

MOST_SHAPES = 128
JUMP, NOTCH = 0.1, 0.1  # metres between the returns of two things, and by which the range peaks where two touch
DROPOUTS = 4  # beams without a return that may lie within a surface
WIDEST = 1.3  # metres
PROBES, PROBE_SPACING = 5, 0.08  # returns of a small thing that are looked up in the past, and metres on a large one
DEPTH = 0.39  # of its width, by which a round thing's centre lies behind its returns
WIDEST_LEG, LONGEST_STRIDE = 0.24, 0.6  # metres
# Legs that have never moved must be plainly legs: this wide, this far apart, and with this much room round them.
LEG_WIDTHS, STANCES, STANDING_ROOM = (0.07, 0.18), (0.12, 0.42), 0.36
WHOLE, PAIR, PART = 0.015, 0.045, 0.15  # metres by which the centre of a whole thing, two legs or a part may be off
ROUND_PART = 0.04  # and that of a part which a circle fits
PERSON_RADIUS = 0.25  # metres; legs are narrower than the body and the shoes
LEAST_ARC = 0.17  # metres of a part from which it can be told to be round

SHAPE = np.dtype(
    [
        ("first", "i8"),  # its beams, which may run on past the last
        ("end", "i8"),
        ("centre", "c16"),
        ("surface", "c16"),  # one of its returns
        ("width", "f8"),
        ("delay", "f8"),  # seconds after the sweep's time
        ("doubt", "f8"),  # metres
        ("past", "i8"),  # what earlier views say of it
        ("is_cut", "?"),  # by something nearer, or by the edge of the view
        ("is_legs", "?"),  # plainly so
        ("is_round", "?"),  # and wider than a leg, so that its centre is the same from every side
        ("part_of", "i8"),  # its own index, or that of the other leg, which then stands for both
        ("track", "i8"),
    ],
    align=True,
)


@lean_kernel
def find_shapes(returns: Returns, shapes: np.ndarray) -> int:
    """Fill `shapes`, and count them."""
    beams, spread = len(returns.ranges), spread_of(returns.sweep)
    start = _seam(returns, spread)
    count, first = 0, start
    while first < start + beams and count < len(shapes):
        if not returns.ranges[first % beams] < REACH:
            first += 1
            continue
        end = _end_of_surface(returns, first, start + beams, spread)
        if length(returns.places[first % beams] - returns.places[(end - 1) % beams]) > WIDEST:
            count = _add_new_parts(returns, first, end, shapes, count)
        else:
            count += _measure(returns, first, end, shapes[count], spread)
        first = end
    _pair_legs(returns, shapes[:count])
    return count


@lean_kernel
def _is_full_circle(sweep: Sweep, spread: float) -> bool:
    return length(sweep.directions[0] - sweep.directions[-1]) < 3 * spread


@lean_kernel
def _seam(returns: Returns, spread: float) -> int:
    """The beam to begin with. On a full circle it is the longest, so that nothing is cut in two."""
    longest = 0
    for beam in range(len(returns.ranges) if _is_full_circle(returns.sweep, spread) else 0):
        if not returns.ranges[beam] <= returns.ranges[longest]:
            longest = beam
        if returns.ranges[longest] == np.inf:
            break
    return longest


@lean_kernel
def _end_of_surface(returns: Returns, first: int, limit: int, spread: float) -> int:
    """A surface ends at a jump, at a notch, or where beams have no return: two beside a leg, or several."""
    beams, noise = len(returns.ranges), returns.sweep.noise
    last = peak = first
    low = high = returns.ranges[first % beams]
    for beam in range(first + 1, limit):
        distance = returns.ranges[beam % beams]
        if beam > last + 2:
            is_leg = length(returns.places[last % beams] - returns.places[first % beams]) < WIDEST_LEG
            if is_leg or beam > last + DROPOUTS:
                break
        if not distance < REACH:
            continue
        step = returns.places[beam % beams] - returns.places[last % beams]
        if dot(step, step) > (JUMP + 3 * noise + 2 * distance * spread) ** 2:
            break
        if min(high - low, high - distance) > NOTCH + 2 * noise:
            return peak + 1
        if distance < low:
            low = high = distance
        elif distance > high:
            high, peak = distance, beam
        last = beam
    return last + 1


@lean_kernel
def _add_new_parts(returns: Returns, first: int, end: int, shapes: np.ndarray, count: int) -> int:
    """Those stretches of a large surface that were free before, as of a person who brushes a wall."""
    beams, probed = len(returns.ranges), complex(np.inf, np.inf)
    begun = newest = -1
    for beam in range(first, end):
        place = returns.places[beam % beams]
        if not returns.ranges[beam % beams] < REACH:
            continue
        is_new = newest >= 0
        if dot(place - probed, place - probed) > PROBE_SPACING**2:
            probed, is_new = place, past_of(returns.earlier, returns.newest[0], place) >= EMPTY
            if is_new:
                begun, newest = beam if begun < 0 else begun, beam
        if begun >= 0 and (not is_new or beam == end - 1):
            if newest > begun and count < len(shapes):
                count += _measure(returns, begun, newest + 1, shapes[count], spread_of(returns.sweep))
            begun = newest = -1
    return count


@lean_kernel
def _measure(returns: Returns, first: int, end: int, shape: np.record, spread: float) -> bool:
    """False if the returns are too few or too wide to be followed."""
    beams, view = len(returns.ranges), returns.newest[0]
    total, count, hits, probes, past = 0j, 0, 0, 0, NO_WORD
    for beam in range(first, end):
        if not returns.ranges[beam % beams] < REACH:
            continue
        place = returns.places[beam % beams]
        total += place
        count += 1
        if probes * (end - 1 - first) <= (beam - first) * (PROBES - 1):
            word = past_of(returns.earlier, view, place)
            probes, hits, past = probes + 1, hits + (word == HIT), max(past, word)
        if 2 * beam < first + end:
            shape.surface = place
    offset = scaled(total, 1 / count) - view.origin
    shape.first, shape.end, shape.track, shape.is_legs = first, end, -1, False
    shape.width = length(returns.places[first % beams] - returns.places[(end - 1) % beams]) + length(offset) * spread
    shape.centre = view.origin + offset + scaled(unit(offset), DEPTH * shape.width)
    shape.delay = beam_delay(returns.sweep, (first + end - 1) // 2 % beams)
    shape.past = HIT if past == NO_WORD and 2 * hits > probes else past
    shape.is_cut = _is_cut(returns, first, -1, spread) or _is_cut(returns, end - 1, 1, spread)
    shape.doubt = PART if shape.is_cut or shape.width < WIDEST_LEG else WHOLE + length(offset) * spread / 3
    shape.is_round = False
    if count > 3 and (LEAST_ARC if shape.is_cut else WIDEST_LEG) < shape.width < 4 * PERSON_RADIUS:
        radius = max(shape.width / 2, PERSON_RADIUS if shape.is_cut else 0.0)
        guess = view.origin + offset + scaled(unit(offset), 2 * DEPTH * radius)
        circle = fit_circle(returns, first, end, guess, radius, np.inf)
        shape.is_round = circle.fits
        if shape.is_round and shape.is_cut:
            shape.centre, shape.doubt = circle.centre, ROUND_PART
    return shape.width < WIDEST and (count > 1 or shape.past >= EMPTY)


@lean_kernel
def _is_cut(returns: Returns, beam: int, side: int, spread: float) -> bool:
    beams = len(returns.ranges)
    if not (0 <= beam + side < beams or _is_full_circle(returns.sweep, spread)):
        return True
    for step in range(1, DROPOUTS + 1):
        if returns.ranges[(beam + side * step) % beams] < np.inf:
            return returns.ranges[(beam + side * step) % beams] < returns.ranges[beam % beams] + JUMP / 2
    return False


@lean_kernel
def _pair_legs(returns: Returns, shapes: np.ndarray) -> None:
    """Only background can lie between a person's legs, so they are no more than three shapes apart."""
    for index in range(len(shapes)):
        shapes[index].part_of = index
    for index in range(len(shapes)):
        one, other, least = shapes[index], -1, LONGEST_STRIDE
        if one.part_of != index or one.width > WIDEST_LEG:
            continue
        for later in range(index + 1, min(index + 4, len(shapes))):
            leg, apart = shapes[later], length(shapes[later].centre - one.centre)
            is_alike = min(one.past, leg.past) > HIT or max(one.past, leg.past) < EMPTY
            if leg.part_of == later and leg.width <= WIDEST_LEG and is_alike and apart < least:
                other, least = later, apart
        if other >= 0:
            shapes[other].part_of = index
            _join(returns, one, shapes[other])


@lean_kernel
def _join(returns: Returns, one: np.record, other: np.record) -> None:
    apart = length(other.centre - one.centre)
    narrower, wider = min(one.width, other.width), max(one.width, other.width)
    one.centre = scaled(one.centre + other.centre, 0.5)
    is_shaped = LEG_WIDTHS[0] < narrower and wider < LEG_WIDTHS[1] and STANCES[0] < apart < STANCES[1]
    is_sharp = min(one.end - one.first, other.end - other.first) >= 3 and not (one.is_cut and other.is_cut)
    one.is_legs = is_shaped and is_sharp and _stands_alone(returns, one, other)
    one.past, one.width, one.doubt = max(one.past, other.past), wider, PAIR
    one.is_cut = one.is_round = False


@lean_kernel
def _stands_alone(returns: Returns, one: np.record, other: np.record) -> bool:
    beams = len(returns.ranges)
    for beam in range(one.first, one.first + beams):
        offset = returns.places[beam % beams] - one.centre
        is_own = beam < one.end or other.first <= beam < other.end
        if not is_own and returns.ranges[beam % beams] < REACH and dot(offset, offset) < STANDING_ROOM**2:
            return False
    return True
