// Slowing whoever would still touch. A bot must be able to stop short of every wall, and on its own side of a line
// between it and each disc. Teammates are checked along their stopping paths instead, step by step.

const WALL_SHARE = 0.8; // of a gap, which one step may close
const FOLLOWING_SHARE = 0.98; // of the gap to a disc that is leaving; never to a bot, which may turn back
const SHIELD_SKIN = 0.005; // of a gap, which is never used
const GRAZING_SKIN = 0.002; // on the radius, so that no run of shallow steps ends in a graze
const ROUNDING = 1e-9; // else a bot with no gap left could not even slide
const LEAST_GAP = 0.002; // between teammates
const [HALVINGS, NOTCHES] = [7, 8];

/** How far a body has gone along its stopping path after some steps. */
function coveredAfter({ stride, loss, steps }, step) {
  const taken = Math.min(step, steps);
  return taken > 1 ? taken * (stride - (loss * (taken - 1)) / 2) : taken * stride;
}

/** The straight path of a bot that is given this command and then told to stand. Each step is shorter by `loss`. */
function stoppingPath(bot, command) {
  const most = bot.maxAcceleration * bot.dt;
  const velocity = add(bot.velocity, shortened(subtract(command, bot.velocity), most));
  const stride = length(velocity) * bot.dt;
  const loss = most * bot.dt;
  const path = { way: unit(velocity), stride, loss, steps: 1 + Math.floor(stride / loss), length: stride };
  path.length = coveredAfter(path, Infinity);
  return path;
}

const furthest = (path, normal) => Math.max(path.length * dot(path.way, normal), 0);
const STANDS = { way: vec(1, 0), length: 0 };

/** From the bot's path to another's that begins at `offset`, where the two are nearest. */
function partingDirection(own, theirs, offset) {
  const [back, forth] = [scaled(own.way, -own.length), scaled(theirs.way, theirs.length)];
  const corners = [offset, add(offset, forth), add(add(offset, forth), back), add(offset, back)];
  const points = corners.map((corner, index) => nearestToOrigin(corner, corners[(index + 1) % 4]));
  return unit(points.reduce((best, point) => (dot(point, point) < dot(best, best) ? point : best)));
}

/** The half-planes dot(normal, point) <= limit that part the bot from the near discs that it cannot plan with. */
function findCell(bot, trustsAllMates = false) {
  const sides = [];
  for (const disc of bot.near) {
    if (disc.mate && (trustsAllMates || !(bot.isStunned || disc.mate.isStunned))) continue;
    const own = stoppingPath(bot, ZERO);
    const theirs = disc.member ? stoppingPath(disc.member, ZERO) : STANDS;
    const normal = partingDirection(own, theirs, disc.offset);
    const taken = furthest(own, normal) + furthest(theirs, scaled(normal, -1));
    const gap = Math.max(dot(disc.offset, normal) - taken - disc.contact - SHIELD_SKIN, 0);
    const leaving = disc.hasShield ? 0 : Math.max(dot(disc.velocity, normal), 0) * bot.dt;
    sides.push({ normal, limit: furthest(own, normal) + Math.min(BODY_SHARE * gap + leaving, FOLLOWING_SHARE * gap) });
  }
  return sides;
}

function isSafe(bot, cell, command) {
  const path = stoppingPath(bot, command);
  for (const { normal, limit } of cell) if (furthest(path, normal) > limit + ROUNDING) return false;
  let needed = 0;
  for (let leg = 0, start = 0; leg < 3 && start < path.length; leg++) {
    const end = leg < 2 ? coveredAfter(path, leg + 1) : path.length;
    needed = Math.max(needed, start + (end - start) / WALL_SHARE + SHIELD_SKIN);
    start = end;
  }
  return sweepWalls(bot, path.way, needed, bot.radius + GRAZING_SKIN) >= needed;
}

/** The fastest share of the command that keeps to the cell and clear of walls. */
function fastestSafe(bot, command) {
  const cell = findCell(bot);
  if (isSafe(bot, cell, command)) return command;
  let share = 0;
  for (let halving = 1; halving < HALVINGS + (share > 0); halving++) {
    if (isSafe(bot, cell, scaled(command, share + 0.5 ** halving))) share += 0.5 ** halving;
  }
  return scaled(command, share);
}

function adopt(bot, command) {
  bot.command = command;
  bot.path = stoppingPath(bot, command);
}

/** Where a teammate would be, as a direction from a bot on the path `own`, as the two come too near; else null. */
function meeting(own, { mate, offset, contact, gap }) {
  const theirs = mate.path;
  if (gap - own.length - theirs.length > LEAST_GAP) return null;
  const least = contact + Math.min(LEAST_GAP, gap - 1e-12);
  const steps = Math.min(Math.max(own.steps, theirs.steps), 1e4);
  for (let step = 1, before = offset; step <= steps; step++) {
    const moved = subtract(scaled(theirs.way, coveredAfter(theirs, step)), scaled(own.way, coveredAfter(own, step)));
    const apart = add(offset, moved);
    const nearest = nearestToOrigin(before, apart);
    if (length(nearest) < least) return unit(nearest);
    before = apart;
  }
  return null;
}

/** Of the bot and a teammate that it would touch, the one that closes in more, unless that stands already. */
function culpritOf(bot) {
  for (const disc of bot.near) {
    const towards = disc.mate && meeting(bot.path, disc);
    if (!towards) continue;
    const closing = ({ path }) => path.length * dot(path.way, towards);
    const suspects = closing(bot) >= -closing(disc.mate) ? [bot, disc.mate] : [disc.mate, bot];
    const culprit = suspects.find(({ command }) => command.x !== 0 || command.y !== 0);
    if (culprit) return culprit;
  }
  return null;
}

/** Standing is always safe, since the last decision left paths on which all could stop. So this comes to an end. */
function keepApart(crowd) {
  for (let isDone = false; !isDone; ) {
    isDone = true;
    for (const bot of crowd) {
      while (bot.isUnchecked) {
        const culprit = culpritOf(bot);
        bot.isUnchecked = culprit !== null;
        if (!culprit) break;
        const left = NOTCHES - culprit.notches++;
        adopt(culprit, fastestSafe(culprit, scaled(culprit.command, (left - 1) / left)));
        culprit.isUnchecked = true;
        isDone = false;
      }
    }
  }
}
