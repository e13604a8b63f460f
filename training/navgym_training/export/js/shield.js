// The joint shield: wishes, contacts, the joint step, and then the guard.

const SMOOTHING = 0.25; // seconds over which a wish changes among teammates
const CREEPING = 2e-3; // of top speed; what is slower stands

/** Sets the bot's wish and its contacts. It needs none if it is alone, and the wish is safe. */
function makeWish(bot) {
  const hasTeammate = bot.near.some((disc) => disc.mate);
  const hasStranger = bot.near.some((disc) => !disc.hasShield);
  const lag = hasTeammate && !hasStranger ? SMOOTHING : bot.dt / 2; // the second for more calls than steps
  const isSmoothed = !bot.steering && length(bot.wanted) > 0 && bot.elapsed < lag;
  // As a block sets off, each sees the others standing, and would swerve round them.
  const kept = !isSmoothed ? 0 : bot.ticket === bot.now ? 1 : 1 - bot.elapsed / lag;
  bot.wish = add(bot.wanted, scaled(subtract(bot.wish, bot.wanted), kept));
  const cell = findCell(bot, true);
  bot.contacts = !hasTeammate && isSafe(bot, cell, bot.wish) ? [] : findContacts(bot, cell);
}

/** A leader that makes an effort heads straight on, since the policy may be too polite to push. */
function solveCluster(members) {
  const leader = leaderOf(members);
  if (members.length > 1 && !leader.rests) {
    pressOn(leader);
    if (leader.effort > 0 && !leader.steering && mayGoStraight(leader, false)) {
      leader.wish = straightVelocity(leader, leader.remaining);
    }
  }
  solve(members, leader);
}

/** From each bot's `wanted` velocity to its `command`. */
function shield(crowd) {
  for (const bot of crowd) {
    makeWish(bot);
    bot.isFound = false;
  }
  for (const bot of crowd) if (!bot.isFound) solveCluster(clusterOf(bot));
  for (const bot of crowd) {
    const solved = vec(bot.solvedX, bot.solvedY);
    const moves = length(solved) >= CREEPING * bot.maxSpeed;
    adopt(bot, moves ? fastestSafe(bot, solved) : ZERO);
    if (bot.rests && moves) bot.status = "waiting";
    bot.notches = 0;
    bot.isUnchecked = true;
  }
  keepApart(crowd);
  for (const bot of crowd) {
    if (length(bot.wanted) > 0 && bot.discs.some((disc) => !disc.hasShield)) adopt(bot, dodged(bot));
  }
}
