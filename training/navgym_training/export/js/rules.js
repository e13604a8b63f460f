// The rules steer in place of the policy while the bot arrives or has stalled. Unlike Pilot's, they never step aside
// for a disc: bots that cannot tell each other their claims would dodge each other's dodges for ever.

const USUAL_RADIUS = 0.3; // the rules' lengths and times are those that suit this body at 1 m/s
const [LEAST_TEMPO, ARRIVAL_TIME] = [0.4, 0.2]; // seconds
const HEADWAY = 0.2;
const LANE = 1.8; // how far ahead the rules look
const STRANGER_REACH = 4;
const NEW_GOAL = 1; // a goal that jumps this far begins a new trip
const PATIENCE = 0.5; // without headway, after which a bot is held up
const TAKE_OVER = 1; // and after which the rules drive it
const GIVE_UP = 10; // and after which it stands until the way opens
const [CLEAR_OF_HOLD_UP, PAST_PASSAGE] = [1.5, 2]; // that it must then gain, and after a narrow place

/** The state of a bot with no past. */
function newRulesState({ radius, maxSpeed, maxAcceleration, dt }, tolerance) {
  const size = radius / USUAL_RADIUS;
  return {
    ...{ radius, maxSpeed, maxAcceleration, dt, tolerance, size },
    tempo: Math.max(size / maxSpeed, LEAST_TEMPO, 2 * dt),
    sluggishness: maxSpeed / maxAcceleration, // seconds to get up to speed
    arrivalTime: Math.max(ARRIVAL_TIME, Math.min(2 * dt, dt + ARRIVAL_TIME)),
    interval: 0, // the measured seconds between calls
    elapsed: 0, // that, or else dt
    last: null, // the position, goal and waypoint of the last call
    gained: 0, // metres since the last headway
    stalled: 0, // seconds since then
    isHeldUp: false,
    owed: 0, // metres that it must gain before it is no longer held up
    takesOver: false,
    restedFor: ZERO, // the goal at which it came to rest
    tempted: 0, // seconds for which a better place has been free
    way: ZERO, // the last direction that the rules chose
    velocity: null, // null leaves the step to the policy
    status: "moving",
  };
}

/** A game may call more often than `dt` says, which shows in how far the bot has come. */
function keepTime(bot, view) {
  if (bot.last && length(view.velocity) > 0.2 * bot.maxSpeed) {
    const moved = turnedBack(subtract(view.position, bot.last.position), view.velocity);
    if (Math.abs(moved.y) < 0.3 * moved.x) {
      const seconds = clamp(moved.x / dot(view.velocity, view.velocity), 0.01 * bot.dt, bot.dt);
      bot.interval = seconds + (bot.interval ? 0.7 * (bot.interval - seconds) : 0);
    }
  }
  bot.elapsed = bot.interval || bot.dt;
}

function watchHeadway(bot, view) {
  const { position, goal, waypoint } = bot.last;
  const gained = distanceBetween(waypoint, position) - distanceBetween(waypoint, view.position);
  bot.gained += gained;
  bot.owed -= gained;
  bot.stalled += bot.elapsed;
  const isNewTrip = distanceBetween(view.goal, goal) >= NEW_GOAL * bot.size;
  if (isNewTrip || bot.gained > HEADWAY * bot.size) bot.gained = bot.stalled = 0;
}

/** Whether the walls leave no room for another to pass. */
function isInPassage(bot, view, way) {
  const room = 3 * bot.radius;
  return freeOfWalls(bot, view, vec(-way.y, way.x), room) + freeOfWalls(bot, view, vec(way.y, -way.x), room) < room;
}

/** Whether a disc that is no bot is in sight, and moves or is close. */
function hasStrangerNear(bot, view) {
  return view.discs.some((disc) => {
    const moves = length(disc.velocity) > STANDING * bot.maxSpeed;
    const reach = moves ? STRANGER_REACH * bot.size : bot.radius + disc.radius + LANE * bot.size;
    return !disc.isBot && length(disc.offset) < reach && sees(view, disc.offset);
  });
}

function goOn(bot, view) {
  const offset = subtract(view.waypoint, view.position);
  const [distance, way] = [length(offset), unit(offset)];
  const stalled = (bot.stalled - bot.sluggishness / 2) / bot.tempo;
  if (!bot.isHeldUp) {
    bot.isHeldUp = stalled > PATIENCE;
    bot.owed = CLEAR_OF_HOLD_UP * bot.size;
  } else if (isInPassage(bot, view, way)) {
    bot.owed = Math.max(bot.owed, PAST_PASSAGE * bot.size);
  } else if (bot.owed <= 0) {
    bot.isHeldUp = bot.takesOver = false;
  }
  bot.status = "moving";
  if (hasStrangerNear(bot, view)) {
    bot.takesOver = false; // only the policy knows how to get past a stranger
    if (stalled > GIVE_UP) bot.status = "blocked";
    return;
  }
  bot.takesOver ||= stalled > TAKE_OVER;
  if (!bot.takesOver) return;

  const move = bestMove(bot, view, offset, LANE * bot.size);
  const hasGivenUp = stalled > GIVE_UP;
  const least = Math.min(HEADWAY * bot.size * (hasGivenUp ? 2 : 0.15), distance / 2);
  const ahead = Math.min(distance, LANE * bot.size);
  // With only the goal to go by, the policy may be right to back away from a wall.
  const isWalled = freeOfWalls(bot, view, way, ahead) < ahead - bot.tolerance;
  const isGuided = !isWalled || view.remaining > distance + 1e-6;
  if (move.gain > least && (isGuided || hasGivenUp)) {
    go(bot, move.way, move.length + (move.gain >= distance ? view.remaining - distance : 0));
  } else if (hasGivenUp) {
    stand(bot, "blocked");
  }
}

/** Sets the bot's `status`, and its `velocity` if the rules steer. */
function applyRules(bot, view) {
  keepTime(bot, view);
  if (bot.last) watchHeadway(bot, view);
  bot.velocity = null;
  if (arrive(bot, view)) {
    bot.gained = bot.stalled = 0;
    bot.takesOver = false;
    bot.isHeldUp &&= bot.status !== "arrived";
  } else {
    goOn(bot, view);
  }
  bot.last = { position: view.position, goal: view.goal, waypoint: view.waypoint };
}
