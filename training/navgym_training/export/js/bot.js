/** One bot that decides alone. It never makes way, so for several bots use a `Crowd`, which describes the arguments. */
export class Bot {
  #party;
  #member;

  /** @param {object} options `radius` and `maxSpeed`, and any of `dt`, `maxAcceleration`, `margin` and `tolerance` */
  constructor(options = {}) {
    requireKnown("Bot", options, [...BODY_OPTIONS, "dt"]);
    this.#member = new Member(readBody({ ...options, hold: true }));
    this.#party = new Party(options.dt ?? 0.1);
    this.#party.members.push(this.#member);
  }

  /** After the last `steer`: "moving", "arrived" or "blocked". */
  get status() {
    return statusOf(this.#member);
  }

  /** Forget the past, as after a teleport. */
  reset() {
    this.#member.forget();
  }

  /**
   * @param {object} scene `position`, `velocity`, `goal`, `waypoint`, `remaining`, `segments` and `discs`. A disc that is
   *   centred exactly on the bot is the bot itself.
   * @param {number[][]} [scene.bots] more discs, which are Bots too; the shield then leaves each its half of the gap
   * @returns {number[]} [vx, vy]
   */
  steer(scene) {
    return this.#party.decide(...this.#read("steer", scene))[0];
  }

  /** What the policy makes of a scene, to draw it. This changes nothing. */
  fan(scene) {
    return this.#party.fan(0, ...this.#read("fan", scene));
  }

  #read(call, scene) {
    requireKnown(call, scene, [...ORDER_KEYS, "segments", "discs", "bots"]);
    const { perUnit } = this.#party;
    const discs = [...readDiscs(scene.discs, perUnit, false), ...readDiscs(scene.bots, perUnit, true)];
    return [[readOrder(scene, perUnit, this.#member.command)], readSegments(scene.segments, perUnit), discs];
  }
}
