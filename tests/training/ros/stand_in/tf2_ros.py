"""A stand-in for tf2_ros, of which there is no wheel. Plane transforms come one by one, on the topic `transforms`."""

import cmath
import math

from geometry_msgs.msg import TransformStamped


class TransformException(Exception):
    pass


class Buffer:
    def __init__(self):
        self.links = {}

    def take(self, message):
        place, turn = message.transform.translation, message.transform.rotation
        link = message.header.frame_id, complex(place.x, place.y), complex(turn.w, turn.z) ** 2
        self.links[message.child_frame_id] = link

    def in_root(self, frame):
        place, facing = 0j, 1 + 0j
        while frame in self.links:
            frame, origin, turn = self.links[frame]
            place, facing = origin + turn * place, turn * facing
        return frame, place, facing

    def lookup_transform(self, outer, inner, time):
        (root, origin, turn), (other_root, place, facing) = self.in_root(outer), self.in_root(inner)
        if root != other_root or outer.startswith("/") or inner.startswith("/"):
            raise TransformException(f"{inner} and {outer} are not part of the same tree")
        return transform(outer, inner, (place - origin) / turn, cmath.phase(facing / turn))


class TransformListener:
    def __init__(self, buffer, node):
        node.create_subscription(TransformStamped, "transforms", buffer.take, 50)


def transform(outer, inner, place, yaw):
    message = TransformStamped(child_frame_id=inner)
    message.header.frame_id = outer
    message.transform.translation.x, message.transform.translation.y = complex(place).real, complex(place).imag
    message.transform.rotation.z, message.transform.rotation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return message
