"""A bot in a pymunk game, in pixels at 60 Hz. Click to send it somewhere.

python examples/game_loop.py [CONTROLLER [SECONDS]]
"""

import math
import sys

import pygame
import pymunk
import pymunk.pygame_util

from navgym_agents import Pilot

controller = sys.argv[1] if len(sys.argv) > 1 else "general"
seconds = float(sys.argv[2]) if len(sys.argv) > 2 else math.inf

space = pymunk.Space()
corners = [(10, 10), (790, 10), (790, 490), (10, 490)]
for start, end in [*zip(corners, corners[1:] + corners[:1], strict=True), ((220, 270), (260, 400))]:
    space.add(pymunk.Segment(space.static_body, start, end, 4))
box = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
box.position, box.angular_velocity = (480, 100), 0.5
bot = pymunk.Body(mass=1, moment=math.inf)
bot.position = 80, 260
space.add(box, pymunk.Poly.create_box(box, (70, 50)), bot, pymunk.Circle(bot, 14))

pilot = Pilot(space, bot, controller, max_speed=200)
goal = (720, 260)

pygame.init()
screen, clock = pygame.display.set_mode((800, 500)), pygame.time.Clock()
frame = 0
while frame < 60 * seconds and not pygame.event.get(pygame.QUIT):
    for click in (event for event in pygame.event.get(exclude=pygame.QUIT) if event.type == pygame.MOUSEBUTTONDOWN):
        goal = click.pos
    bot.velocity = pilot.steer(goal)
    box.velocity = 0, 75 * math.sin(frame / 120)
    space.step(1 / 60)

    screen.fill("white")
    space.debug_draw(pymunk.pygame_util.DrawOptions(screen))
    pygame.draw.circle(screen, "red", goal, 5)
    pygame.display.flip()
    clock.tick(60 if seconds == math.inf else 0)  # a timed run goes as fast as it can
    frame += 1
print(f"The bot is {math.dist(bot.position, goal):.0f} pixels from its goal.")
