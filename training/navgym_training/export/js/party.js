// One decision for the bots of a Crowd, or for the one of a Bot.

const median = (numbers) => {
  const sorted = Float64Array.from(numbers).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

class Party {
  members = [];
  unitsPerMetre = 0; // chosen when it is first needed, from the median bot
  now = 0;
  interval = 0; // the measured seconds between calls

  constructor(dt) {
    requirePositive("dt", dt);
    this.dt = dt;
  }

  /** Gives a new member its body, or an old one another. */
  enter(member) {
    if (this.unitsPerMetre) member.fit(this.unitsPerMetre, this.dt);
  }

  get perUnit() {
    if (!this.unitsPerMetre && this.members.length) {
      const usual = (name) => median(this.members.map((member) => member.options[name]));
      this.unitsPerMetre = chooseUnitsPerMetre(usual("radius"), usual("maxSpeed") * this.dt);
      for (const member of this.members) this.enter(member);
    }
    return 1 / (this.unitsPerMetre || 1);
  }

  /** A game may call more often than `dt` says, which shows in how far the bots have come. */
  keepTime(orders) {
    let [total, count] = [0, 0];
    this.members.forEach((bot, index) => {
      const order = orders[index];
      if (!order || !bot.position || length(order.velocity) <= 0.2 * bot.maxSpeed) return;
      const moved = turnedBack(subtract(order.position, bot.position), order.velocity);
      if (Math.abs(moved.y) >= 0.3 * moved.x) return;
      total += moved.x / dot(order.velocity, order.velocity);
      count++;
    });
    if (count) {
      const seconds = clamp(total / count, 0.01 * this.dt, this.dt);
      this.interval = seconds + (this.interval ? 0.7 * (this.interval - seconds) : 0);
    }
    this.now += this.interval || this.dt;
  }

  /** `orders` are those of the members, and all is in metres. The velocities are in the caller's units. */
  decide(orders, segments, discs) {
    if (orders.some(Boolean)) this.keepTime(orders);
    this.members.forEach((bot, index) => {
      bot.index = index;
      bot.isLost = !orders[index];
      if (!bot.isLost) bot.post(orders[index], this.now);
    });
    const crowd = this.members.filter((bot) => !bot.isLost);
    const ranks = new Ranks(crowd);
    for (let rank = 0; rank < crowd.length; rank++) lookAround(ranks, rank, segments, discs);
    for (const bot of crowd) arrive(bot, crowd);
    for (const bot of crowd) {
      if (bot.steering && POLICY.history > 1) sense(bot); // to keep its history
      bot.wanted = bot.steering ?? policyVelocity(bot);
    }
    if (POLICY.shield) shield(crowd);
    else for (const bot of crowd) bot.command = bot.wanted;
    return this.members.map((bot) => {
      if (!isUsable(length(bot.command) * this.unitsPerMetre)) bot.command = ZERO;
      return bot.isLost ? [0, 0] : [bot.command.x * this.unitsPerMetre, bot.command.y * this.unitsPerMetre];
    });
  }

  /** What the policy makes of the scene for one member. It works on copies, and so changes nothing. */
  fan(index, orders, segments, discs) {
    if (!orders[index]) return [];
    const copies = this.members.map((bot) => Object.assign(new Member(), bot));
    copies.forEach((copy, at) => orders[at] && copy.post(orders[at], this.now));
    const ranks = new Ranks(copies.filter((_, at) => orders[at]));
    lookAround(ranks, ranks.bots.indexOf(copies[index]), segments, discs);
    const scores = headingScores(sense(copies[index]));
    return DIRECTIONS.map((direction, ray) => {
      const way = turned(direction, copies[index].way);
      const [still, moving] = [STILL[ray], MOVING[ray]].map((distance) => distance * this.unitsPerMetre);
      return { direction: [way.x, way.y], still, moving, score: scores && scores[ray] };
    });
  }
}

const statusOf = (bot) => (bot.isLost ? "blocked" : bot.status);
