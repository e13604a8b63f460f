// Traces all round one place, and the posts that stand in for what stopped them.

const wayAt = (angle) => vec(Math.cos(angle), Math.sin(angle));
const SURVEYED = Array.from({ length: 32 }, (_, heading) => wayAt((2 * Math.PI * heading) / 32));
// Where on its front a body may have touched, most nearly ahead first.
const TOUCHES = Array.from({ length: 17 }, (_, at) => wayAt((Math.ceil(at / 2) * (at % 2 ? Math.PI : -Math.PI)) / 18));
const LEDGE_ROOM = 0.3; // of the radius, which the centre keeps from a drop
const POST_TIE = 1e-6; // of the radius

/** With a small budget, it takes several calls. */
class Survey {
  traces = [];
  stance = null;
  calls = 0;

  constructor({ place, height }, way) {
    Object.assign(this, { place, height, way });
  }

  /** Returns whether it is complete. */
  goOn(tracer, reach) {
    this.calls++;
    this.stance = tracer.stance(this, this.way);
    while (!tracer.queries.isStarved && this.traces.length < SURVEYED.length) {
      const trace = tracer.trace(this.stance, turned(this.way, SURVEYED[this.traces.length]), reach);
      if (!tracer.queries.isStarved) this.traces.push(trace);
    }
    return this.traces.length === SURVEYED.length;
  }

  /** A trace does not say where the body touched. So each post is put where the other traces least rule it out. */
  posts(radius) {
    const lengths = this.traces.map(({ distance, isDrop }) => Math.max(distance - LEDGE_ROOM * radius * isDrop, 0));
    const roomRound = (post) =>
      this.traces.reduce((least, { way }, at) => {
        const { x, y } = turnedBack(post, way);
        return Math.min(least, Math.sqrt((x - clamp(x, 0, lengths[at])) ** 2 + y * y));
      }, radius);
    return this.traces.flatMap(({ way, isBlocked }, at) => {
      if (!isBlocked) return [];
      const tried = TOUCHES.map((touch) => turned(way, onward(vec(lengths[at], 0), touch, radius)));
      const rooms = tried.map(roomRound);
      const enough = Math.max(...rooms) - POST_TIE * radius;
      return [add(this.place, tried[rooms.findIndex((room) => room >= enough)])];
    });
  }
}
