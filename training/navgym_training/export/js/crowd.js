const MEMBER_OPTIONS = [...BODY_OPTIONS, "priority", "hold", "team"];
const ORDER_KEYS = ["position", "velocity", "goal", "waypoint", "remaining"];

/** Bots that decide together. Teammates never touch, and get past each other in any jam. */
export class Crowd {
  #party;

  /** @param {{dt?: number}} [options] `dt` is the most seconds between calls of `steer`; by default 0.1 */
  constructor(options = {}) {
    requireKnown("Crowd", options, ["dt"]);
    this.#party = new Party(options.dt ?? 0.1);
  }

  /**
   * Append a bot, and return its index.
   *
   * @param {object} options
   * @param {number} options.radius
   * @param {number} options.maxSpeed
   * @param {number} [options.maxAcceleration] what your game allows, to plan with; by default unlimited
   * @param {number} [options.margin] the policy takes the radius to be this much larger; by default 0
   * @param {number} [options.tolerance] the bot stops this near its goal; by default a quarter of the radius
   * @param {number} [options.priority] a bot with twice as much gives way half as much, and leads in a jam; by default 1
   * @param {boolean} [options.hold] nothing pushes the bot aside
   * @param {*} [options.team] bots make way only for their own team; by default all are one
   */
  add(options) {
    requireKnown("add", options, MEMBER_OPTIONS);
    const member = new Member(readBody(options));
    this.#party.enter(member);
    return this.#party.members.push(member) - 1;
  }

  /** Change some of a bot's options. */
  set(index, options) {
    requireKnown("set", options, MEMBER_OPTIONS);
    const member = this.#member(index);
    member.options = readBody({ ...member.options, ...options });
    this.#party.enter(member);
  }

  /** Take a bot out. The later ones move up. */
  remove(index) {
    this.#member(index);
    this.#party.members.splice(index, 1);
  }

  /** Forget the past of one bot, as after a teleport, or of all. */
  reset(index) {
    for (const member of index === undefined ? this.#party.members : [this.#member(index)]) member.forget();
  }

  /**
   * For each bot after the last `steer`: "moving", "arrived" (as near as it can get), "waiting" (it makes way, or
   * queues) or "blocked" (it gets nowhere until a way opens).
   */
  get status() {
    return this.#party.members.map(statusOf);
  }

  /**
   * The velocities to give the bodies. Each is finite, and no faster than its `maxSpeed`.
   *
   * A bot whose position or velocity is not finite gets [0, 0], and is "blocked". A goal that is null or not finite is
   * none: the bot stands, and makes way. A waypoint, segment or disc that is not finite is ignored.
   *
   * @param {object} scene
   * @param {object[]} scene.bots one for each, in the order added
   * @param {number[]} scene.bots[].position
   * @param {number[]} [scene.bots[].velocity] by default the last result
   * @param {?number[]} scene.bots[].goal where to stop
   * @param {number[]} [scene.bots[].waypoint] the next corner of your pathfinder's path, which is passed at full speed
   * @param {number} [scene.bots[].remaining] that path's length; by default that of two lines through the waypoint
   * @param {number[][]} [scene.segments] walls, each [x1, y1, x2, y2], solid from both sides
   * @param {number[][]} [scene.discs] pillars, players and other movers, each [x, y, radius, vx, vy]
   * @returns {number[][]} a [vx, vy] for each bot
   */
  steer(scene) {
    return this.#party.decide(...this.#read("steer", scene));
  }

  /**
   * What the policy makes of a scene for one bot, to draw it. This changes nothing.
   *
   * @returns {{direction: number[], still: number, moving: number, score: ?number}[]} for each heading: how far the
   *   bot could go with all discs standing, and with all moving; and a scorer's score, from 0 to 1 for the best.
   */
  fan(index, scene) {
    this.#member(index);
    return this.#party.fan(index, ...this.#read("fan", scene));
  }

  #member(index) {
    const member = Number.isInteger(index) && this.#party.members[index];
    if (!member) throw new RangeError(`There is no bot ${String(index)}; the crowd has ${this.#party.members.length}.`);
    return member;
  }

  #read(call, scene) {
    const { members, perUnit } = this.#party;
    requireKnown(call, scene, ["bots", "segments", "discs"]);
    requireList("bots", scene.bots, [members.length], `a list with one entry for each of the ${members.length} added`);
    const orders = members.map((member, index) => {
      requireKnown("A bot of the scene", scene.bots[index], ORDER_KEYS);
      return readOrder(scene.bots[index], perUnit, member.command);
    });
    return [orders, readSegments(scene.segments, perUnit), readDiscs(scene.discs, perUnit, false)];
  }
}
