const TRACE_OPTIONS = ["sweep", "floor", "hazard", "up", "height", "stepHeight", "safeDrop", "maxSlope", "budget"];
const [STEP_HEIGHT, SAFE_DROP] = [0.35 / 1.8, 1.5 / 1.8]; // of the height
const STEEPEST = 1.5;
const [SPACING, LEASH] = [0.5, 0.75]; // metres at the policy's scale: of the lattice, and that it goes during one survey
const [LEAST_BUDGET, CHECK_BUDGET] = [12, 16]; // queries: for a call, and the most that are kept for checking the step
const [SURPRISES, SURPRISE_CALLS] = [8, 30]; // places that only the check of a step found, and for how long they are kept
const STIRRED = 0.05; // of the radius, by which a bot or its goal moves before it wakes

function readStature({ radius, height, maxSlope = Math.PI / 4, ...given }, spacing) {
  const { stepHeight = STEP_HEIGHT * height, safeDrop = SAFE_DROP * height } = given;
  for (const [name, value] of Object.entries({ height, stepHeight, safeDrop, maxSlope })) requirePositive(name, value);
  if (stepHeight >= height) throw new RangeError(`stepHeight must be less than height, not ${stepHeight}.`);
  if (maxSlope > STEEPEST) throw new RangeError(`maxSlope must be in radians, and at most ${STEEPEST}, not ${maxSlope}.`);
  return { radius, height, stepHeight, safeDrop, gradient: Math.tan(maxSlope), spacing };
}

const pairOf = ({ x, y }) => [x, y];

/** An upright cylinder in a 3D level, which asks your engine how far it could walk. A point is [x, y, z]. */
export class TraceBot {
  #bot;
  #settings;
  #queries;
  #tracer;
  #status;
  #command;
  #survey; // the last that is complete
  #nextSurvey;
  #posts;
  #surprises;
  #restedAt;

  /**
   * @param {object} options those of a `Bot`, and these
   * @param {number} options.height
   * @param {function} options.sweep (from, to, radius, height) => the share of the way, 0 to 1, that an upright
   *   cylinder with its base at `from` can go
   * @param {function} options.floor (point, depth) => the distance down to the floor, or null
   * @param {function} [options.hazard] (point) => whether that point, just above the floor, must not be walked on
   * @param {"y"|"z"} [options.up] by default "y"
   * @param {number} [options.stepHeight] the most that it climbs in one step; by default 0.19 of `height`
   * @param {number} [options.safeDrop] and that it drops; by default 0.83 of `height`
   * @param {number} [options.maxSlope] in radians; by default 45 degrees
   * @param {number} [options.budget] the most queries in one call. With few, the bot goes slower
   */
  constructor(options = {}) {
    requireKnown("TraceBot", options, [...BODY_OPTIONS, "dt", ...TRACE_OPTIONS]);
    const { sweep, floor, hazard, up = "y", budget = Infinity, dt = 0.1, maxAcceleration = Infinity } = options;
    if (![sweep, floor, hazard ?? floor].every((query) => typeof query === "function")) {
      throw new TypeError("sweep, floor and hazard must be functions.");
    }
    if (up !== "y" && up !== "z") throw new RangeError(`up must be "y" or "z", not ${String(up)}.`);
    requirePositive("budget", budget, Infinity);
    if (budget < LEAST_BUDGET) throw new RangeError(`budget must be at least ${LEAST_BUDGET}, not ${budget}.`);
    if (!POLICY.sweepsBody) throw new TypeError("A TraceBot measures walks, so it cannot run a laser's policy.");
    this.#bot = new Bot(Object.fromEntries(Object.entries(options).filter(([name]) => !TRACE_OPTIONS.includes(name))));
    const scale = chooseUnitsPerMetre(options.radius, options.maxSpeed * dt);
    this.#settings = { budget: Math.floor(budget), dt, maxAcceleration, range: POLICY.range * scale, leash: LEASH * scale };
    this.#queries = new Queries({ sweep, floor, hazard, up });
    this.#tracer = new Tracer(this.#queries, readStature(options, SPACING * scale));
    this.reset();
  }

  /** "moving", "arrived", "blocked", or "waiting" while a small budget is spent on its first look round. */
  get status() {
    return this.#status;
  }

  /** How many the last call made. */
  get queries() {
    return this.#queries.count;
  }

  /** The furthest that it traces. */
  get range() {
    return this.#settings.range;
  }

  /** Its last 32 traces, as `{ start, direction, distance }`. The first is towards the waypoint. */
  get fan() {
    const [survey, queries] = [this.#survey, this.#queries];
    return (survey?.traces ?? []).map(({ way, distance }) => {
      return { start: queries.point(survey.place, survey.height), direction: queries.point(way, 0), distance };
    });
  }

  /** Forget the past, as after a teleport, or after the floor has changed. */
  reset() {
    this.#bot.reset();
    this.#queries.forget();
    this.#tracer.ground = new Ground(this.#queries, this.#tracer.stature);
    [this.#status, this.#command, this.#posts, this.#surprises] = ["moving", ZERO, [], []];
    this.#survey = this.#nextSurvey = this.#restedAt = null;
  }

  /**
   * @param {object} scene `position`, which is at the feet, `velocity`, `goal`, `waypoint` and `remaining`, as for a `Bot`
   * @param {number[][]} [scene.discs] other bodies, each [x, y, z, radius], [x, y, z, radius, height], or that and
   *   [vx, vy, vz]
   * @returns {number[]} [vx, vy, vz], along the ground
   */
  steer(scene) {
    requireKnown("steer", scene, [...ORDER_KEYS, "discs"]);
    const feet = this.#read("position", scene.position ?? []);
    const velocity = scene.velocity == null ? this.#command : this.#read("velocity", scene.velocity)?.place;
    const [goal, waypoint] = [this.#read("goal", scene.goal), this.#read("waypoint", scene.waypoint)];
    [this.#queries.count, this.#command] = [0, ZERO];
    if (feet && velocity && goal) {
      const corner = (waypoint ?? goal).place;
      // On the last leg, a navmesh's height would keep it from arriving.
      const remaining = distanceBetween(corner, goal.place) > this.#tracer.stature.radius ? scene.remaining : 0;
      const order = { velocity: pairOf(velocity), waypoint: pairOf(corner), remaining };
      this.#decide(feet, goal, unit(subtract(corner, feet.place)), { ...order, discs: this.#beside(feet, scene.discs) });
    } else {
      [this.#status, this.#nextSurvey] = [feet && velocity ? "arrived" : "blocked", null];
      this.#growOlder();
    }
    return this.#queries.point(this.#command, 0);
  }

  /** Null if there is none, or it is not finite. */
  #read(name, point) {
    if (point == null) return null;
    requireList(name, point, [3], "[x, y, z]");
    return Array.from(point).every(isUsable) ? this.#queries.split(point) : null;
  }

  /** The discs whose heights overlap its own, on the ground. */
  #beside(feet, discs) {
    const own = this.#tracer.stature.height;
    return Array.from(discs ?? []).flatMap((disc) => {
      requireList("A disc", disc, [4, 5, 8], "[x, y, z, radius], [x, y, z, radius, height], or that and [vx, vy, vz]");
      const [x, y, z, radius, height = own, vx = 0, vy = 0, vz = 0] = disc;
      const { place, height: base } = this.#queries.split([x, y, z]);
      const overlaps = base - feet.height > -height && base - feet.height < own;
      return overlaps ? [[...pairOf(place), radius, ...pairOf(this.#queries.split([vx, vy, vz]).place)]] : [];
    });
  }

  #rests(...points) {
    const near = STIRRED * this.#tracer.stature.radius;
    return this.#restedAt?.every(({ place, height }, at) => {
      return distanceBetween(place, points[at].place) <= near && Math.abs(height - points[at].height) <= near;
    });
  }

  #growOlder() {
    this.#queries.growOlder();
    if (this.#queries.age % GENERATION === 0) this.#tracer.ground = new Ground(this.#queries, this.#tracer.stature);
  }

  #decide(feet, goal, way, scene) {
    if (this.#rests(feet, goal)) {
      this.#nextSurvey = null;
      this.#growOlder();
    } else {
      this.#restedAt = null;
      this.#lookRound(feet, way);
    }
    if (!this.#survey || distanceBetween(feet.place, this.#survey.place) > 3 * this.#settings.leash) {
      this.#status = "waiting";
      return;
    }
    this.#surprises = this.#surprises.filter((surprise) => surprise.left-- > 0);
    const segments = [...this.#posts, ...this.#surprises].map(({ x, y }) => [x, y, x, y]);
    const wanted = vec(...this.#bot.steer({ ...scene, position: pairOf(feet.place), goal: pairOf(goal.place), segments }));
    const isOnOtherFloor = Math.abs(goal.height - feet.height) > this.#tracer.stature.height;
    this.#status = this.#bot.status === "arrived" && isOnOtherFloor ? "blocked" : this.#bot.status;
    if (length(wanted) > 0) [this.#command, this.#restedAt] = [this.#checked(feet, wanted), null];
    else if (this.#status === "arrived") this.#restedAt ??= [feet, goal];
  }

  #lookRound(feet, way) {
    const { budget, range } = this.#settings;
    if (!this.#nextSurvey) {
      this.#growOlder();
      this.#nextSurvey = new Survey(feet, way);
    }
    this.#queries.allow(budget - Math.min(CHECK_BUDGET, Math.floor(budget / 2)), false);
    if (!this.#nextSurvey.goOn(this.#tracer, range)) return;
    [this.#survey, this.#nextSurvey] = [this.#nextSurvey, null];
    this.#posts = this.#survey.posts(this.#tracer.stature.radius);
  }

  /** The fan has gaps, and may be old. So the step itself is traced, with the braking after it. */
  #checked(feet, wanted) {
    const { budget, dt, maxAcceleration, leash } = this.#settings;
    const [survey, tracer, way] = [this.#survey, this.#tracer, unit(wanted)];
    const speed = Math.min(length(wanted), leash / (survey.calls * dt));
    const needed = speed * (dt + speed / (2 * maxAcceleration));
    this.#queries.allow(budget, true);
    const isUnmoved = distanceBetween(survey.place, feet.place) === 0 && survey.height === feet.height;
    const trace = tracer.trace(isUnmoved ? survey.stance : tracer.stance(feet, way), way, needed);
    if (trace.isBlocked && !this.#queries.isStarved) {
      const { radius } = tracer.stature;
      const post = onward(feet.place, way, Math.max(trace.distance + radius * (1 - LEDGE_ROOM * trace.isDrop), radius));
      this.#surprises = [...this.#surprises.slice(1 - SURPRISES), { ...post, left: SURPRISE_CALLS }];
    }
    return scaled(way, (speed * trace.distance) / needed);
  }
}
