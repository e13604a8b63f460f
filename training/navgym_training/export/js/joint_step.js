// The velocities nearest to the wished ones that keep all contacts (the contact model of Maury and Venel 2011).
// A cluster is the bots that contacts join. Its leader is the one whose trip began first, and all that head the
// leader's way weigh more than those that head against it. With equal or random weights, two streams would lock.
// A bot in a doorway weighs more again, or those that press in from the sides would hold it there.

const MOST_CONTACTS = 10;
const [TEAMMATE_SHARE, SLIDING_SHARE] = [0.35, 0.75]; // of a gap, which one step may close; the second to a wall
const ROOM = 0.08; // of the smaller bot's size, which teammates leave between them
const PARTING = 0.3; // the share of missing room that a step makes up
const [SAME_WALL, SAME_CONTACT] = [0.99, 0.9]; // cosines between normals
const HAIR = 1e-6; // so that rounding cannot make a solved step unsafe
const [PASSES, LONE_PASSES, SOLVED] = [10, 200, 1e-7]; // one bot in a corner costs little
const WARM_START = 0.95; // of each contact's last push, without which the passes could not carry it through a crowd
const RIGHT_OF_WAY = 2; // the weight of the leader's stream over that of the opposite one
const IN_PASSAGE = 8; // of a bot between walls over that of one outside
const PASSAGE = 3; // radii of room to both sides, below which it is between walls
const RESTING = 60; // and of a moving bot over that of a resting one
const HOLDING = 1e-6; // the lightness of a bot that holds its line, as a share of the usual
const KEEP_RIGHT = 0.6; // of the speed that a bot loses to an oncoming one, at which it steps to its right
const PATIENCE = 0.5; // tempos without headway, after which the leader's stream gets heavier
const MOST_EFFORT = 5;
const TURN_TIME = 4; // tempos without headway, after which the next in line leads

/** The seconds that, times the velocity, give a step and the braking after it. */
function horizonOf({ velocity, maxSpeed, maxAcceleration, dt }) {
  return dt + Math.min(length(velocity) + maxAcceleration * dt, maxSpeed) / (2 * maxAcceleration);
}

/** dot(normal, own velocity - the mate's) <= limit. Without a mate, it is a wall or a body that cannot be pushed. */
class Contact {
  normal = vec(NaN, NaN);
  limit = NaN;
  mate = null;
  share = NaN;
  push = NaN;
}

/** Keep a contact that could bind. Without room, it replaces the loosest. One that lasts keeps its push. */
function addContact(bot, contacts, { x, y }, limit, mate) {
  if (limit >= bot.maxSpeed + (mate ? mate.maxSpeed : 0)) return;
  let slot = contacts.length;
  let loosest = 0;
  for (let index = 0; index < slot; index++) {
    const { normal } = contacts[index];
    if (!mate && !contacts[index].mate && normal.x * x + normal.y * y > SAME_WALL) slot = index;
    if (contacts[index].limit > contacts[loosest].limit) loosest = index;
  }
  if (slot === MOST_CONTACTS) slot = loosest;
  if (slot === contacts.length) contacts.push(bot.spareContacts.pop() ?? new Contact());
  else if (contacts[slot].limit <= limit) return;
  const contact = contacts[slot];
  contact.normal.x = x;
  contact.normal.y = y;
  contact.limit = limit;
  contact.mate = mate;
  contact.push = 0;
  for (const old of bot.contacts) {
    if (old.mate === mate && dot(old.normal, contact.normal) > SAME_CONTACT) contact.push = old.push;
  }
}

function addTeammates(bot, contacts, horizon) {
  for (const { mate, offset, gap } of bot.near) {
    if (!mate) continue;
    const isOnSameSpot = offset.x === 0 && offset.y === 0;
    const normal = isOnSameSpot && mate.index < bot.index ? vec(-1, 0) : unit(offset);
    const kept = bot.rests && mate.rests ? 0 : ROOM * Math.min(bot.size, mate.size);
    const room = gap - kept - (gap < 0 ? SHIELD_SKIN : 0);
    const limit = ((room > 0 ? TEAMMATE_SHARE : PARTING) * room) / Math.max(horizon, horizonOf(mate));
    addContact(bot, contacts, normal, limit, mate);
  }
}

function addWalls(bot, contacts, horizon) {
  const skin = SHIELD_SKIN + GRAZING_SKIN + 0.01 * bot.radius;
  for (const wall of bot.walls) {
    const limit = (SLIDING_SHARE * Math.max(wall.gap - bot.radius - skin, -PARTING * skin)) / horizon;
    if (limit < bot.maxSpeed && wall.gap > 0) addContact(bot, contacts, unit(nearestOn(wall, ZERO)), limit, null);
  }
}

function findContacts(bot, cell) {
  const contacts = [];
  const horizon = horizonOf(bot);
  addTeammates(bot, contacts, horizon);
  for (const side of cell) addContact(bot, contacts, side.normal, Math.max(side.limit - HAIR, 0) / horizon, null);
  addWalls(bot, contacts, horizon);
  for (const old of bot.contacts) bot.spareContacts.push(old);
  return contacts;
}

/** Those that have been found already are left out. */
function clusterOf(first) {
  const members = [first];
  first.isFound = true;
  for (const bot of members) {
    for (const { mate } of bot.contacts) {
      if (!mate || mate.isFound) continue;
      mate.isFound = true;
      members.push(mate);
    }
  }
  return members;
}

/** Of those on their way, by priority, then by ticket, then by their order. */
function leaderOf(members) {
  const isAhead = (one, other) =>
    (one.rests - other.rests ||
      other.options.priority - one.options.priority ||
      one.ticket - other.ticket ||
      one.index - other.index) < 0;
  return members.reduce((best, bot) => (isAhead(bot, best) ? bot : best));
}

/** A leader that is held up makes ever more effort, until its turn is over. */
function pressOn(leader) {
  const tempos = leader.elapsed / leader.tempo;
  const isHeldUp = leader.stall > PATIENCE;
  leader.effort = clamp(leader.effort + (isHeldUp ? 2 * tempos : -tempos / 2), 0, MOST_EFFORT);
  leader.turnUsed = isHeldUp ? leader.turnUsed + leader.elapsed : 0;
  if (leader.turnUsed > TURN_TIME * leader.tempo + 2 * leader.sluggishness) {
    leader.ticket = leader.now;
    leader.effort = leader.turnUsed = 0;
  }
}

function lightnessOf(bot, leader) {
  const { hold, priority } = bot.options;
  if (bot.rests) return hold ? 0 : RESTING / priority;
  const agreement = clamp(3 * dot(bot.way, leader.way), -1, 1);
  let weight = priority * (RIGHT_OF_WAY * 2 ** leader.effort) ** ((1 + agreement) / 2);
  if (isInPassage(bot, bot.way, PASSAGE * bot.radius)) weight *= IN_PASSAGE;
  // Or a ring of equals round one goal would let none of them in.
  if (bot.remaining < bot.size) weight *= (bot.size / Math.max(bot.remaining, bot.radius / 2)) ** 2;
  return (hold ? HOLDING : 1) / weight;
}

/** Head on, a push has no sideways part, so both step to their right. */
function prepare(bot) {
  let start = bot.wish;
  for (const contact of bot.contacts) {
    const { mate, normal } = contact;
    contact.share = 1;
    if (!mate) continue;
    contact.share = bot.lightness / Math.max(bot.lightness + mate.lightness, 1e-300);
    const lost = dot(normal, bot.wish) - dot(normal, mate.wish) - Math.max(contact.limit, 0);
    if (lost > 0 && (bot.rests || mate.rests || dot(bot.way, mate.way) < 0)) {
      start = subtract(start, scaled(leftOf(normal), KEEP_RIGHT * contact.share * lost));
    }
  }
  ({ x: bot.solvedX, y: bot.solvedY } = shortened(start, bot.maxSpeed));
  bot.excessX = bot.excessY = 0;
  bot.isPushed = false;
}

function applyPush(bot, { normal, share, mate }, push) {
  bot.solvedX -= normal.x * push * share;
  bot.solvedY -= normal.y * push * share;
  if (!mate) return;
  mate.solvedX += normal.x * push * (1 - share);
  mate.solvedY += normal.y * push * (1 - share);
}

/** Meet each of the bot's contacts in turn, and then its top speed. Returns the greatest change. */
function relax(bot) {
  let change = 0;
  for (let index = 0; index < bot.contacts.length && bot.lightness > 0; index++) {
    const contact = bot.contacts[index];
    const { normal, mate } = contact;
    let closing = normal.x * bot.solvedX + normal.y * bot.solvedY;
    if (mate) closing -= normal.x * mate.solvedX + normal.y * mate.solvedY;
    if (closing <= contact.limit && contact.push === 0) continue;
    const push = Math.max(closing - contact.limit, -contact.push);
    contact.push += push;
    applyPush(bot, contact, push);
    change = Math.max(change, Math.abs(push));
  }
  const x = bot.solvedX + bot.excessX;
  const y = bot.solvedY + bot.excessY;
  const share = Math.min(bot.maxSpeed / Math.sqrt(x * x + y * y), 1);
  change = Math.max(change, Math.sqrt((x * share - bot.solvedX) ** 2 + (y * share - bot.solvedY) ** 2));
  bot.solvedX = x * share;
  bot.solvedY = y * share;
  bot.excessX = x - bot.solvedX;
  bot.excessY = y - bot.solvedY;
  return change;
}

/** Gauss-Seidel passes. Each contact's push adds up, and stays positive. */
function solve(members, leader) {
  for (const bot of members) bot.lightness = lightnessOf(bot, leader);
  for (const bot of members) prepare(bot);
  for (const bot of members) {
    for (const contact of bot.contacts) {
      contact.push *= members.length > 1 && bot.lightness > 0 ? WARM_START : 0;
      applyPush(bot, contact, contact.push);
    }
  }
  const passes = members.length > 1 ? PASSES : LONE_PASSES;
  for (let pass = 0, change = Infinity; pass < passes && change >= SOLVED * leader.maxSpeed; pass++) {
    change = 0;
    for (const bot of members) change = Math.max(change, relax(bot));
  }
  for (const bot of members) {
    for (const { mate, push } of bot.contacts) if (mate && push > 0) bot.isPushed = mate.isPushed = true;
  }
}
