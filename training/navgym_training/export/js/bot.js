// The bot, and the scale at which the policy sees it. An observation holds only ratios, so any scale will do.

const LEAST_RADIUS = 0.1;
const [LEAST_STRIDE, USUAL_STRIDE, LONGEST_STRIDE] = [0.05, 0.3, 0.4]; // metres in a step at top speed
const TOLERANCE = 0.25; // of the radius

/** The scale at which the radius is the familiar one, unless a step would then be too long. */
function chooseUnitsPerMetre(radius, stride) {
  const only = POLICY.onlyBody;
  const [usualRadius, usualStride] = only ? [only.radius, only.speed * only.dt] : [USUAL_RADIUS, USUAL_STRIDE];
  return Math.min(Math.max(radius / usualRadius, stride / usualStride), radius / Math.min(LEAST_RADIUS, usualRadius));
}

/** The body that the policy is told of: wider by the margin, and with a step like those that it was trained on. */
function toldBody(real, margin) {
  const told = { ...real, radius: real.radius + margin };
  const only = POLICY.onlyBody;
  if (!only) return { ...told, dt: clamp(real.dt, LEAST_STRIDE / real.maxSpeed, LONGEST_STRIDE / real.maxSpeed) };
  const tempo = real.maxSpeed / only.speed;
  return { ...told, maxAcceleration: (only.acceleration || Infinity) * tempo ** 2, dt: only.dt / tempo };
}

function requirePositive(name, value, alsoAllowed = NaN) {
  if (!(isUsable(value) && value > 1 / LARGEST) && value !== alsoAllowed) {
    throw new RangeError(`${name} must be a positive number, not ${String(value)}.`);
  }
}

function requireKnown(call, given, names) {
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown) throw new TypeError(`${call} has no ${unknown}; it takes ${names.join(", ")}.`);
}

const OPTIONS = ["radius", "maxSpeed", "dt", "maxAcceleration", "margin", "tolerance"];

export class Bot {
  #unitsPerMetre;
  #real;
  #told;
  #tolerance;
  #rules;
  #lastCommand;
  #isLost;

  /**
   * @param {object} options
   * @param {number} options.radius
   * @param {number} options.maxSpeed
   * @param {number} [options.dt] the most seconds between calls of `steer`; by default 0.1
   * @param {number} [options.maxAcceleration] what your game allows, to plan with; by default unlimited
   * @param {number} [options.margin] the room to keep beyond the radius; by default none
   * @param {number} [options.tolerance] the bot stops this near its goal; by default a quarter of the radius
   */
  constructor(options = {}) {
    requireKnown("Bot", options, OPTIONS);
    const { radius, maxSpeed, dt = 0.1, maxAcceleration = Infinity } = options;
    for (const [name, value] of Object.entries({ radius, maxSpeed, dt })) requirePositive(name, value);
    requirePositive("maxAcceleration", maxAcceleration, Infinity);
    const scale = chooseUnitsPerMetre(radius, maxSpeed * dt);
    const { margin = 0, tolerance = TOLERANCE * radius } = options;
    requirePositive("margin", margin, 0);
    requirePositive("tolerance", tolerance);
    this.#unitsPerMetre = scale;
    this.#real = { radius: radius / scale, maxSpeed: maxSpeed / scale, maxAcceleration: maxAcceleration / scale, dt };
    this.#told = toldBody(this.#real, margin / scale);
    this.#tolerance = tolerance / scale;
    this.reset();
  }

  /** After the last `steer`: "moving", "arrived" (as near as it can get) or "blocked" (it stands until a way opens). */
  get status() {
    return this.#isLost ? "blocked" : this.#rules.status;
  }

  /** Forget the past, as after a teleport. */
  reset() {
    this.#rules = newRulesState(this.#real, this.#tolerance);
    this.#lastCommand = ZERO;
    this.#isLost = false;
  }

  /**
   * The velocity to give the body. It is always finite, and no faster than `maxSpeed`.
   *
   * If the position or velocity is not finite, the result is [0, 0] and the status "blocked". A goal that is null or
   * not finite is none: the bot stands. A waypoint, segment or disc that is not finite is ignored.
   *
   * @param {object} scene
   * @param {number[]} scene.position
   * @param {number[]} [scene.velocity] by default the last result
   * @param {?number[]} scene.goal where to stop
   * @param {number[][]} [scene.segments] walls, each [x1, y1, x2, y2], solid from both sides
   * @param {number[][]} [scene.discs] each [x, y, radius, vx, vy]; one centred exactly on the bot is the bot itself
   * @param {number[][]} [scene.bots] more discs, which are Bots too; the shield then leaves each its half of the gap
   * @param {number[]} [scene.waypoint] the next corner of your pathfinder's path, which is passed at full speed
   * @param {number} [scene.remaining] that path's length; by default that of two straight lines through the waypoint
   * @returns {number[]} [vx, vy]
   */
  steer(scene) {
    const view = this.#read(scene);
    this.#isLost = !view;
    if (!view) return [0, 0];
    const [real, told] = [this.#real, this.#told];
    applyRules(this.#rules, view);
    let command = this.#rules.velocity ?? policyVelocity(view, told, this.#lastCommand);
    if (POLICY.shield) command = shielded(view, real, command);
    this.#lastCommand = command = isUsable(length(command) * this.#unitsPerMetre) ? command : ZERO;
    return [command.x * this.#unitsPerMetre, command.y * this.#unitsPerMetre];
  }

  /**
   * What the policy makes of a scene, to draw it. This changes nothing in the bot.
   *
   * @returns {{direction: number[], still: number, moving: number, score: ?number}[]} for each heading: how far the
   *   bot could go with all discs standing, and with all moving; and a scorer's score, from 0 to 1 for the best.
   */
  fan(scene) {
    const view = this.#read(scene);
    if (!view) return [];
    const { facing, distances, observation } = sense(view, this.#told, this.#lastCommand);
    const scores = headingScores(observation);
    return DIRECTIONS.map((direction, ray) => {
      const way = turned(direction, facing);
      const [still, moving] = [ray, OWN - RAYS + ray].map((index) => distances[index] * this.#unitsPerMetre);
      return { direction: [way.x, way.y], still, moving, score: scores && scores[ray] };
    });
  }

  #read(scene) {
    return readView(scene, this.#unitsPerMetre, POLICY.range + this.#told.radius, this.#lastCommand);
  }
}
