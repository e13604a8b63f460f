"""Random scenes, and what a lone Pilot does in them."""

import numpy as np
import shapely

from tests.training.standalone.runtimes import NOWHERE, LonePilot


def random_points(rng, count, nearest, furthest):
    points = np.exp(rng.uniform(np.log(nearest), np.log(furthest), count) + 1j * rng.uniform(0, 2 * np.pi, count))
    return np.column_stack([points.real, points.imag])


def random_scene(rng):
    """Options and a scene, at any scale. Walls, discs and the goal are often close, and some touch the bot."""
    radius = float(np.exp(rng.uniform(np.log(0.05), np.log(50))))
    speed, position = radius * rng.uniform(1, 20), rng.uniform(-100, 100, 2) * radius
    options = {"radius": radius, "max_speed": speed, "dt": rng.choice([1 / 60, 0.05, 0.1, 0.1, 0.25])}
    optional = {"max_acceleration": speed * rng.uniform(1, 8), "margin": radius * rng.choice([0, 0.4])}
    optional["tolerance"] = radius * rng.uniform(0.1, 1)
    options |= {name: value for name, value in optional.items() if rng.random() < 0.25}

    walls, discs = rng.integers(0, 12, 2)
    middles, halves = random_points(rng, walls, 1.5, 30), random_points(rng, walls, 0.3, 8)
    segments = np.hstack([middles - halves, middles + halves])
    segments = segments[shapely.distance(shapely.linestrings(segments.reshape(-1, 2, 2)), shapely.Point(0, 0)) > 0.9]
    centres, radii = random_points(rng, discs, 1.5, 60), rng.uniform(0.3, 3, (discs, 1))
    velocities = random_points(rng, discs, 0.2, 1.2) * speed * (rng.random((discs, 1)) < 0.7)
    rows = np.hstack([position + centres * radius, radii * radius, velocities])
    return options, {
        "position": position,
        "velocity": random_points(rng, 1, 0.05, 1.1)[0] * speed,
        "goal": position + random_points(rng, 1, *((0.1, 4) if rng.random() < 0.2 else (4, 60)))[0] * radius,
        "segments": np.tile(position, 2) + segments * radius,
        "discs": rows[np.hypot(*centres.T) > radii[:, 0] + 0.9],
    }


def pilot_trip(policy, options, scene, steps, interval):
    """Each step's scene, velocity and status, while the bot does as Pilot says and the discs go to and fro."""
    pilot, trip = LonePilot(policy, scene, options), []
    for step in range(steps):
        command, status = pilot.steer(scene)
        trip.append((scene, command, status))
        change, discs = command - scene["velocity"], scene["discs"].copy()
        most = options.get("max_acceleration", np.inf) * interval
        velocity = scene["velocity"] + change * min(1, most / max(np.hypot(*change), 1e-300))
        discs[:, :2] += discs[:, 3:] * interval
        discs[:, 3:] *= -1 if step % 20 == 19 else 1
        scene = scene | {"position": scene["position"] + velocity * interval, "velocity": velocity, "discs": discs}
    return trip


def first_steps(policy, count, seed=0):
    rng = np.random.default_rng(seed)
    scenes = [random_scene(rng) for _ in range(count)]
    return [(options, pilot_trip(policy, options, scene, 1, options["dt"])) for options, scene in scenes]


def long_trips(policy, count, steps, seed=0):
    """Some bots are walled in, and some goals are under a disc or by a wall."""
    rng, trips = np.random.default_rng(seed), []
    for index in range(count):
        options, scene = random_scene(rng)
        off_centre = random_points(rng, 1, 0.1, 0.5)[0] * options["radius"]  # or else left and right would tie
        if index % 4 == 1:
            corners = scene["position"] + options["radius"] * 4 * np.array([(1, 0.1), (0, 1), (-1, 0), (0.2, -1)])
            scene["segments"] = np.hstack([corners, np.roll(corners, 1, axis=0)])
        if index % 4 == 2:
            scene["discs"][:, 3:] = 0
            scene["goal"] = (scene["discs"] if len(scene["discs"]) else [NOWHERE])[0][:2] + off_centre
        if index % 4 == 3 and len(scene["segments"]):
            scene["goal"] = scene["segments"][0].reshape(2, 2).mean(axis=0) + off_centre
        # Not quite dt, since rounding would then decide the step at which a timer runs out.
        trips.append((options, pilot_trip(policy, options, scene, steps, options["dt"] * rng.uniform(0.5, 0.99))))
    return trips


def differences(runtime, trips):
    """For each step: the difference from Pilot as a share of top speed, or infinity for another status."""
    found = []
    for options, trip in trips:
        for step, (scene, expected, status) in enumerate(trip):
            velocity, own_status = runtime.steer(scene, None if step else options)
            found.append(np.hypot(*(velocity - expected)) / options["max_speed"] if own_status == status else np.inf)
    return np.array(found)
