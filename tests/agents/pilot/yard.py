"""A level of boxes with exact queries, and a game that walks a bot through it. z is up."""

import math

import numpy as np

from navgym_agents import TracePilot

BODY = {"radius": 0.35, "height": 1.8, "max_speed": 3.5}
GROUND = [(-9, -7, -4, 2.03, 7, 0), (2.03, -7, -4, 4.1, -5.05, 0), (2.03, -2.9, -4, 4.1, 7, 0), (4.1, -7, -4, 12, 7, 0)]
STAIRS = [(-6.02 + 0.3 * step, 3.01, 0, -2.1, 5.03, 0.2 * step + 0.2) for step in range(13)]
OVERPASS = (-2.1, 3.01, 2.4, 8.03, 5.03, 2.6)
ROOF, CRATE = (-5.1, -5.2, 1.2, -3.05, -3.1, 1.4), (6.1, -1.03, 0, 7.2, 0.13, 1.0)
BOXES = np.array([*GROUND, *STAIRS, OVERPASS, ROOF, CRATE], float)  # the ground leaves a pit at (3, -4)
LAVA = (0.07, -0.9, 2.02, 1.1)


class Yard:
    def __init__(self, boxes=BOXES, lava=LAVA):
        self.boxes, self.lava = np.array(boxes, float), lava

    def floor(self, point, depth):
        low, high = self.boxes[:, :3], self.boxes[:, 3:]
        is_under = ((low[:, :2] <= point[:2]) & (point[:2] <= high[:, :2])).all(axis=1) & (low[:, 2] < point[2])
        distance = max(point[2] - high[is_under, 2].max(initial=-math.inf), 0.0)
        return distance if distance <= depth else None

    def hazard(self, point):
        left, bottom, right, top = self.lava
        return left < point[0] < right and bottom < point[1] < top and point[2] < 0.3

    def sweep(self, start, end, radius, height):
        """By steps as long as the gap, which are exact, since the gap to a box is convex along a line."""
        free, place, way = 1.0, complex(*start[:2]), complex(end[0] - start[0], end[1] - start[1])
        for left, bottom, low, right, top, high in self.boxes.tolist():
            share = 0.0
            while low < start[2] + height and high > start[2] and share < free:
                at = place + share * way
                towards = complex(min(max(at.real, left), right), min(max(at.imag, bottom), top)) - at
                gap, closing = abs(towards) - radius, (towards.conjugate() * way).real
                if gap < 1e-6:
                    free = share
                else:
                    share += gap * abs(towards) / closing if closing > 0 else math.inf
        return free

    def pilot(self, controller="general", **options):
        return TracePilot(
            controller, **{"sweep": self.sweep, "floor": self.floor, "hazard": self.hazard} | BODY | options
        )

    def walk(self, pilot, start, path, steps=250, discs=lambda step: []):
        """Each call's scene, velocity and queries. The bot must never fall, burn or enter a box."""
        position, velocity, path, calls = np.array(start, float), np.zeros(3), list(path), []
        for step in range(steps):
            if len(path) > 1 and math.dist(position, path[0]) < 0.7:
                path.pop(0)
            scene = {"position": position, "velocity": velocity, "goal": path[-1], "waypoint": path[0]}
            velocity = np.array(pilot.steer(**scene, discs=discs(step)))
            calls.append((scene | {"discs": discs(step)}, velocity, pilot.queries))
            for _ in range(4):
                position = position + velocity * 0.025
                drop = self.floor(position + np.array([0, 0, 0.36]), 0.36 + 1.5)
                assert drop, f"it fell, or met a rise, at {position}"
                position[2] += 0.36 - drop
            rim = [
                np.add(position, (0.34 * math.cos(angle), 0.34 * math.sin(angle), 0.01))
                for angle in np.arange(0, 6.3, 0.4)
            ]
            chest = position + np.array([0, 0, 1.05])
            assert not any(map(self.hazard, rim)) and (position[2] > 0.01 or self.sweep(chest, chest, 0.34, 0.75) == 1)
            if pilot.status == "arrived":
                break
        return calls
