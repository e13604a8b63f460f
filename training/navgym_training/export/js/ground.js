// The floor, probed on a lattice that is fixed in the world, so that an answer serves many headings and many calls.
// Each storey has a lattice of its own. A tile knows its corners' heights, and the brinks of the pits and hazards in it.

const TILE_CORNERS = [vec(0, 0), vec(1, 0), vec(1, 1), vec(0, 1)];
const PROBE_HEIGHT = 0.75; // of the body's height
const [EVEN, ABOVE] = [0.15, 0.02]; // of a step: heights that count as the same, and that at which a hazard is felt
const [BRINK_HALVINGS, BENDS] = [6, 8]; // to find a point of a brink, and to follow it round a corner
const BULGE = 0.012; // of a tile, by which a brink may bulge unnoticed

const middleOf = (one, other) => scaled(add(one, other), 0.5);

function lastSafe(safe, bad, isBad) {
  for (let halving = 0; halving < BRINK_HALVINGS; halving++) {
    const middle = middleOf(safe, bad);
    if (isBad(middle)) bad = middle;
    else safe = middle;
  }
  return safe;
}

/** How far a disc gets from the safe side, along a unit heading. The pit or hazard lies to a brink's right. */
function distanceToBrink(brink, origin, way, radius) {
  const [start, end] = [brink.start, brink.end].map((tip) => turnedBack(subtract(tip, origin), way));
  const span = subtract(end, start);
  if (cross(span, start) > 0) return Infinity;
  let distance = Infinity;
  for (const { x, y } of [start, end]) {
    if (Math.abs(y) < radius && x > 0) distance = Math.min(distance, Math.max(x - Math.sqrt(radius ** 2 - y ** 2), 0));
  }
  const { x, y } = add(start, scaled(leftOf(unit(span)), radius));
  if (span.y > 0 && y <= 0 && y + span.y >= 0) distance = Math.min(distance, Math.max(x - (y * span.x) / span.y, 0));
  return distance;
}

class Ground {
  #tiles = new Map();
  #patches = new Map();

  constructor(queries, stature) {
    Object.assign(this, { queries, stature });
  }

  /** The tile under a place and the eight round it, as a body at this height finds them. */
  patch(place, height) {
    const [column, row, storey] = this.#cellAt(place, height);
    return this.#kept(this.#patches, `${column} ${row} ${storey}`, () => {
      const tiles = [-1, 0, 1].flatMap((across) => [-1, 0, 1].map((on) => this.#tile(column + across, row + on, storey)));
      const [brinks, heights] = [tiles.flatMap((tile) => tile.brinks), tiles.flatMap((tile) => tile.heights)];
      return { tile: tiles[4], brinks, heights };
    });
  }

  tile(place, height) {
    return this.#tile(...this.#cellAt(place, height));
  }

  /** In a smooth tile. */
  heightIn(tile, place) {
    const { spacing, stepHeight } = this.stature;
    if (tile.highest - tile.lowest <= EVEN * stepHeight) return tile.highest;
    const [across, along] = [place.x / spacing, place.y / spacing].map((cells) => cells - Math.floor(cells));
    const [first, second, third, fourth] = tile.heights;
    return (first + (second - first) * across) * (1 - along) + (fourth + (third - fourth) * across) * along;
  }

  #cellAt({ x, y }, height) {
    const { spacing, stepHeight } = this.stature;
    return [Math.floor(x / spacing), Math.floor(y / spacing), Math.floor(height / stepHeight + 0.5)];
  }

  #kept(known, key, find) {
    const found = known.get(key) ?? find();
    if (!this.queries.isStarved) known.set(key, found);
    return found;
  }

  #tile(column, row, storey) {
    return this.#kept(this.#tiles, `${column} ${row} ${storey}`, () => this.#probeTile(vec(column, row), storey));
  }

  #probeTile(cell, storey) {
    const { queries, stature } = this;
    const { stepHeight, safeDrop, spacing } = stature;
    const [rise, above, even] = [PROBE_HEIGHT * stature.height, ABOVE * stepHeight, EVEN * stepHeight];
    const top = storey * stepHeight + rise;
    const floor = (place) => queries.floor(place, top, rise + safeDrop + 2 * stepHeight, true);

    const corners = TILE_CORNERS.map((corner) => scaled(add(cell, corner), spacing));
    const found = corners.map(floor);
    const onStorey = found.filter((height) => Math.abs(height - top + rise) <= 2 * stepHeight);
    const bottom = onStorey.length ? Math.min(...onStorey) - safeDrop : -Infinity; // below which it is surely a pit
    const heights = found.map((height) => (height >= bottom && height < top - above ? height : NaN));
    const isDeep = found.map((height) => !(height >= bottom));
    const brinks = this.#brinksIn(corners, isDeep, (at) => !(floor(at) >= bottom), true);
    const burning = heights.map((height, at) => !isNaN(height) && queries.hazard(corners[at], height + above, true));
    const level = heights[burning.indexOf(true)] + above;
    brinks.push(...this.#brinksIn(corners, burning, (at) => queries.hazard(at, level, true), false));

    const known = heights.filter((height) => !isNaN(height));
    const [lowest, highest] = [Math.min(...known), Math.max(...known)];
    const isLevel = known.length > 0 && highest - lowest <= even;
    const [first, second, third, fourth] = heights;
    let isPlane = !isLevel && Math.abs(first + third - second - fourth) <= 2 * even;
    isPlane &&= Math.abs(floor(middleOf(corners[0], corners[2])) - (first + second + third + fourth) / 4) <= even;
    const climb = Math.hypot(second + third - first - fourth, third + fourth - first - second) / 2;
    const isSteep = isPlane && climb > stature.gradient * spacing;
    return { heights, lowest, highest, isSmooth: isLevel || (isPlane && !isSteep), isSteep, brinks };
  }

  /** Marching squares, with each chord bent out round what pokes through it. */
  #brinksIn(corners, bad, isBad, isPit) {
    const brinks = [];
    for (let first = 0; first < 4; first++) {
      if (!bad[first] || bad[(first + 3) % 4]) continue;
      let last = first;
      while (bad[(last + 1) % 4]) last = (last + 1) % 4;
      const start = lastSafe(corners[(first + 3) % 4], corners[first], isBad);
      const end = lastSafe(corners[(last + 1) % 4], corners[last], isBad);
      brinks.push(...this.#bent({ start, end, isPit }, isBad, BENDS));
    }
    return brinks;
  }

  #bent(brink, isBad, bends) {
    const outwards = leftOf(subtract(brink.end, brink.start));
    const beside = add(middleOf(brink.start, brink.end), scaled(unit(outwards), BULGE * this.stature.spacing));
    if (!bends || this.queries.isStarved || !isBad(beside)) return [brink];
    const apex = lastSafe(add(beside, scaled(outwards, 1.5)), beside, isBad);
    return [{ ...brink, end: apex }, { ...brink, start: apex }].flatMap((half) => this.#bent(half, isBad, bends - 1));
  }
}
