// Arrival means as near as the bot can get: to a goal that is free, by a wall, under a disc, or shared by many.
// Lengths are in the bot's `size`, and times in its `tempo`.

const APPROACH = 0.5; // training ends before the goal, so no policy has learned to stop on it
const [WALL_SKIN, BODY_SKIN] = [0.04, 0.17]; // of the radius
const [LEAST_GAIN, WAKING_GAIN] = [0.04, 0.5]; // for which a bot keeps moving, and for which it leaves its rest
const WAKING_TIME = 0.4;
const SLACK = 1.5; // times the tolerance, by which a resting bot may be off its goal
const PACKING = 0.5; // the share of its circle that a group covers
const [SETTLING, LAST_RESORT] = [1, 4]; // without headway, after which a bot that cannot have its goal may rest, and does
const TAKE_OVER = 1; // without headway, after which a lone bot heads straight for its waypoint
const LANE = 1.8; // if this much of the way is free of walls; and it does so for this far
const GIVE_UP = 10; // without headway, after which it is blocked
const STANDING = 0.1; // of top speed
const SIDES = [vec(0, 1), vec(0.6, 0.8), vec(-0.6, 0.8)]; // in which it looks for a passage that it is in or just by
const WARINESS = 3.5; // the gap within which a disc that moves may be why the policy waits
const WARNING = 1.2; // before a stranger would run into it, when a resting bot steps aside
const CORNERING = 2; // the effort of a teammate at which a bot with its back to the wall takes itself to be in a dead end
const [CLEAR_OF_LANE, LETTING_IN] = [1.5, 3]; // how far it then goes beyond the lane, and for how long it waits there

const leftOf = (way) => vec(-way.y, way.x);
const freeOfWalls = (bot, way, reach) => sweepWalls(bot, way, reach, bot.radius * (1 + WALL_SKIN));
const sight = (bot, offset) => sweepWalls(bot, unit(offset), length(offset), 1e-4);
const sees = (bot, offset) => sight(bot, offset) >= length(offset);
const meets = (bot, disc) => distanceToCircle(disc.offset, disc.contact + BODY_SKIN * bot.radius, bot.way.x, bot.way.y);
const canBePushed = (disc) => disc.mate !== null && !disc.mate.options.hold;
const isDirect = (bot) => bot.remaining < distanceBetween(bot.goal, bot.position) + bot.radius;
const isBeforeCorner = (bot) => bot.remaining > distanceBetween(bot.waypoint, bot.position) + 4 * bot.radius;
const isReturning = (bot) => bot.restedFor !== null && distanceBetween(bot.goal, bot.restedFor) <= bot.tolerance;

/** Whether the two goals are too near for both bots to stand on them. */
const sharesGoal = (bot, mate) =>
  distanceBetween(bot.goal, mate.goal) < (bot.radius + mate.radius) * (1 + BODY_SKIN / 2);
const goesBefore = (mate, bot) => mate.remaining < bot.remaining && sharesGoal(bot, mate);

function approachOf(bot) {
  return Math.max(bot.maxSpeed * Math.max(bot.arrivalTime, bot.sluggishness), APPROACH * bot.size, bot.tolerance);
}

/** How far the bot can go towards its waypoint, if all others stand. */
function freeAhead(bot, reach) {
  for (const disc of bot.near) reach = Math.min(reach, meets(bot, disc));
  return freeOfWalls(bot, bot.way, reach);
}

/** Towards the waypoint, at a speed from which the bot can stop within `distance` with room to spare. */
function straightVelocity(bot, distance) {
  const braking = Math.sqrt(bot.maxAcceleration * Math.max(distance, 1e-12));
  return scaled(bot.way, Math.min(bot.maxSpeed, distance / bot.arrivalTime, braking));
}

function isWary(bot) {
  return bot.discs.some((disc) => !disc.hasShield && length(disc.velocity) > 0 && disc.gap < WARINESS * bot.size);
}

/** Whether nothing but teammates is between the bot and its goal. */
function isWayFree(bot) {
  const needed = bot.remaining - bot.tolerance;
  if (bot.near.some((disc) => !canBePushed(disc) && meets(bot, disc) < needed)) return false;
  return freeOfWalls(bot, bot.way, bot.remaining) >= needed;
}

/**
 * Only the policy knows how to get round a disc that cannot be pushed, or a wall that no path avoids.
 * A bot that `insists` heeds only the discs that have no shield, which might run into it.
 */
function mayGoStraight(bot, insists) {
  if (isWary(bot)) return false;
  const toWaypoint = distanceBetween(bot.waypoint, bot.position);
  for (const disc of bot.near) {
    const standsAside = length(disc.velocity) === 0 && meets(bot, disc) > toWaypoint;
    if (!(canBePushed(disc) || standsAside || (insists && disc.hasShield))) return false;
  }
  const ahead = Math.min(toWaypoint, LANE * bot.size);
  const isGuided = bot.remaining > toWaypoint + 1e-6;
  return insists || isGuided || freeOfWalls(bot, bot.way, ahead) >= ahead - bot.tolerance;
}

function isInPassage(bot, way, room) {
  const freeBeside = (ahead) => SIDES.reduce((free, side) => freeOfWalls(bot, turned(ahead, side), free), room);
  return freeBeside(way) + freeBeside(scaled(way, -1)) < room;
}

/** Whether a teammate with the same goal rests close by: nearer to it, or anywhere if the bot stands over it. */
function isBesideGroup(bot) {
  for (const { mate, offset } of bot.near) {
    if (!mate?.rests) continue;
    const counts = goesBefore(mate, bot) || (bot.remaining < bot.radius && sharesGoal(bot, mate));
    if (counts && sees(bot, offset)) return true;
  }
  return false;
}

/** From the bot's goal to the nearest wall, up to `most`. */
function roomAtGoal(bot, most) {
  const offset = subtract(bot.goal, bot.position);
  return bot.walls.reduce((room, wall) => Math.min(room, distanceBetween(nearestOn(wall, offset), offset)), most);
}

/** Whether the bot is as near as a round group would reach. A wall by the goal takes up to half of its ground. */
function isInCircle(bot, crowd) {
  let covered = bot.radius ** 2;
  for (const mate of crowd) {
    if (mate.rests && mate.options.team === bot.options.team && sharesGoal(bot, mate)) covered += mate.radius ** 2;
  }
  const reach = Math.sqrt(covered / PACKING);
  const openShare = (1 + roomAtGoal(bot, reach) / reach) / 2;
  return bot.remaining <= reach / Math.sqrt(openShare) + bot.radius / 2;
}

/** To a disc close by that cannot be pushed, and leaves the bot no room on its goal. Infinite if there is none. */
function distanceToTaker(bot) {
  for (const disc of bot.near) {
    if (canBePushed(disc)) continue;
    const offGoal = distanceBetween(add(bot.position, disc.offset), bot.goal);
    if (offGoal > 1.1 * disc.contact || !isDirect(bot)) continue;
    const stays = length(disc.velocity) < STANDING * bot.maxSpeed;
    const isFollowed = bot.goalMoves && offGoal < disc.radius / 2;
    if ((stays || isFollowed) && sees(bot, disc.offset)) return Math.max(disc.gap - BODY_SKIN * bot.radius, 0);
  }
  return Infinity;
}

/** Whether a wall close by leaves the bot no room on its goal. */
function isWalledIn(bot) {
  const offset = subtract(bot.goal, bot.position);
  const distance = length(offset);
  if (distance > approachOf(bot) + 2 * bot.radius || !isDirect(bot)) return false;
  const seen = sight(bot, offset);
  if (seen < distance) return seen > distance - bot.radius;
  return roomAtGoal(bot, 2 * bot.radius) < 1.1 * bot.radius;
}

/** A bot that was kept from its goal a moment ago waits, and then moves again. */
function statusAtRest(bot) {
  if (bot.remaining <= SLACK * bot.tolerance) return "arrived";
  if (!isReturning(bot)) return "moving";
  const worthwhile = Math.min(WAKING_GAIN * bot.size, bot.remaining - bot.tolerance);
  const isTaken = isBesideGroup(bot) || distanceToTaker(bot) < Infinity || isWalledIn(bot);
  const isShutOut = isTaken && freeAhead(bot, worthwhile) < worthwhile;
  if (bot.isPushed || isShutOut) bot.heldAt = Math.max(bot.heldAt, bot.now);
  const isMoverAhead = (disc) => length(disc.velocity) > STANDING * bot.maxSpeed && meets(bot, disc) < worthwhile;
  if (isShutOut) return bot.near.some(isMoverAhead) ? "waiting" : "arrived";
  return bot.now - bot.heldAt < WAKING_TIME * bot.tempo + bot.sluggishness ? "waiting" : "moving";
}

/** Whether a bot that gets no further may rest. Not while it queues, and only as a last resort in a doorway. */
function hasSettled(bot) {
  if (bot.near.some(({ mate }) => mate && !mate.rests && goesBefore(mate, bot))) bot.queuedAt = bot.now;
  const asNext = (bot.now - bot.queuedAt) / bot.tempo;
  if (Math.min(bot.stall, asNext) > LAST_RESORT) return true;
  return bot.stall > SETTLING && asNext > SETTLING / 4 && isOutOfTheWay(bot);
}

function isOutOfTheWay(bot) {
  const isInDoorway = bot.near.some((disc) => disc.member) && isInPassage(bot, bot.way, 4 * bot.radius);
  return isDirect(bot) && !(isInDoorway || isHidden(bot));
}

/** Whether a wall stands before the waypoint, as it may for a bot that has no path. */
function isHidden(bot) {
  const offset = subtract(bot.waypoint, bot.position);
  return sight(bot, offset) < length(offset) - bot.radius;
}

/** If not, this steers it over the last stretch. */
function hasArrived(bot, crowd) {
  if (bot.remaining <= bot.tolerance) return true;
  const toTaker = distanceToTaker(bot);
  const hasGroup = isBesideGroup(bot);
  if (!(hasGroup || toTaker < Infinity || isWalledIn(bot))) {
    const isNear = (bot.remaining < approachOf(bot) || (isReturning(bot) && !isWary(bot))) && isDirect(bot);
    if (!bot.hasGoal || (isNear && isWayFree(bot))) bot.steering = straightVelocity(bot, bot.remaining);
    bot.queuedAt = bot.now;
    return false;
  }
  if (!isHidden(bot)) bot.steering = straightVelocity(bot, Math.min(bot.remaining, toTaker));
  let isThere = toTaker < LEAST_GAIN * bot.size || hasSettled(bot);
  if (hasGroup && !isThere && freeAhead(bot, bot.size) < (WAKING_GAIN * bot.size) / 2) {
    // Any other pushes on, which keeps the group round.
    isThere = (isReturning(bot) || isInCircle(bot, crowd)) && !isBeforeCorner(bot) && isOutOfTheWay(bot);
  }
  if (!isThere || bot.goalMoves) return false;
  bot.heldAt = bot.now;
  return true;
}

/** The velocity that takes a resting bot out of the way of a disc that is no bot, or zero. */
function sidestep(bot) {
  for (const disc of bot.near) {
    const speed = length(disc.velocity);
    if (disc.hasShield || speed < 2 * STANDING * bot.maxSpeed) continue;
    const along = unit(disc.velocity);
    const [ahead, aside] = [-dot(disc.offset, along), cross(disc.offset, along)];
    const isSoon = ahead > 0 && ahead < disc.contact + speed * (WARNING * bot.tempo + bot.sluggishness);
    if (isSoon && Math.abs(aside) < disc.contact + 2 * BODY_SKIN * bot.radius && sees(bot, disc.offset)) {
      bot.heldAt = bot.now;
      return scaled(leftOf(along), aside < 0 ? -bot.maxSpeed : bot.maxSpeed);
    }
  }
  return ZERO;
}

function noticeDeadEnd(bot, { mate, offset, contact }) {
  if (!mate || mate.effort < CORNERING || sharesGoal(bot, mate)) return;
  const way = unit(offset);
  const isOnItsGoal = mate.remaining < 2 * contact;
  if (!(bot.rests || isOnItsGoal) || freeOfWalls(bot, scaled(way, -1), bot.radius) >= bot.radius / 2) return;
  bot.setOff();
  bot.wayOut = way;
  bot.outIn = CLEAR_OF_LANE * bot.size;
  bot.ticket = mate.ticket - bot.tempo;
}

/** A bot that is cornered at rest, or on a teammate's goal, leads the way out, and then waits for the other. */
function leavesDeadEnd(bot) {
  if (bot.isPushed && !bot.options.hold) {
    const count = bot.rests ? bot.near.length : Math.min(bot.near.length, 1);
    for (let index = 0; index < count && !bot.wayOut; index++) noticeDeadEnd(bot, bot.near[index]);
  }
  if (!bot.wayOut) return false;
  if (isInPassage(bot, bot.wayOut, 2.5 * bot.radius)) bot.outIn = CLEAR_OF_LANE * bot.size;
  if (bot.outIn <= 0 || bot.stall > GIVE_UP) {
    bot.setOff();
    bot.rests = true;
    bot.restedFor = bot.goal;
    bot.heldAt = bot.now + LETTING_IN * bot.tempo + bot.sluggishness;
    return false;
  }
  bot.way = bot.wayOut;
  bot.waypoint = add(bot.position, scaled(bot.way, LANE * bot.size));
  bot.status = "waiting";
  bot.steering = scaled(bot.way, bot.maxSpeed);
  return true;
}

/** Sets the bot's `status`, and its `steering` if it has any. */
function arrive(bot, crowd) {
  if (leavesDeadEnd(bot)) return;
  bot.status = bot.rests ? statusAtRest(bot) : "moving";
  if (bot.rests && bot.status === "moving") bot.setOff();
  if (!bot.rests && hasArrived(bot, crowd)) {
    bot.rests = true;
    bot.restedFor = bot.goal;
    bot.status = "arrived";
  }
  if (bot.rests) {
    bot.steering = bot.options.hold ? ZERO : sidestep(bot);
    if (bot.steering !== ZERO) bot.status = "waiting";
    return;
  }
  const stall = bot.stall;
  if (stall > SETTLING / 2 && bot.isPushed && bot.near.some(canBePushed)) {
    bot.status = "waiting";
    return;
  }
  const hasGivenUp = stall > (bot.hasGoal ? GIVE_UP : 3 * SETTLING);
  bot.status = hasGivenUp ? "blocked" : "moving";
  const isTakenOver = hasGivenUp || bot.owed > 0;
  if (!bot.steering && (isTakenOver || stall > TAKE_OVER) && mayGoStraight(bot, isTakenOver)) {
    if (stall > TAKE_OVER) bot.owed = LANE * bot.size;
    bot.steering = straightVelocity(bot, bot.remaining);
  }
}
