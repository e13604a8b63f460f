// The fan of walkable distances, and the observation that holds it. The bot's frame points at its waypoint.

const RAYS = POLICY.directions.length / 2;
const DIRECTIONS = Array.from({ length: RAYS }, (_, ray) => vec(...POLICY.directions.subarray(2 * ray, 2 * ray + 2)));
const READINGS = POLICY.channels + POLICY.history - 1; // for each heading
const OWN = READINGS * RAYS; // the index of the first feature after the fan
const [COMMAND, STRIDE] = [OWN + 6, OWN + 8];

// Of the last sweep, for each heading: its direction, and its distance with all discs standing and with all moving.
const [WAY_X, WAY_Y, STILL, MOVING] = Array.from({ length: 4 }, () => new Float64Array(RAYS));
const OBSERVATION = new Float32Array(POLICY.mean.length);

/** Cut the distances at a circle that moves at (vx, vy), as shares of the bot's top speed. */
function meetCircle(distances, { x, y }, radius, vx, vy) {
  for (let ray = 0; ray < RAYS; ray++) {
    const dx = WAY_X[ray] - vx;
    const dy = WAY_Y[ray] - vy;
    const closing = dx * dx + dy * dy + 1e-12;
    const chord = radius * radius * closing - (x * dy - y * dx) ** 2;
    if (chord <= 0) continue;
    const ahead = x * dx + y * dy;
    if (ahead > GRAZE) distances[ray] = Math.min(distances[ray], Math.max(ahead - Math.sqrt(chord), 0) / closing);
  }
}

/** The same at the strip beside a wall that the bot is clear of. */
function meetFace({ along, at, off, length }, radius) {
  for (let ray = 0; ray < RAYS; ray++) {
    const inward = along.x * WAY_Y[ray] - along.y * WAY_X[ray];
    if (inward <= GRAZE) continue;
    const distance = (off - radius) / inward;
    const place = at + distance * (along.x * WAY_X[ray] + along.y * WAY_Y[ray]);
    if (distance < STILL[ray] && place >= -SEAM && place <= length + SEAM) STILL[ray] = distance;
  }
}

function meetWall(wall, radius) {
  if (wall.gap <= radius) {
    for (let ray = 0; ray < RAYS; ray++) {
      STILL[ray] = Math.min(STILL[ray], distanceToWall(wall, vec(WAY_X[ray], WAY_Y[ray]), radius));
    }
    return;
  }
  if (wall.off > radius) meetFace(wall, radius);
  if (length(wall.start) < POLICY.range + radius) meetCircle(STILL, wall.start, radius, 0, 0);
  if (length(wall.end) < POLICY.range + radius) meetCircle(STILL, wall.end, radius, 0, 0);
}

function sweepFan({ way, walls, discs, told }) {
  const radius = POLICY.sweepsBody ? told.radius : 0;
  for (let ray = 0; ray < RAYS; ray++) {
    WAY_X[ray] = dot(DIRECTIONS[ray], vec(way.x, -way.y));
    WAY_Y[ray] = dot(DIRECTIONS[ray], vec(way.y, way.x));
    STILL[ray] = POLICY.range;
  }
  for (const wall of walls) meetWall(wall, radius);
  MOVING.set(STILL);
  for (const disc of discs) {
    const { offset, velocity } = disc;
    meetCircle(STILL, offset, radius + disc.radius, 0, 0);
    meetCircle(MOVING, offset, radius + disc.radius, velocity.x / told.maxSpeed, velocity.y / told.maxSpeed);
  }
}

const nearness = (distance) => Math.sqrt(distance / (distance + POLICY.range));

/** The bot's observation, which lasts until the next call. */
function sense(bot) {
  const { maxSpeed, maxAcceleration, dt } = bot.told;
  sweepFan(bot);
  for (let ray = 0; ray < RAYS; ray++) {
    OBSERVATION[(POLICY.channels - 1) * RAYS + ray] = Math.sqrt(MOVING[ray] / POLICY.range);
    OBSERVATION[ray] = Math.sqrt(STILL[ray] / POLICY.range);
  }
  const motion = scaled(turnedBack(bot.velocity, bot.way), 1 / maxSpeed);
  const command = scaled(turnedBack(bot.command, bot.way), 1 / maxSpeed);
  const own = [
    1, // the cosine and sine of the waypoint's bearing
    0,
    nearness(distanceBetween(bot.position, bot.waypoint)),
    nearness(bot.remaining),
    clamp(motion.x, -1, 1),
    clamp(motion.y, -1, 1),
    command.x,
    command.y,
    Math.min(Math.sqrt((maxSpeed * dt) / POLICY.range), 1), // stride
    Math.min((maxAcceleration * dt) / (2 * maxSpeed), 1), // agility
    1, // a holonomic body turns at once
  ];
  OBSERVATION.set(own, OWN);
  if (POLICY.history > 1) addChanges(bot, OBSERVATION);
  return OBSERVATION;
}
