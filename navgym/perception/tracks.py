"""Following shapes from scan to scan, each with a Kalman filter, and on through the time for which they are hidden.

Every shape has a track, so that a mover's cannot jump to a post. One counts as a mover only when it has travelled, and
has entered or left space that a scan saw to be free, or has stayed plainly round all the way.
"""

import math

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import dot, length, scaled, shortened
from navgym.perception.circles import fit_circle
from navgym.perception.shapes import LEAST_ARC, PART, PERSON_RADIUS, ROUND_PART, WIDEST_LEG
from navgym.perception.sweep import Returns
from navgym.perception.views import EMPTY, HIT, NO_WORD, SEEN_THROUGH, SIDE_ROOM, word_on

MOST_TRACKS, KEPT_FOR_MOVERS = 80, 32
NO_TRACK = -1
BRISK, SPEEDING = 1.0, 2.0  # metres a second that a mover may have at once, and its acceleration beyond
FASTEST = 3.5  # metres a second

WANDER = 0.15  # the variance of a velocity grows by this much a second
FIRST_SPEED = 1.0  # the standard deviation of a new track's velocity
SURPRISE = 3.0  # standard deviations beyond which a shape is taken to have turned
TURNED, STRAYED = (1.0, 1.0, 1.5), (0.5, 0.25, 0.25)  # how a surprise adds to the variances of place, both and speed
GIRTH_CHANGE, CIRCLE_GATE = 0.05, 0.12  # metres by which a round thing's radius may seem to change, and it may stray
GIRTH_GAIN = 0.2  # the weight of each new sighting
GATE, MOST_GATE = 0.3, 1.1  # metres, besides three standard deviations

PROOF = 2.0  # sightings in which it had entered or left space that was seen through. Empty space counts half
TRAVEL, UNSURE_TRAVEL = 0.25, 0.5  # metres; the second where no scan saw anything behind it
GLIDE, WIDTH_CHANGE = 0.16, 0.01  # metres, of a round thing that is seen whole
PLAINLY_CURVED = 0.28  # metres; no circle of a person's size fits a longer piece of a wall
LEAST_SPEED = 0.25  # metres a second
TRAIL_TIME = 0.3  # seconds between the returns that it keeps of where it was
LEG_SIGHTINGS = 3
SETTLING = 10.0  # seconds at rest after which a thing that is no person counts as fixed again
BRIEFLY, LIFETIME = 0.35, 3.0  # seconds for which a hidden track lasts, and a hidden mover
SHRINKING = 0.1  # metres a second; a mover that is partly hidden looks smaller than it is

TRACK = np.dtype(
    [
        ("centre", "c16"),
        ("velocity", "c16"),
        ("time", "f8"),  # of those two
        ("place_variance", "f8"),  # along either axis
        ("covariance", "f8"),
        ("speed_variance", "f8"),
        ("radius", "f8"),
        ("seen_at", "f8"),
        ("moved_at", "f8"),  # when it last moved as a mover; -inf if it is none
        ("leg_sightings", "i8"),
        ("girth", "f8"),  # its radius if it is round, or else 0
        ("glide_start", "c16"),  # from where it has been round and whole
        ("glide_width", "f8"),
        ("glide_yaw_doubt", "f8"),
        ("proof", "f8"),
        ("is_sure", "?"),  # some of the proof was space seen through
        ("anchor", "c16"),  # where the proof began
        ("anchor_offset", "c16"),  # from the sensor, then
        ("trail", "c16", 2),  # a newer and an older return
        ("trailed_at", "f8"),
        ("sighting", "i8"),  # its shape in this scan
    ],
    align=True,
)


@lean_kernel
def is_mover(track: np.record) -> bool:
    return track.moved_at > -np.inf


@lean_kernel
def is_body(track: np.record) -> bool:
    """A mover, or a person who stands."""
    return is_mover(track) or track.leg_sightings >= LEG_SIGHTINGS


@lean_kernel
def follow(tracks: np.ndarray, count: int, shapes: np.ndarray, returns: Returns) -> int:
    """Bring the first `count` tracks up to date, give each shape its track, and count the tracks anew."""
    view = returns.newest[0]
    for track in tracks[:count]:
        _predict(track, view.time)
    for _ in range(2):
        _match(tracks[:count], shapes)
    kept = 0
    for index in range(count):
        track = tracks[index]
        if track.sighting != NO_TRACK:
            shapes[track.sighting].track = kept
            _measure(track, shapes[track.sighting], returns)
            _weigh_proof(track, shapes[track.sighting], view)
        elif not _is_part_of_another(track, shapes, returns) and _has_ended(track, view):
            continue
        tracks[kept] = tracks[index]
        kept += 1
    return _begin_tracks(tracks, kept, shapes, view)


@lean_kernel
def _predict(track: np.record, time: float) -> None:
    elapsed = max(time - track.time, 0.0)
    track.centre += scaled(track.velocity, time - track.time)
    track.place_variance += elapsed * (2 * track.covariance + elapsed * (track.speed_variance + WANDER * elapsed / 3))
    track.covariance += elapsed * (track.speed_variance + WANDER * elapsed / 2)
    track.speed_variance += WANDER * elapsed
    track.time, track.sighting = time, NO_TRACK


@lean_kernel
def _match(tracks: np.ndarray, shapes: np.ndarray) -> None:
    """Pair each free shape with the free track that fits it best, if no other shape fits that one better."""
    for index in range(len(shapes)):
        if not _is_free(shapes, index):
            continue
        best, least = NO_TRACK, np.inf
        for number in range(len(tracks)):
            misfit = _misfit(tracks[number], shapes[index]) if tracks[number].sighting == NO_TRACK else np.inf
            if misfit < least:
                best, least = number, misfit
        if best != NO_TRACK and not _has_better(tracks[best], shapes, least):
            tracks[best].sighting, shapes[index].track = index, best


@lean_kernel
def _has_better(track: np.record, shapes: np.ndarray, misfit: float) -> bool:
    has_better = False
    for index in range(len(shapes)):
        has_better |= _is_free(shapes, index) and _misfit(track, shapes[index]) < misfit
    return has_better


@lean_kernel
def _is_free(shapes: np.ndarray, index: int) -> bool:
    return shapes[index].part_of == index and shapes[index].track == NO_TRACK


@lean_kernel
def _misfit(track: np.record, shape: np.record) -> float:
    """In metres, or infinite. A mover has the first claim on what is new, and a fixed thing on what is not."""
    offset = shape.centre - track.centre
    if dot(offset, offset) > MOST_GATE**2:
        return np.inf
    distance, is_moving = length(offset), is_mover(track) and length(track.velocity) > LEAST_SPEED
    if distance > GATE + 3 * math.sqrt(track.place_variance):
        return np.inf
    if shape.past == HIT:
        return np.inf if is_moving and track.time - track.seen_at > BRIEFLY else distance + 0.25 * is_moving
    return distance + 0.25 * (not is_mover(track))


@lean_kernel
def _measure(track: np.record, shape: np.record, returns: Returns) -> None:
    """A round thing is followed by its circle, since the shape may be a part of it, or hold another thing too."""
    if _is_part_of_one_who_stands(track, shape):
        track.velocity, track.seen_at = 0j, track.time
        return
    is_same = _is_whole(shape) and abs(shape.width / 2 - track.girth) < GIRTH_CHANGE
    track.leg_sightings += shape.is_legs
    if is_same:
        track.girth += GIRTH_GAIN * (shape.width / 2 - track.girth)
        track.radius = max(track.girth, PERSON_RADIUS)
    if track.girth and _follow_circle(track, shape, is_same, returns):
        return
    track.radius = max(_radius(shape), track.radius - SHRINKING * (track.time - track.seen_at))
    doubt = PART if track.girth and is_mover(track) and not shape.is_round else shape.doubt
    _correct(track, shape.centre, doubt, shape.delay, False, returns)
    if not shape.is_cut:
        track.girth = shape.width / 2 if shape.is_round else 0.0
    elif shape.is_round and not track.girth:
        track.girth = _radius(shape)


@lean_kernel
def _is_part_of_one_who_stands(track: np.record, shape: np.record) -> bool:
    """From the side, one leg hides the other. To follow what shows would take the disc off the person."""
    stands = track.leg_sightings >= LEG_SIGHTINGS and length(track.velocity) < LEAST_SPEED
    has_stepped = shape.past >= EMPTY
    return stands and not (shape.is_legs or has_stepped) and length(shape.centre - track.centre) < track.radius


@lean_kernel
def _is_part_of_another(track: np.record, shapes: np.ndarray, returns: Returns) -> bool:
    """Two movers that touch make one shape. This follows the one that did not get it."""
    for shape in shapes if is_mover(track) and track.girth and track.time - track.seen_at < BRIEFLY else shapes[:0]:
        is_near = length(shape.centre - track.centre) < shape.width / 2 + track.girth
        if is_near and shape.width > 2 * (track.girth + GIRTH_CHANGE) and _follow_circle(track, shape, False, returns):
            return True
    return False


@lean_kernel
def _follow_circle(track: np.record, shape: np.record, is_whole: bool, returns: Returns) -> bool:
    expected = track.centre + scaled(track.velocity, returns.sweep.time + shape.delay - track.time)
    gate = CIRCLE_GATE if shape.width > 2 * (track.girth + GIRTH_CHANGE) else np.inf
    circle = fit_circle(returns, shape.first, shape.end, expected, track.girth, gate)
    if circle.fits:
        doubt = shape.doubt / 2 if is_whole else ROUND_PART if circle.arc > LEAST_ARC else PART
        _correct(track, circle.centre, doubt, shape.delay, is_whole and is_mover(track), returns)
    return circle.fits


@lean_kernel
def _correct(track: np.record, centre: complex, doubt: float, delay: float, is_sharp: bool, returns: Returns) -> None:
    """A surprise is a turn if the sighting `is_sharp`. Else it may as well be the sighting's fault."""
    view, elapsed = returns.newest[0], max(track.time - track.seen_at, 0.05)
    error = centre - track.centre - scaled(track.velocity, returns.sweep.time + delay - track.time)
    noise = doubt**2 + (view.yaw_doubt * length(centre - view.origin) / 2) ** 2
    excess = dot(error, error) - SURPRISE**2 * (track.place_variance + noise)
    if excess > 0:
        of_place, of_both, of_speed = TURNED if is_sharp else STRAYED
        track.place_variance += of_place * excess
        track.covariance += of_both * excess / elapsed
        track.speed_variance += of_speed * excess / elapsed**2
    place_gain = track.place_variance / (track.place_variance + noise)
    speed_gain = track.covariance / (track.place_variance + noise)
    track.centre += scaled(error, place_gain)
    _set_velocity(track, track.velocity + scaled(error, speed_gain), min(elapsed, BRIEFLY))
    track.speed_variance -= speed_gain * track.covariance
    track.covariance *= 1 - place_gain
    track.place_variance *= 1 - place_gain
    track.seen_at = track.time


@lean_kernel
def _set_velocity(track: np.record, velocity: complex, elapsed: float) -> None:
    """A mover may turn at once, but it takes time to gather speed."""
    fastest = min(max(length(track.velocity), BRISK) + SPEEDING * elapsed, FASTEST) if is_mover(track) else FASTEST
    track.velocity = shortened(velocity, fastest)


@lean_kernel
def _radius(shape: np.record) -> float:
    return max(shape.width / 2, PERSON_RADIUS)


@lean_kernel
def _weigh_proof(track: np.record, shape: np.record, view: np.record) -> None:
    speed = length(track.velocity)
    if is_mover(track):
        track.moved_at = track.time if speed > LEAST_SPEED else track.moved_at
        if track.time - track.moved_at < SETTLING:
            return
        track.moved_at = -np.inf
        _drop_proof(track, view)
    if _has_glided(track, shape, view):
        track.moved_at = track.time
    word = shape.past
    if word != HIT and speed > LEAST_SPEED:  # one that walks away enters only space that it hid itself
        word = max(word, word_on(view, track.trail[1], 0.0, SIDE_ROOM))
    if track.time - track.trailed_at > TRAIL_TIME:
        track.trail[1], track.trail[0], track.trailed_at = track.trail[0], shape.surface, track.time
    if shape.is_cut and not (shape.is_round and shape.width > PLAINLY_CURVED):  # as a piece of a wall is
        word = min(word, EMPTY)
    if word == HIT:
        _drop_proof(track, view)
        return
    track.proof = track.proof * 0.7 if word == NO_WORD else track.proof + word / SEEN_THROUGH
    track.is_sure |= word == SEEN_THROUGH
    # A glint on glass travels with the robot.
    travel, own_travel = length(track.centre - track.anchor), length(track.centre - view.origin - track.anchor_offset)
    has_travelled = travel > TRAVEL if track.is_sure else min(travel, 2 * own_travel) > UNSURE_TRAVEL
    if track.proof >= PROOF and has_travelled and speed > LEAST_SPEED:
        track.moved_at = track.time


@lean_kernel
def _has_glided(track: np.record, shape: np.record, view: np.record) -> bool:
    """Whether it has travelled while it was round, whole and of one width, which no change of view can feign."""
    most_change = WIDTH_CHANGE + 2 * shape.doubt if shape.past == HIT else 2 * GIRTH_CHANGE
    is_steady = _is_whole(shape) and abs(shape.width - track.glide_width) < most_change
    if not (is_steady and length(track.velocity) > LEAST_SPEED):
        _begin_glide(track, shape, view)
    doubt = (view.yaw_doubt + track.glide_yaw_doubt) * length(shape.centre - view.origin)
    return length(shape.centre - track.glide_start) > GLIDE + doubt


@lean_kernel
def _begin_glide(track: np.record, shape: np.record, view: np.record) -> None:
    track.glide_start, track.glide_yaw_doubt = shape.centre, view.yaw_doubt
    track.glide_width = shape.width if _is_whole(shape) else 0.0


@lean_kernel
def _is_whole(shape: np.record) -> bool:
    return shape.is_round and not shape.is_cut


@lean_kernel
def _drop_proof(track: np.record, view: np.record) -> None:
    track.proof, track.is_sure = 0.0, False
    track.anchor, track.anchor_offset = track.centre, track.centre - view.origin


@lean_kernel
def _has_ended(track: np.record, view: np.record) -> bool:
    hidden_for = track.time - track.seen_at
    if hidden_for <= BRIEFLY:
        return False
    if hidden_for > LIFETIME or not is_body(track):
        return True
    word = word_on(view, track.centre, 0.0, track.radius / 2)
    return word >= EMPTY or (word == HIT and hidden_for > 2 * BRIEFLY)


@lean_kernel
def _begin_tracks(tracks: np.ndarray, count: int, shapes: np.ndarray, view: np.record) -> int:
    """A shape that is left over belongs to a mover that it lies on, or else begins a track."""
    for index in range(len(shapes)):
        shape = shapes[index]
        if shape.part_of != index:
            shape.track = shapes[shape.part_of].track
        if not _is_free(shapes, index):
            continue
        for number in range(count if shape.past != HIT else 0):
            track = tracks[number]
            reach = track.radius + (WIDEST_LEG if shape.width < WIDEST_LEG else 0.0)
            if is_mover(track) and track.seen_at == track.time and length(shape.centre - track.centre) < reach:
                shape.track = number
        if shape.track == NO_TRACK and count < len(tracks) - KEPT_FOR_MOVERS * (shape.past < EMPTY):
            _begin(tracks[count], shape, view)
            shape.track = count
            count += 1
    return count


@lean_kernel
def _begin(track: np.record, shape: np.record, view: np.record) -> None:
    track.centre, track.velocity, track.radius = shape.centre, 0j, _radius(shape)
    track.place_variance, track.covariance = shape.doubt**2, 0.0
    track.speed_variance = 0.0 if shape.past == HIT and not shape.is_round else FIRST_SPEED**2
    track.time = track.seen_at = track.trailed_at = view.time
    track.trail[0] = track.trail[1] = shape.surface
    track.moved_at, track.leg_sightings, track.girth = -np.inf, 0, _radius(shape) if shape.is_round else 0.0
    _begin_glide(track, shape, view)
    _drop_proof(track, view)
    if shape.past >= EMPTY and not shape.is_cut:
        track.proof, track.is_sure = shape.past / SEEN_THROUGH, shape.past == SEEN_THROUGH
