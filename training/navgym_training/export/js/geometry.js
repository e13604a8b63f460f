// Plane vectors, and how far a disc at the origin can travel. Within this module, lengths are in metres.

const MISS = 1e9;
const GRAZE = 1e-6; // a heading this near to parallel does not run into a wall
const SEAM = 2e-5; // walls overlap by this much, so that no ray slips between two

const vec = (x, y) => ({ x, y });
const ZERO = vec(0, 0);
const add = (a, b) => vec(a.x + b.x, a.y + b.y);
const subtract = (a, b) => vec(a.x - b.x, a.y - b.y);
const scaled = (a, factor) => vec(a.x * factor, a.y * factor);
const dot = (a, b) => a.x * b.x + a.y * b.y;
const cross = (a, b) => a.x * b.y - a.y * b.x;
const length = (a) => Math.sqrt(a.x * a.x + a.y * a.y);
const distanceBetween = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);
const turned = (a, by) => vec(a.x * by.x - a.y * by.y, a.x * by.y + a.y * by.x);
const turnedBack = (a, by) => vec(dot(by, a), cross(by, a));
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const shortened = (a, limit) => (dot(a, a) > limit * limit ? scaled(a, limit / length(a)) : a);

/** The direction of `a`; +x for the zero vector. */
function unit(a) {
  const size = length(a);
  return size > 0 ? vec(a.x / size, a.y / size) : vec(1, 0);
}

/** To a circle, along the unit heading (dx, dy). From inside it, only the way in is blocked. */
function distanceToCircle(centre, radius, dx, dy) {
  const ahead = centre.x * dx + centre.y * dy;
  const aside = centre.x * dy - centre.y * dx;
  const chord = radius * radius - aside * aside;
  return chord > 0 && ahead > GRAZE ? Math.max(ahead - Math.sqrt(chord), 0) : MISS;
}

/** A segment as the origin sees it: the origin lies `at` along it, and `off` to its right, at the distance `gap`. */
class SeenWall {
  start = vec(NaN, NaN);
  end = vec(NaN, NaN);
  along = vec(NaN, NaN);
  length = NaN;
  at = NaN;
  off = NaN;
  gap = NaN;

  place(x1, y1, x2, y2) {
    const { start, end, along } = this;
    const isReversed = x1 * y2 - y1 * x2 > 0;
    start.x = isReversed ? x2 : x1;
    start.y = isReversed ? y2 : y1;
    end.x = isReversed ? x1 : x2;
    end.y = isReversed ? y1 : y2;
    this.length = distanceBetween(start, end);
    along.x = this.length > 0 ? (end.x - start.x) / this.length : 1;
    along.y = this.length > 0 ? (end.y - start.y) / this.length : 0;
    this.at = -dot(start, along);
    this.off = -cross(start, along);
    this.gap = Math.sqrt((this.at - clamp(this.at, 0, this.length)) ** 2 + this.off ** 2);
    return this;
  }
}

/** How far a disc gets along a unit heading: to one of the wall's ends, or to the strip beside it. */
function distanceToWall(wall, way, radius) {
  const toEnds = Math.min(
    distanceToCircle(wall.start, radius, way.x, way.y),
    distanceToCircle(wall.end, radius, way.x, way.y),
  );
  const inward = cross(wall.along, way);
  if (inward <= GRAZE || wall.length === 0) return toEnds;
  const forward = dot(wall.along, way);
  const perForward = 1 / (Math.abs(forward) > GRAZE ? forward : GRAZE);
  const toStart = (-SEAM - wall.at) * perForward;
  const toEnd = (wall.length + SEAM - wall.at) * perForward;
  const enter = Math.max((wall.off - radius) / inward, Math.min(toStart, toEnd), 0);
  const leave = Math.min((wall.off + SEAM) / inward, Math.max(toStart, toEnd));
  return enter <= leave ? Math.min(enter, toEnds) : toEnds;
}

function nearestOn(wall, point) {
  return add(wall.start, scaled(wall.along, clamp(dot(subtract(point, wall.start), wall.along), 0, wall.length)));
}

/** The point of a segment that is nearest the origin. */
function nearestToOrigin(start, end) {
  const span = subtract(end, start);
  return add(start, scaled(span, clamp(-dot(start, span) / Math.max(dot(span, span), 1e-300), 0, 1)));
}
