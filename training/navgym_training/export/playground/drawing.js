// The world on a canvas, as large as fits.

const styles = getComputedStyle(document.documentElement);
const COLOURS = Object.fromEntries(
  "ink floor bot arrived blocked touched walker goal still moving score"
    .split(" ")
    .map((name) => [name, styles.getPropertyValue(`--${name}`)]),
);

class Picture {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d", { alpha: false });
  }

  /** Sets `scale` in CSS pixels a metre, and `corner`, where the world begins. */
  fit(world) {
    const { canvas, pen } = this;
    const [size, density] = [vec(canvas.clientWidth, canvas.clientHeight), Math.min(devicePixelRatio, 2)];
    const [width, height] = pair(scaled(size, density)).map(Math.round);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.scale = Math.min((size.x - 4) / world.size.x, (size.y - 4) / world.size.y);
    this.corner = scaled(subtract(size, scaled(world.size, this.scale)), 0.5);
    pen.resetTransform();
    pen.fillStyle = "#fff";
    pen.fillRect(0, 0, width, height);
    pen.setTransform(density * this.scale, 0, 0, density * this.scale, ...pair(scaled(this.corner, density)));
    pen.lineCap = "round";
  }

  pointOf(event) {
    const box = this.canvas.getBoundingClientRect();
    return scaled(subtract(vec(event.clientX - box.left, event.clientY - box.top), this.corner), 1 / this.scale);
  }

  lines(colour, pixels, lines) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: pixels / this.scale });
    for (const [start, end] of lines) {
      this.pen.beginPath();
      this.pen.moveTo(start.x, start.y);
      this.pen.lineTo(end.x, end.y);
      this.pen.stroke();
    }
  }

  /** Filled, or with `pixels` only outlined. */
  circles(colour, radius, centres, pixels = 0) {
    Object.assign(this.pen, { fillStyle: colour, strokeStyle: colour, lineWidth: pixels / this.scale });
    for (const centre of centres) {
      this.pen.beginPath();
      this.pen.arc(centre.x, centre.y, radius, 0, 2 * Math.PI);
      pixels ? this.pen.stroke() : this.pen.fill();
    }
  }

  drawFan(centre, fan) {
    const at = (ray, distance) => add(centre, scaled(vec(...ray.direction), distance));
    this.lines(COLOURS.still, 1, fan.map((ray) => [centre, at(ray, ray.still)]));
    const cutShort = fan.filter((ray) => ray.moving < ray.still - 0.01);
    this.circles(COLOURS.moving, 3 / this.scale, cutShort.map((ray) => at(ray, ray.moving)));
    const scored = fan.filter((ray) => ray.score > 0);
    const bar = (ray) => [at(ray, 1.5 * RADIUS), at(ray, 1.5 * RADIUS + 1.2 * ray.score)];
    this.lines(COLOURS.score, 2.5, scored.map(bar));
  }

  draw(world, fan) {
    const { bots, walkers, walls, selected } = world;
    const positions = (bodies) => bodies.map((body) => body.position);
    this.fit(world);
    this.pen.fillStyle = COLOURS.floor;
    this.pen.fillRect(0, 0, world.size.x, world.size.y);
    this.drawFan(selected.position, fan);
    this.lines(COLOURS.ink, 2, world.border);
    this.lines(COLOURS.ink, 4, walls);
    this.circles("#fff", 5 / this.scale, walls.flat());
    this.circles(COLOURS.ink, 5 / this.scale, walls.flat(), 2);
    this.circles(COLOURS.walker, RADIUS, positions(walkers));
    this.circles(COLOURS.bot, RADIUS, positions(bots));
    for (const status of ["arrived", "blocked"]) {
      this.circles(COLOURS[status], RADIUS, positions(bots.filter((bot) => bot.status === status)));
    }
    this.circles(COLOURS.touched, 1.4 * RADIUS, positions(bots.filter((bot) => world.isTouched(bot))), 3);
    this.circles(COLOURS.ink, RADIUS, [selected.position], 2);
    const heading = ({ position, velocity }) => [position, add(position, scaled(velocity, (0.8 * RADIUS) / SPEED))];
    this.lines("#fff", 2, world.bodies.map(heading));
    this.circles(COLOURS.goal, 1.5 * RADIUS, [world.goal ?? selected.goal], 2.5);
    this.circles(COLOURS.goal, 3 / this.scale, [world.goal ?? selected.goal]);
  }
}
