// How far a body could walk along one heading, by sweeps and probes of the floor (after Champandard).
// The body is swept a step above its feet. Where a sweep ends, it is lifted onto what lies under its front, and swept on.

const [SWEEP_SKIN, PIT_SKIN, HAZARD_SKIN] = [0.01, 0.03, 0.03]; // of the radius, as are the next three
const [LEAST_ADVANCE, SLOPE_PROBE, FINEST] = [0.05, 0.1, 0.2];
const FEELERS = [0.95, 0.45]; // radii ahead, at which it feels for a step to stand on
const RESWEEP = 0.3; // of a step, by which the floor must change
const SQUEEZED = 0.85; // of its radius
const MOST_STRETCHES = 100;
const UNKNOWN = { tile: { isSmooth: false, isSteep: true }, brinks: [], heights: [] };

const onward = (place, way, distance) => add(place, scaled(way, distance));
const stoppedAt = (way, distance, isDrop = false) => ({ way, distance, isBlocked: true, isDrop });

class Tracer {
  constructor(queries, stature) {
    Object.assign(this, { queries, stature, ground: new Ground(queries, stature) });
  }

  /** A sweep that starts in touch goes nowhere. So it shrinks from a wall, or rises onto a ledge behind it. */
  stance({ place, height }, way) {
    const { radius, safeDrop } = this.stature;
    const plain = { place, height, base: height, radius };
    const raised = [0.3, 0.6, 1].map((share) => ({ ...plain, base: height + share * safeDrop }));
    const isClear = (stance) => [way, scaled(way, -1)].some((side) => this.#sweep(stance, side, 0, radius, stance.base) > 0);
    return [plain, { ...plain, radius: SQUEEZED * radius }, ...raised].find(isClear) ?? plain;
  }

  /** With fresh queries it trusts no lattice, and takes shorter strides. */
  trace(stance, way, reach) {
    const { radius, spacing, stepHeight } = this.stature;
    const isCareful = this.queries.isFresh;
    const longest = isCareful ? radius / 2 : spacing;
    let { height, base } = stance;
    let [at, stride, atBrink] = [0, longest, stoppedAt(way, Infinity)];
    let free = this.#sweep(stance, way, at, reach, base);
    for (let stretch = 0; stretch < MOST_STRETCHES; stretch++) {
      const end = Math.min(at + stride, free);
      const place = onward(stance.place, way, end);
      const patch = isCareful ? UNKNOWN : this.ground.patch(place, height);
      for (const brink of patch.brinks) {
        const distance = distanceToBrink(brink, stance.place, way, radius * (brink.isPit ? PIT_SKIN : 1 + HAZARD_SKIN));
        if (distance < atBrink.distance) atBrink = stoppedAt(way, distance, brink.isPit);
      }
      if (atBrink.distance < end) return atBrink;
      const floor = this.#footing(place, patch.tile, height, base, end - at);
      if (this.#isAbrupt(height, base, floor) && end - at > FINEST * radius) {
        stride = (end - at) / 2;
        continue;
      }
      if (isNaN(floor)) return stoppedAt(way, at, true);
      if (floor > height + stepHeight) return stoppedAt(way, Math.max(at - radius, 0));
      if (isCareful && this.#walksIntoHazard(stance, onward(place, way, radius), floor)) break;
      [at, height, stride] = [end, floor, Math.min(1.5 * stride, longest)];
      if (at >= reach) return { way, distance: reach, isBlocked: false, isDrop: false };

      let isStopped = at >= free;
      const level = isStopped ? this.#support(place, way, patch, height, base) : height;
      if (Math.abs(level - base) > (isStopped ? ABOVE : RESWEEP) * stepHeight) {
        const further = this.#sweep(stance, way, at, reach, level);
        if (further >= Math.min(at + LEAST_ADVANCE * radius, reach)) {
          [base, free] = [level, further];
          continue;
        }
        isStopped ||= level > base; // else its back is still over the higher floor
      }
      if (isStopped) break;
    }
    return stoppedAt(way, at);
  }

  #sweep({ place, radius }, way, at, reach, base) {
    const { height, stepHeight } = this.stature;
    const [start, end] = [onward(place, way, at), onward(place, way, reach)];
    const share = this.queries.sweep(start, end, base + stepHeight, radius, height - stepHeight);
    return share === 1 ? reach : at + Math.max(share * (reach - at) - SWEEP_SKIN * this.stature.radius, 0);
  }

  /** Whether the floor between may matter: as stairs up, or as a higher step from which the drop is too deep. */
  #isAbrupt(height, base, floor) {
    const { safeDrop, stepHeight } = this.stature;
    const deepest = base > height ? safeDrop - 2 * stepHeight : safeDrop;
    return !(floor - height >= -deepest && floor - height <= stepHeight);
  }

  /** The floor's height, for a body that comes from `run` away. NaN if it cannot step there. */
  #footing(place, tile, height, base, run) {
    const { safeDrop, stepHeight, gradient } = this.stature;
    const [top, bottom] = [base + stepHeight, height - safeDrop];
    const smooth = tile.isSmooth ? this.ground.heightIn(tile, place) : NaN;
    if (smooth >= bottom && smooth <= top) return smooth;
    const floor = this.queries.floor(place, top, top - bottom);
    const mayBeSteep = tile.isSteep || floor - height > run * gradient;
    const hasChanged = Math.abs(floor - height) > ABOVE * stepHeight;
    return mayBeSteep && hasChanged && this.#isSteep(place, floor) ? NaN : floor;
  }

  /** A step beside the place is no slope, so a rise must show on both sides. */
  #isSteep(place, floor) {
    const { radius, stepHeight, gradient } = this.stature;
    const offset = SLOPE_PROBE * radius;
    const riseTo = (beside) => Math.abs(this.queries.floor(beside, floor + stepHeight, 2 * stepHeight) - floor);
    const rises = [vec(offset, 0), vec(0, offset)].map((axis) => {
      const rise = riseTo(add(place, axis));
      if (rise <= (gradient * offset) / 2) return rise;
      const other = riseTo(subtract(place, axis));
      return isNaN(rise) || other < rise ? other : rise;
    });
    return !(Math.hypot(...rises) <= 1.001 * gradient * offset);
  }

  /** The height of a step under its front, or else of its feet. */
  #support(place, way, patch, height, base) {
    const { radius, stepHeight } = this.stature;
    const hasSteps = patch.heights.some((each) => each - base > EVEN * stepHeight && each - base < 2.5 * stepHeight);
    for (const feeler of hasSteps || this.queries.isFresh ? FEELERS : []) {
      const under = onward(place, way, feeler * radius);
      const tile = this.queries.isFresh ? UNKNOWN.tile : this.ground.tile(under, height);
      const floor = this.#footing(under, tile, base, base, feeler * radius);
      if (floor > base + ABOVE * stepHeight && floor < base + (1 - ABOVE) * stepHeight) return Math.max(floor, height);
    }
    return height;
  }

  /** One that stands in a hazard may leave it. */
  #walksIntoHazard(stance, front, floor) {
    const [above, { queries }] = [ABOVE * this.stature.stepHeight, this];
    if (!queries.hazard(front, floor + above)) return false;
    return !queries.hazard(stance.place, stance.height + above) || queries.isStarved;
  }
}
