// Checking what the caller gives.

const LARGEST = 1e15; // a number beyond this counts as infinite

const isUsable = (value) => typeof value === "number" && Math.abs(value) < LARGEST;

function requirePositive(name, value, alsoAllowed = NaN) {
  if (!(isUsable(value) && value > 1 / LARGEST) && value !== alsoAllowed) {
    throw new RangeError(`${name} must be a positive number, not ${String(value)}.`);
  }
}

function requireKnown(call, given, names) {
  if (typeof given !== "object" || given === null) throw new TypeError(`${call} takes an object.`);
  for (const name of Object.keys(given)) {
    if (!names.includes(name)) throw new TypeError(`${call} has no ${name}; it takes ${names.join(", ")}.`);
  }
}

function requireList(name, list, lengths, form) {
  if (typeof list !== "object" || !lengths.includes(list?.length)) throw new TypeError(`${name} must be ${form}.`);
}

/** A point in metres; null if there is none, or it is not finite. */
function readPoint(name, point, perUnit) {
  if (point == null) return null;
  requireList(name, point, [2], "[x, y], on the ground; of a point in 3D, leave the height out");
  return isUsable(point[0]) && isUsable(point[1]) ? vec(point[0] * perUnit, point[1] * perUnit) : null;
}

/** The finite segments, in metres, as four numbers each. */
function readSegments(segments, perUnit) {
  const numbers = [];
  for (const segment of segments ?? []) {
    requireList("A segment", segment, [4], "[x1, y1, x2, y2]");
    if (isUsable(segment[0]) && isUsable(segment[1]) && isUsable(segment[2]) && isUsable(segment[3])) {
      numbers.push(segment[0] * perUnit, segment[1] * perUnit, segment[2] * perUnit, segment[3] * perUnit);
    }
  }
  return numbers;
}

/** The finite discs, in metres. */
function readDiscs(given, perUnit, hasShield) {
  const discs = [];
  for (const disc of given ?? []) {
    requireList("A disc", disc, [3, 5], "[x, y, radius] or [x, y, radius, vx, vy]");
    const [x, y, radius, vx = 0, vy = 0] = disc;
    if (![x, y, radius, vx, vy].every(isUsable)) continue;
    const [position, velocity] = [vec(x * perUnit, y * perUnit), vec(vx * perUnit, vy * perUnit)];
    discs.push({ position, velocity, radius: Math.max(radius, 0) * perUnit, hasShield });
  }
  return discs;
}

/** Where a bot is and where it is going, in metres. Null if its position or velocity is not finite. */
function readOrder(given, perUnit, lastCommand) {
  const position = readPoint("position", given.position ?? [], perUnit);
  const velocity = given.velocity == null ? lastCommand : readPoint("velocity", given.velocity, perUnit);
  const goal = readPoint("goal", given.goal, perUnit);
  const waypoint = readPoint("waypoint", given.waypoint, perUnit) ?? goal;
  if (!position || !velocity) return null;
  const shortest = goal ? distanceBetween(position, waypoint) + distanceBetween(waypoint, goal) : 0;
  const remaining = isUsable(given.remaining) ? Math.max(given.remaining * perUnit, shortest) : shortest;
  return { position, velocity, goal, waypoint, remaining };
}

const BODY_OPTIONS = ["radius", "maxSpeed", "maxAcceleration", "margin", "tolerance"];

/** The options with their defaults. */
function readBody({ radius, maxSpeed, maxAcceleration = Infinity, margin = 0, tolerance, ...standing }) {
  const { priority = 1, hold = false, team = null } = standing;
  for (const [name, value] of Object.entries({ radius, maxSpeed, priority })) requirePositive(name, value);
  requirePositive("maxAcceleration", maxAcceleration, Infinity);
  requirePositive("margin", margin, 0);
  if (tolerance !== undefined) requirePositive("tolerance", tolerance);
  if (typeof hold !== "boolean") throw new TypeError(`hold must be true or false, not ${String(hold)}.`);
  return { radius, maxSpeed, maxAcceleration, margin, tolerance, priority, hold, team };
}
