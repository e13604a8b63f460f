// What each bot has around it: walls and discs relative to the bot, and only those nearby.

const DISCS_REACH = 2; // times that for walls, since a disc may come to meet the bot
const BOTS_SEEN = 16; // the rest of an army is hidden behind these
const LOOK = 1.2; // in the bot's size: the gap within which every disc is near
const BODY_SHARE = 0.49; // of a gap, which one step may close

const nearGap = (size, ownReach, theirReach) => Math.max(LOOK * size, ownReach / BODY_SHARE + theirReach);

/** Whether the box with these two corners comes within `reach` of the origin. */
function isBoxNear(x1, y1, x2, y2, reach) {
  const dx = Math.max(Math.min(x1, x2), -Math.max(x1, x2), 0);
  const dy = Math.max(Math.min(y1, y2), -Math.max(y1, y2), 0);
  return dx * dx + dy * dy < reach * reach;
}

function wallsAround({ position: { x, y }, spareWalls }, segments, reach) {
  const walls = [];
  for (let at = 0; at < segments.length; at += 4) {
    const x1 = segments[at] - x;
    const y1 = segments[at + 1] - y;
    const x2 = segments[at + 2] - x;
    const y2 = segments[at + 3] - y;
    if (!isBoxNear(x1, y1, x2, y2, reach)) continue;
    const wall = (spareWalls[walls.length] ??= new SeenWall());
    walls.push(wall.place(x1, y1, x2, y2));
  }
  return walls;
}

/** A disc as one bot sees it. */
class SeenDisc {
  offset = vec(NaN, NaN);
  velocity = ZERO;
  radius = NaN;
  contact = NaN; // the distance at which the two touch
  gap = NaN;
  hasShield = false;
  member = null; // the bot that it is, if it is one of the crowd
  mate = null; // and again, if that is of the same team
}

function see(bot, { position, velocity, radius }, hasShield, member) {
  const disc = (bot.spareDiscs[bot.discs.length] ??= new SeenDisc());
  disc.offset.x = position.x - bot.position.x;
  disc.offset.y = position.y - bot.position.y;
  disc.velocity = velocity;
  disc.radius = radius;
  disc.contact = bot.radius + radius;
  disc.gap = length(disc.offset) - disc.contact;
  disc.hasShield = hasShield;
  disc.member = member;
  disc.mate = member && member.options.team === bot.options.team ? member : null;
  bot.discs.push(disc);
}

/** The crowd in order of x, in which a bot's neighbours are found by looking both ways from its own place. */
class Ranks {
  constructor(bots) {
    this.bots = [...bots].sort((one, other) => one.position.x - other.position.x);
    this.xs = Float64Array.from(this.bots, (bot) => bot.position.x);
    this.ys = Float64Array.from(this.bots, (bot) => bot.position.y);
    this.found = new Int32Array(bots.length);
    this.squares = new Float64Array(bots.length);
    let [radius, reach] = [0, 0];
    for (const bot of bots) {
      radius = Math.max(radius, bot.radius);
      reach = Math.max(reach, bot.reach);
    }
    this.radius = radius;
    this.touchable = 2 * radius + nearGap(0, reach, reach); // between the centres of two that could soon touch
  }

  /** Count the BOTS_SEEN nearest within `reach`, and any more that it might touch. They are in `found`, nearest first. */
  nearest(rank, reach) {
    const { xs, ys, found, squares } = this;
    const least = this.touchable ** 2;
    let count = 0;
    let limit = Math.max((reach + this.radius) ** 2, least);
    for (let step = 1, isOpen = true; isOpen; step++) {
      isOpen = false;
      for (let other = rank - step; other <= rank + step; other += 2 * step) {
        const across = other < 0 || other >= xs.length ? Infinity : (xs[other] - xs[rank]) ** 2;
        if (across >= limit) continue;
        isOpen = true;
        const square = across + (ys[other] - ys[rank]) ** 2;
        if (square >= limit) continue;
        let slot = count++;
        for (; slot > 0 && squares[slot - 1] > square; slot--) {
          squares[slot] = squares[slot - 1];
          found[slot] = found[slot - 1];
        }
        squares[slot] = square;
        found[slot] = other;
        if (count > BOTS_SEEN && squares[count - 1] > least) count--;
        if (count >= BOTS_SEEN) limit = Math.max(squares[BOTS_SEEN - 1], least);
      }
    }
    return count;
  }
}

function lookAround(ranks, rank, segments, discs) {
  const bot = ranks.bots[rank];
  const sight = POLICY.range + bot.told.radius;
  bot.walls = wallsAround(bot, segments, sight);
  bot.discs = [];
  const count = ranks.nearest(rank, DISCS_REACH * sight);
  for (let index = 0; index < count; index++) {
    const member = ranks.bots[ranks.found[index]];
    see(bot, member, true, member);
  }
  for (const disc of discs) {
    const x = disc.position.x - bot.position.x;
    const y = disc.position.y - bot.position.y;
    const isItself = x === 0 && y === 0;
    if (isItself || !isBoxNear(x - disc.radius, y - disc.radius, x + disc.radius, y + disc.radius, DISCS_REACH * sight)) {
      continue;
    }
    see(bot, disc, disc.hasShield, null);
  }
  bot.near = [];
  for (let index = 0; index < bot.discs.length; index++) {
    const disc = bot.discs[index];
    const theirReach = disc.member ? disc.member.reach : length(disc.velocity) * bot.dt;
    if (disc.gap <= nearGap(bot.size, bot.reach, theirReach)) bot.near.push(disc);
  }
  if (discs.length) bot.near.sort((one, other) => dot(one.offset, one.offset) - dot(other.offset, other.offset));
}

/** How far a disc of this radius gets along a unit heading before a wall stops it; at most `reach`. */
function sweepWalls(bot, way, reach, radius) {
  for (const wall of bot.walls) {
    if (wall.gap < reach + radius) reach = Math.min(reach, distanceToWall(wall, way, radius));
  }
  return reach;
}
