// Arrival means as near as the bot can get: to a goal that is free, by a wall, or under a disc.
// Lengths are in the bot's `size`, and times in its `tempo`.

const APPROACH = 0.5; // training ends before the goal, so no policy has learned to stop on it
const LOOK = 1.5;
const [LEAST_GAIN, WAKING_GAIN] = [0.04, 0.5]; // for which a bot keeps moving, and for which it leaves its rest
const WAKING_TIME = 0.4;
const SLACK = 1.5; // times the tolerance, by which a resting bot may be off its goal
const STANDING = 0.1; // of top speed

function rest(bot, goal) {
  stand(bot, "arrived");
  bot.restedFor = goal;
  bot.tempted = 0;
  return true;
}

/** Whether the bot is close to a wall or a disc that leaves it no room on the goal. */
function isTaken(bot, view, offset, approach) {
  const hasMoved = !bot.last || distanceBetween(view.goal, bot.last.goal) > 0;
  for (const disc of view.discs) {
    const contact = bot.radius + disc.radius;
    const offGoal = distanceBetween(disc.offset, offset);
    if (offGoal >= 1.1 * contact || length(disc.offset) >= contact + approach + bot.radius) continue;
    const stays = length(disc.velocity) < STANDING * bot.maxSpeed;
    if ((stays || (hasMoved && offGoal < disc.radius / 2)) && sees(view, disc.offset)) return true;
  }
  const distance = length(offset);
  if (distance > approach + 2 * bot.radius) return false;
  const seen = sight(view, offset);
  if (seen < distance) return seen > distance - bot.radius;
  return view.walls.some((wall) => gapToWall(wall, offset) < 1.1 * bot.radius);
}

/** Steer the last stretch, or rest. False if the bot is not that near yet. */
function arrive(bot, view) {
  const goal = view.goal;
  const hasArrived = bot.status === "arrived";
  if (view.remaining <= bot.tolerance * (hasArrived ? SLACK : 1)) return rest(bot, goal);
  const offset = subtract(goal, view.position);
  const distance = length(offset);
  if (view.remaining >= distance + bot.radius) return false;
  const stopping = bot.maxSpeed * Math.max(bot.arrivalTime, bot.sluggishness);
  const approach = Math.max(stopping, APPROACH * bot.size, bot.tolerance);
  if (distance < approach && freeDistance(bot, view, unit(offset), distance) >= distance - bot.tolerance) {
    go(bot, unit(offset), distance);
    bot.status = "moving";
    return true;
  }
  if (!isTaken(bot, view, offset, approach)) return false;

  const move = bestMove(bot, view, offset, LOOK * bot.size);
  if (hasArrived && distanceBetween(goal, bot.restedFor) <= bot.tolerance) {
    const opens = move.gain > Math.min(WAKING_GAIN * bot.size, distance - bot.tolerance);
    bot.tempted = opens ? bot.tempted + bot.elapsed : 0;
    if (bot.tempted < WAKING_TIME * bot.tempo) {
      stand(bot, "arrived");
      return true;
    }
  }
  if (move.gain <= Math.min(LEAST_GAIN * bot.size, distance - bot.tolerance)) return rest(bot, goal);
  go(bot, move.way, move.length);
  bot.status = "moving";
  bot.tempted = 0;
  return true;
}
