// The shield's swerve from a disc that is no bot. Slowing cannot avoid one that comes at the bot.

// Horizons are in steps. There is more room, as shares of a step, since the disc may change its velocity, and does not
// expect the bot to change its own.
const IN_THE_OPEN = { horizon: 2, perDiscsStep: 0.1, perChange: 0.3, wallWeight: 0 };
// A bot that gives way early is followed until a wall stops it dead. So it holds its ground, and slows before walls.
const BY_A_WALL = { horizon: 1, perDiscsStep: 0, perChange: 0.6, wallWeight: 3 };
const [WALL_NEAR, WALL_HORIZON] = [1, 6];
const DODGE_ROOM = 0.005;
const DODGE_NEAR = 0.5; // within this of a disc, a trimmed bot looks for a way on, as braking would surprise it
const THREAT_WEIGHT = 10;
const DODGE_TIE = 1e-9; // a ring round the wanted command is all equally far from it, and rounding must not choose
const [DODGE_RINGS, DODGE_WAYS, RING_SHRINKING] = [7, 12, 0.55];

/** Whether both a wall and a disc that is no bot are near. */
function isConfined(bot) {
  const isNearDisc = (disc) => !disc.hasShield && disc.gap < DODGE_NEAR;
  const isNearWall = (wall) => wall.gap < bot.radius + WALL_NEAR;
  return bot.discs.some(isNearDisc) && bot.walls.some(isNearWall);
}

/** The cost of the speed that a wall would soon take from this velocity. */
function wallCost(bot, velocity, caution) {
  const time = WALL_HORIZON * bot.dt;
  const needed = length(velocity) * time;
  if (caution.wallWeight === 0 || needed === 0) return 0;
  return (caution.wallWeight * (needed - sweepWalls(bot, unit(velocity), needed, bot.radius))) / time;
}

/** The cost of the room that this velocity lacks, if the discs keep theirs. */
function threatTo(bot, velocity, caution, room = DODGE_ROOM) {
  const own = bot.radius + room + caution.perChange * bot.dt * distanceBetween(velocity, bot.velocity);
  let total = 0;
  for (const disc of bot.discs) {
    if (disc.hasShield) continue;
    const drift = subtract(disc.velocity, velocity);
    const nearestAt = -dot(disc.offset, drift) / Math.max(dot(drift, drift), 1e-12);
    const time = clamp(nearestAt, bot.dt, caution.horizon * bot.dt);
    const needed = own + disc.radius + caution.perDiscsStep * bot.dt * length(disc.velocity);
    total += Math.max(needed - length(add(disc.offset, scaled(drift, time))), 0) / time;
  }
  return THREAT_WEIGHT * total;
}

/** Whether the shield would pass this command, beside those that teammates have planned. */
function isAllowed(bot, cell, command) {
  const path = stoppingPath(bot, command);
  return isSafe(bot, cell, command) && !bot.near.some((disc) => disc.mate && meeting(path, disc));
}

/** Searches the safe commands, in ever smaller rings, for the one nearest the wanted one that stays clear. */
function dodged(bot) {
  let safe = bot.command;
  const wanted = bot.isPushed ? safe : bot.wanted;
  const cut = distanceBetween(safe, wanted);
  const caution = isConfined(bot) ? BY_A_WALL : IN_THE_OPEN;
  const risk = (tried, room) => wallCost(bot, tried, caution) + threatTo(bot, tried, caution, room);
  if (risk(safe, cut > 1e-6 * bot.maxSpeed ? DODGE_NEAR : DODGE_ROOM) === 0) return safe;
  const cell = findCell(bot);
  let [least, spoke] = [cut + risk(safe), scaled(unit(wanted), bot.maxSpeed)];
  for (let ring = 0; ring < DODGE_RINGS; ring++, spoke = scaled(spoke, RING_SHRINKING)) {
    const centre = safe;
    for (let way = 0; way < DODGE_WAYS; way++) {
      const angle = (2 * Math.PI * (way + 0.25)) / DODGE_WAYS;
      const tried = shortened(add(centre, turned(spoke, vec(Math.cos(angle), Math.sin(angle)))), bot.maxSpeed);
      const cost = distanceBetween(tried, wanted) + risk(tried);
      if (cost < least - DODGE_TIE * bot.maxSpeed && isAllowed(bot, cell, tried)) [safe, least] = [tried, cost];
    }
  }
  return safe;
}
