"""The node's cmd_vel."""

import time
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped

TOPIC = "cmd_vel"
ZEROS = 5  # that are sent before it falls silent
LAST_WORD = 0.03  # seconds between the stops that are sent as it ends


class Commands:
    """Sends the type that the base subscribes to, unless `stamped` says which."""

    def __init__(self, node: Any, stamped: bool | None) -> None:
        self._node, self._is_free = node, stamped is None
        self._is_stamped, self._zeros_left = bool(stamped), 0
        self._publisher = self._new_publisher()

    def follow_base(self) -> None:
        subscriptions = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name) if self._is_free else []
        wanted = {each.topic_type.endswith("Stamped") for each in subscriptions}
        if wanted and self._is_stamped not in wanted:
            self._node.destroy_publisher(self._publisher)
            self._is_stamped = not self._is_stamped
            self._publisher = self._new_publisher()

    def send(self, twist: Twist, frame: str, has_goal: bool) -> None:
        """An idle node falls silent, so that a multiplexer can hand the base to another."""
        self._zeros_left = ZEROS if has_goal or twist != Twist() else self._zeros_left - 1
        if self._zeros_left >= 0:
            self._publish(twist, frame)

    def stop(self, frame: str) -> None:
        for _ in range(ZEROS):
            self._publish(Twist(), frame)
            time.sleep(LAST_WORD)

    def _new_publisher(self) -> Any:
        return self._node.create_publisher(TwistStamped if self._is_stamped else Twist, TOPIC, 1)

    def _publish(self, twist: Twist, frame: str) -> None:
        message = twist
        if self._is_stamped:
            message = TwistStamped(twist=twist)
            message.header.stamp, message.header.frame_id = self._node.get_clock().now().to_msg(), frame
        self._publisher.publish(message)
