// A small game on the module above, in metres with y down. It uses only `Crowd` and the module's vector helpers.

const AREA = 340; // square metres
const [RADIUS, SPEED] = [0.3, 2];
const [TICK, TICKS_PER_DECISION] = [1 / 60, 6];
const MOST = { bots: 100, walkers: 30, walls: 40 };
const FLASH = 30; // ticks for which a touch is shown

const pair = (point) => [point.x, point.y];
const between = (low, high) => low + (high - low) * Math.random();
const polar = (size, angle) => vec(size * Math.cos(angle), size * Math.sin(angle));

function nearestOnWall([start, end], point) {
  const span = subtract(end, start);
  return add(start, scaled(span, clamp(dot(subtract(point, start), span) / (dot(span, span) || 1), 0, 1)));
}

class World {
  bots = [];
  walkers = [];
  walls = [];
  goal = null; // without one, each bot roams
  selected = null;
  ticks = 0;
  touches = 0;
  crowd = new Crowd({ dt: TICK * TICKS_PER_DECISION });

  constructor(aspect) {
    this.shapeFloor(aspect);
    for (let count = 0; count < 8; count++) this.addWall();
    for (let count = 0; count < 3; count++) this.addWalker();
    for (let count = 0; count < 5; count++) this.addBot();
  }

  shapeFloor(aspect) {
    this.size = vec(Math.sqrt(AREA * aspect), Math.sqrt(AREA / aspect));
    const corners = [ZERO, vec(this.size.x, 0), this.size, vec(0, this.size.y)];
    this.border = corners.map((corner, index) => [corner, corners.at(index - 1)]);
  }

  /** Give the floor a quarter turn with all that is on it, so that it suits a screen that has been turned. */
  turn() {
    const height = this.size.y;
    const moved = (point) => point && vec(height - point.y, point.x);
    this.shapeFloor(height / this.size.x);
    this.goal = moved(this.goal);
    for (const wall of this.walls) wall.splice(0, 2, ...wall.map(moved));
    for (const body of this.bodies) {
      body.position = moved(body.position);
      body.velocity = vec(-body.velocity.y, body.velocity.x);
    }
    for (const bot of this.bots) bot.goal = moved(bot.goal);
    this.crowd.reset();
  }

  get bodies() {
    return [...this.bots, ...this.walkers];
  }

  contains(point) {
    return point.x > 0 && point.y > 0 && point.x < this.size.x && point.y < this.size.y;
  }

  roomAt(point, bodies = []) {
    const gaps = [...this.border, ...this.walls].map((wall) => distanceBetween(point, nearestOnWall(wall, point)));
    return Math.min(...gaps, ...bodies.map((body) => distanceBetween(point, body.position) - RADIUS));
  }

  /** A random place with this much room, or else the roomiest that was tried. */
  freePlace(wanted, bodies = this.bodies) {
    let best = { room: -Infinity };
    for (let attempt = 0; attempt < 200 && best.room < wanted; attempt++) {
      const place = vec(between(0, this.size.x), between(0, this.size.y));
      const room = this.roomAt(place, bodies);
      if (room > best.room) best = { place, room };
    }
    return best.place;
  }

  addWall() {
    if (this.walls.length >= MOST.walls) return;
    const half = polar(between(0.8, 1.6), between(0, Math.PI));
    const middle = this.freePlace(length(half) + 1.4);
    this.walls.push([subtract(middle, half), add(middle, half)]);
  }

  addWalker() {
    if (this.walkers.length >= MOST.walkers) return;
    const velocity = polar(between(0.3, 0.5) * SPEED, between(0, 2 * Math.PI));
    this.walkers.push({ position: this.freePlace(1), velocity });
  }

  addBot() {
    if (this.bots.length >= MOST.bots) return;
    this.crowd.add({ radius: RADIUS, maxSpeed: SPEED });
    const past = { status: "moving", deadline: 0, touchedAt: -Infinity };
    this.bots.push({ position: this.freePlace(0.7), velocity: ZERO, goal: this.freePlace(1, []), ...past });
    this.selected ??= this.bots[0];
  }

  roam() {
    for (const bot of this.bots) {
      if (bot.status !== "arrived" && this.ticks < bot.deadline) continue;
      bot.goal = this.freePlace(1, []);
      bot.deadline = this.ticks + 25 / TICK;
    }
  }

  /** The argument of `steer`. */
  scene() {
    const order = ({ position, velocity, goal }) => {
      return { position: pair(position), velocity: pair(velocity), goal: pair(this.goal ?? goal) };
    };
    return {
      bots: this.bots.map(order),
      segments: [...this.border, ...this.walls].map((wall) => wall.flatMap(pair)),
      discs: this.walkers.map(({ position, velocity }) => [...pair(position), RADIUS, ...pair(velocity)]),
    };
  }

  decide() {
    if (!this.goal) this.roam();
    const velocities = this.crowd.steer(this.scene());
    this.crowd.status.forEach((status, index) => {
      Object.assign(this.bots[index], { status, velocity: vec(...velocities[index]) });
    });
  }

  step() {
    if (this.ticks++ % TICKS_PER_DECISION === 0) this.decide();
    const bodies = this.bodies;
    for (const body of bodies) body.position = add(body.position, scaled(body.velocity, TICK));
    for (const bot of this.bots) this.noteTouch(bot, bodies);
    for (const bot of this.bots) this.collide(bot, []);
    for (const walker of this.walkers) {
      for (const normal of this.collide(walker, bodies)) {
        walker.velocity = subtract(walker.velocity, scaled(normal, 2 * Math.min(dot(walker.velocity, normal), 0)));
      }
    }
  }

  isTouched(bot) {
    return this.ticks - bot.touchedAt < FLASH;
  }

  /** With a walker, another bot or a wall, whoever moved into whom. One that goes on counts once. */
  noteTouch(bot, bodies) {
    if (this.roomAt(bot.position, bodies.filter((body) => body !== bot)) >= RADIUS - 1e-9) return;
    if (!this.isTouched(bot)) this.touches++;
    bot.touchedAt = this.ticks;
  }

  /** Push a body out of these others, and out of a wall that has been dragged into it. Returns the directions. */
  collide(body, others) {
    const normals = [
      ...others.map((other) => other !== body && pushOut(body, other.position, 2 * RADIUS)),
      ...[...this.walls, ...this.border].map((wall) => pushOut(body, nearestOnWall(wall, body.position), RADIUS)),
    ];
    if (!this.contains(body.position)) body.position = this.freePlace(0.7);
    return normals.filter(Boolean);
  }
}

/** Move a body that is too near to a point away from it, and return the direction; null if it was clear. */
function pushOut(body, point, contact) {
  if (distanceBetween(body.position, point) >= contact) return null;
  const normal = unit(subtract(body.position, point));
  body.position = add(point, scaled(normal, contact));
  return normal;
}
