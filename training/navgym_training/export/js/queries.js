// The engine's three queries: checked, counted against a budget, and remembered. From here on, lengths are in the
// caller's units. A place is a vector on the ground, and its height is given beside it.

const GENERATION = 40; // surveys. A lasting answer is kept for one or two of these
const ANSWER_ROUNDING = 1e-4; // by which an answer may lie outside its bounds

const isShare = (value, most) => typeof value === "number" && value >= -ANSWER_ROUNDING && value <= most + ANSWER_ROUNDING;

/** Once the budget is spent, every answer is the worst, and `isStarved` says that none of them is true. */
class Queries {
  count = 0;
  limit = Infinity;
  isStarved = false;
  isFresh = false; // whether to ask anew what it has asked before

  constructor(engine) {
    this.engine = engine;
    this.forget();
  }

  point({ x, y }, height) {
    return this.engine.up === "z" ? [x, y, height] : [x, height, y];
  }

  split([x, y, z]) {
    return this.engine.up === "z" ? { place: vec(x, y), height: z } : { place: vec(x, z), height: y };
  }

  forget() {
    Object.assign(this, { age: 0, brief: new Map(), lasting: new Map(), older: new Map() });
  }

  allow(limit, isFresh) {
    Object.assign(this, { limit, isFresh, isStarved: false });
  }

  /** Before each survey. Within one, all answers stand, so that it can go on in the next call. */
  growOlder() {
    this.brief.clear();
    if (++this.age % GENERATION === 0) [this.older, this.lasting] = [this.lasting, new Map()];
  }

  sweep(start, end, base, radius, height) {
    return this.#answer(`${start.x} ${start.y} ${end.x} ${end.y} ${base} ${radius}`, false, 0, () => {
      const share = this.engine.sweep(this.point(start, base), this.point(end, base), radius, height);
      if (isShare(share, 1)) return clamp(share, 0, 1);
      throw new RangeError(`sweep must return the share of the way that is free, from 0 to 1, not ${String(share)}.`);
    });
  }

  /** Its height, or NaN if there is none. */
  floor(place, top, depth, lasts = false) {
    return this.#answer(`${place.x} ${place.y} ${top} ${depth}`, lasts, NaN, () => {
      const distance = this.engine.floor(this.point(place, top), depth) ?? Infinity;
      if (isShare(distance, Infinity)) return distance > depth ? NaN : top - distance;
      throw new RangeError(`floor must return the distance down to the floor, or null, not ${String(distance)}.`);
    });
  }

  hazard(place, height, lasts = false) {
    if (!this.engine.hazard) return false;
    return this.#answer(`${place.x} ${place.y} ${height}`, lasts, true, () => {
      const answer = this.engine.hazard(this.point(place, height));
      if ([true, false, 0, 1].includes(answer)) return Boolean(answer);
      throw new TypeError(`hazard must return true or false, not ${String(answer)}.`);
    });
  }

  #answer(question, lasts, worst, ask) {
    const known = lasts ? this.lasting : this.brief;
    const old = this.isFresh ? undefined : (known.get(question) ?? this.older.get(question));
    if (old !== undefined) return old;
    if (this.count >= this.limit) {
      this.isStarved = true;
      return worst;
    }
    this.count++;
    const answer = ask();
    known.set(question, answer);
    return answer;
  }
}
