// For a policy with a history: how each heading's reading has changed since earlier steps.

const EARLY = 0.999; // of a step, after which a fan is kept
const angleBetween = (from, to) => Math.atan2(from.x * to.y - from.y * to.x, dot(from, to));
const RAY_SPACING = RAYS > 1 ? (angleBetween(DIRECTIONS[0], DIRECTIONS[1]) + 2 * Math.PI) % (2 * Math.PI) : 2 * Math.PI;

/** The list is made anew, since a copy of the bot shares it. */
function keepFan(bot, observation) {
  const { now, way, told } = bot;
  if (bot.past.length && now - bot.past[0].time < EARLY * told.dt) return;
  const fan = (age) => ({ readings: observation.slice(0, RAYS), way, time: now - age * told.dt });
  bot.past = Array.from({ length: POLICY.history }, (_, age) => bot.past[age - 1] ?? fan(age));
}

/** The reading at a place between two headings, or null outside the fan. */
function readingBetween(readings, place) {
  if (!POLICY.isFullCircle && (place < -1e-6 || place > RAYS - 1 + 1e-6)) return null;
  const below = Math.floor(place);
  const [one, next] = [below, below + 1].map((ray) => readings[((ray % RAYS) + RAYS) % RAYS]);
  return one + (place - below) * (next - one);
}

/** Where calls are not a step apart, each change is scaled as if they were. */
function addChanges(bot, observation) {
  keepFan(bot, observation);
  for (let age = 1; age < POLICY.history; age++) {
    const { readings, way, time } = bot.past[age];
    const shift = angleBetween(way, bot.way) / RAY_SPACING;
    const share = Math.min((age * bot.told.dt) / (bot.now - time), 1);
    for (let ray = 0; ray < RAYS; ray++) {
      const earlier = readingBetween(readings, ray + shift) ?? observation[ray];
      observation[(POLICY.channels + age - 1) * RAYS + ray] = share * (observation[ray] - earlier);
    }
  }
}
