// What is kept of each bot, and the scale at which the policy sees it. An observation holds only ratios, so any will do.

const [USUAL_RADIUS, LEAST_RADIUS] = [0.3, 0.1]; // lengths and times here are those that suit the first at 1 m/s
const [LEAST_STRIDE, USUAL_STRIDE, LONGEST_STRIDE] = [0.05, 0.3, 0.4]; // metres in a step at top speed
const [LEAST_TEMPO, ARRIVAL_TIME] = [0.4, 0.2]; // seconds
const TOLERANCE = 0.25; // of the radius
const HEADWAY = 0.2; // in the bot's size
const NEW_GOAL = 1; // a goal that jumps this far begins a new trip

/** The scale at which the radius is the familiar one, unless a step would then be too long. */
function chooseUnitsPerMetre(radius, stride) {
  const only = POLICY.onlyBody;
  const [usualRadius, usualStride] = only ? [only.radius, only.speed * only.dt] : [USUAL_RADIUS, USUAL_STRIDE];
  return Math.min(Math.max(radius / usualRadius, stride / usualStride), radius / Math.min(LEAST_RADIUS, usualRadius));
}

/** The body that the policy is told of: wider by the margin, and with a step like those that it was trained on. */
function toldBody({ radius, maxSpeed, maxAcceleration, dt }, margin) {
  const only = POLICY.onlyBody;
  const told = { radius: radius + margin, maxSpeed, maxAcceleration, dt };
  if (only) {
    const tempo = maxSpeed / only.speed;
    told.maxAcceleration = (only.acceleration || Infinity) * tempo ** 2;
    told.dt = only.dt / tempo;
  } else {
    told.dt = clamp(dt, LEAST_STRIDE / maxSpeed, LONGEST_STRIDE / maxSpeed);
  }
  return told;
}

class Member {
  // The body, in metres and seconds. `size` is its unit of length, and `tempo` of time.
  radius = NaN;
  maxSpeed = NaN;
  maxAcceleration = NaN;
  dt = NaN;
  size = NaN;
  tempo = NaN;
  sluggishness = NaN; // seconds to get up to speed
  arrivalTime = NaN;
  tolerance = NaN;
  told = null;
  // This decision.
  index = 0;
  isLost = false; // its position is not known
  now = NaN;
  elapsed = NaN;
  position = null; // null before the first
  velocity = ZERO;
  isStunned = false; // it was told to move, and has not moved since
  hasGoal = false;
  goalMoves = false;
  goal = ZERO; // or, without one, the place that it returns to
  waypoint = ZERO;
  way = ZERO;
  remaining = NaN;
  reach = NaN; // the longest that its next step and its stopping after that can be
  walls = [];
  discs = []; // all that it sees
  near = []; // those of them that it could soon touch
  past = []; // fans that are at least a step apart, the newest first
  // Objects that are filled anew in each decision, since making them would take a third of its time.
  spareWalls = [];
  spareDiscs = [];
  spareContacts = [];
  // Headway.
  gained = NaN; // metres since the last headway
  stalled = NaN; // seconds since then
  owed = NaN; // metres that it must gain before the policy takes over again
  // Right of way.
  ticket = NaN; // when its trip began, or its last turn ended
  effort = NaN; // doublings of its stream's weight
  turnUsed = NaN; // seconds for which it has led without getting anywhere
  // Arrival.
  rests = false;
  restedFor = null; // the goal at which it last rested on this trip
  heldAt = NaN; // when it was last kept from its goal
  queuedAt = NaN; // when it was last not the next to take a place at its goal
  wayOut = null; // of a dead end, while it leaves that for a teammate
  outIn = NaN; // the metres that it has yet to go for that
  steering = null; // null leaves the step to the policy
  status = "moving";
  // The joint step.
  wanted = ZERO;
  wish = ZERO;
  solvedX = NaN;
  solvedY = NaN;
  excessX = NaN; // what its top speed takes from that
  excessY = NaN;
  lightness = NaN; // one over its weight
  isPushed = false;
  isFound = false; // in a cluster
  contacts = [];
  command = ZERO;
  path = null; // on which it can stop after that
  notches = 0; // how often it has been slowed for a teammate
  isUnchecked = false;

  constructor(options) {
    this.options = options;
  }

  fit(unitsPerMetre, dt) {
    const { radius, maxSpeed, maxAcceleration, margin, tolerance = TOLERANCE * radius } = this.options;
    this.radius = radius / unitsPerMetre;
    this.maxSpeed = maxSpeed / unitsPerMetre;
    this.maxAcceleration = maxAcceleration / unitsPerMetre;
    this.tolerance = tolerance / unitsPerMetre;
    this.dt = dt;
    this.size = this.radius / USUAL_RADIUS;
    this.tempo = Math.max(this.size / this.maxSpeed, LEAST_TEMPO, 2 * dt);
    this.sluggishness = maxSpeed / maxAcceleration;
    this.arrivalTime = Math.max(ARRIVAL_TIME, Math.min(2 * dt, dt + ARRIVAL_TIME));
    this.told = toldBody(this, margin / unitsPerMetre);
  }

  forget() {
    Object.assign(this, { position: null, isLost: false, isPushed: false, status: "moving", command: ZERO });
    this.contacts = [];
    this.past = [];
  }

  /** Take in a new order. Without a goal it stays where it is, and returns there after making way. */
  post(order, now) {
    const isFirst = !this.position;
    const goal = order.goal ?? (isFirst || this.hasGoal || this.status === "blocked" ? order.position : this.goal);
    this.elapsed = isFirst ? this.dt : now - this.now;
    this.now = now;
    const moved = isFirst ? Infinity : distanceBetween(goal, this.goal);
    const remaining = order.goal ? order.remaining : distanceBetween(goal, order.position);
    if (!isFirst) this.watchHeadway(order.position, this.gain(order.position, remaining, moved > 0));
    const isUnmoved = !isFirst && distanceBetween(order.position, this.position) === 0;
    this.isStunned = isUnmoved && (this.isStunned || length(this.command) > 0);
    const isNewTrip = moved >= NEW_GOAL * this.size;
    this.goalMoves = moved > 0 && !isNewTrip;
    this.hasGoal = order.goal !== null;
    this.position = order.position;
    this.velocity = order.velocity;
    this.goal = goal;
    this.waypoint = this.hasGoal ? order.waypoint : goal;
    this.remaining = remaining;
    this.way = unit(subtract(this.waypoint, this.position));
    const speed = Math.max(this.maxSpeed, length(this.velocity));
    this.reach = speed * (this.dt + speed / (2 * this.maxAcceleration));
    this.steering = null;
    if (isNewTrip) {
      this.restedFor = null;
      this.heldAt = -Infinity;
      this.setOff();
    }
  }

  setOff() {
    this.rests = false;
    this.wayOut = null;
    this.status = "moving";
    this.ticket = this.queuedAt = this.now;
    this.effort = this.turnUsed = this.gained = this.stalled = 0;
    this.owed = -Infinity;
    this.wish = scaled(this.way, this.maxSpeed); // so that a block starts in step, before it sees itself move
  }

  /** By the way left, where that measures the bot's own doing: a waypoint that flickers could pass for headway. */
  gain(position, remaining, hasGoalMoved) {
    const { waypoint } = this;
    if (hasGoalMoved || this.wayOut) return distanceBetween(waypoint, this.position) - distanceBetween(waypoint, position);
    const moved = distanceBetween(position, this.position);
    return clamp(this.remaining - remaining, -moved, moved);
  }

  watchHeadway(position, gained) {
    this.gained += gained;
    this.owed -= gained;
    this.outIn -= distanceBetween(position, this.position);
    this.stalled += this.elapsed;
    if (this.isPushed) this.gained = Math.max(this.gained, 0); // it need not win back the ground that teammates took
    if (this.rests || this.gained > HEADWAY * this.size) this.gained = this.stalled = 0;
  }

  /** For how many tempos it has made no headway, beyond what its body excuses. */
  get stall() {
    return (this.stalled - this.sluggishness / 2) / this.tempo;
  }
}
