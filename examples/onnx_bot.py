"""Drive a bot with onnxruntime and numpy alone, by what the ONNX file says of itself.

navgym export general --out general.onnx
python examples/onnx_bot.py general.onnx

Points and vectors are complex numbers: multiplying by a unit one turns.
"""

import json
import math
import sys

import numpy as np
import onnxruntime


def dot(a, b):
    return (a * np.conj(b)).real


def time_to_disc(centre, radius, velocity):
    """When a point that leaves the origin at each velocity enters the disc."""
    closing, speed_squared = dot(centre, velocity), np.maximum(abs(velocity) ** 2, 1e-12)
    root = closing**2 - speed_squared * (abs(centre) ** 2 - radius**2)
    time = (closing - np.sqrt(np.maximum(root, 0))) / speed_squared
    return np.where((root > 0) & (closing > 0), np.maximum(time, 0), np.inf)


def distance_to_wall(start, end, radius, headings):
    """How far a disc at the origin gets along each heading before it touches the segment."""
    along = (end - start) / abs(end - start)
    towards = 1j * along * np.sign(dot(start, 1j * along))
    closing = dot(headings, towards)
    distance = max(dot(start, towards) - radius, 0) / np.maximum(closing, 1e-12)
    reached = dot(distance * headings - start, along)
    to_side = np.where((closing > 0) & (reached >= 0) & (reached <= abs(end - start)), distance, np.inf)
    return np.min([to_side, time_to_disc(start, radius, headings), time_to_disc(end, radius, headings)], axis=0)


class Bot:
    def __init__(self, path):
        self.network = onnxruntime.InferenceSession(path)
        self.about = json.loads(self.network.get_modelmeta().custom_metadata_map["navgym"])
        self.turns = self.about["body"]["drive"] == "differential"

    def frame(self, scene):
        to_waypoint = complex(*scene["waypoint"]) - complex(*scene["position"])
        return np.exp(1j * (scene["heading"] if self.turns else np.angle(to_waypoint)))

    def distances(self, scene, channel):
        here, fan = complex(*scene["position"]), self.about["fan"]
        headings = self.frame(scene) * np.exp(1j * np.array(fan["angles"]))
        radius = 0 if channel == "laser" else scene["radius"]
        found = [np.full(len(headings), fan["range"])]
        found += [distance_to_wall(complex(*a) - here, complex(*b) - here, radius, headings) for a, b in scene["walls"]]
        for x, y, other_radius, vx, vy in scene["bodies"]:
            drift = complex(vx, vy) / scene["max_speed"] if channel == "moving" else 0
            found.append(time_to_disc(complex(x, y) - here, radius + other_radius, headings - drift))
        return np.min(found, axis=0)

    def observe(self, scene):
        layout, reach, frame = self.about["observation"], self.about["fan"]["range"], self.frame(scene)
        speed, turn_rate, dt = scene["max_speed"], scene["max_turn_rate"], scene["dt"]
        waypoint = (complex(*scene["waypoint"]) - complex(*scene["position"])) / frame
        motion, command = (complex(*scene[name]) / frame / speed for name in ("velocity", "last_command"))
        if self.turns:
            motion = complex(abs(motion), scene["turn_rate"] / turn_rate)
            command = complex(scene["last_command"][0] / speed, scene["last_command"][1] / turn_rate)
        features = {
            "waypoint_ahead": math.cos(np.angle(waypoint)),
            "waypoint_left": math.sin(np.angle(waypoint)),
            "waypoint_distance": math.sqrt(abs(waypoint) / (abs(waypoint) + reach)),
            "remaining_distance": math.sqrt(scene["remaining"] / (scene["remaining"] + reach)),
            "motion_a": motion.real,
            "motion_b": motion.imag,
            "command_a": command.real,
            "command_b": command.imag,
            "stride": min(1, math.sqrt(speed * dt / reach)),
            "agility": min(1, (scene["max_acceleration"] or math.inf) * dt / (2 * speed)),
            "nimbleness": min(1, turn_rate * dt) if self.turns else 1,
        }
        fans = [np.sqrt(self.distances(scene, channel["name"]) / reach) for channel in layout["channels"]]
        return np.concatenate([*fans, [features[feature["name"]] for feature in layout["features"]]], dtype=np.float32)

    def command(self, scene):
        action = self.network.run(["action"], {"observation": self.observe(scene)[None]})[0][0].tolist()
        if self.turns:
            throttle = action[0] if len(action) == 2 else 1
            return [scene["max_speed"] * (throttle + 1) / 2, scene["max_turn_rate"] * action[-1]]
        velocity = self.frame(scene) * scene["max_speed"] * complex(*action) / max(1, math.hypot(*action))
        return [velocity.real, velocity.imag]


def move(scene, command, turns):
    dt, velocity = scene["dt"], complex(*command)
    if turns:
        velocity = command[0] * np.exp(1j * (scene["heading"] + command[1] * dt / 2))
        scene["heading"], scene["turn_rate"] = scene["heading"] + command[1] * dt, command[1]
    scene["last_command"], scene["velocity"] = command, [velocity.real, velocity.imag]
    scene["position"] = np.add(scene["position"], np.multiply(scene["velocity"], dt))
    scene["bodies"] = [[x + vx * dt, y + vy * dt, radius, vx, vy] for x, y, radius, vx, vy in scene["bodies"]]
    scene["remaining"] = math.dist(scene["position"], scene["waypoint"])


def main(path):
    bot = Bot(path)
    for vector in bot.about["test_vectors"]:
        np.testing.assert_allclose(bot.observe(vector["scene"]), vector["observation"], atol=1e-4)
        np.testing.assert_allclose(bot.command(vector["scene"]), vector["command"], atol=1e-3)
    print("The test vectors match.")

    scene = bot.about["test_vectors"][0]["scene"] | {
        "position": [0, 0],
        "heading": 0,
        "waypoint": [10, 0],
        "walls": [[[3, -1.5], [3, 0.1]]],
        "bodies": [[8, -4, 0.3, -0.2, 0.5]],
    }
    move(scene, [0, 0], bot.turns)
    for step in range(1, 1000):
        move(scene, bot.command(scene), bot.turns)
        if scene["remaining"] < 0.3:
            print(f"Arrived after {step * scene['dt']:.1f} s.")
            return
    sys.exit("The bot did not arrive.")


if __name__ == "__main__":
    main(sys.argv[1])
