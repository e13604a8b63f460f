// Random trips by a TraceBot through a mesh in Rapier. Recast gives the waypoints, but knows nothing of a few crates.
//
//   npm install @dimforge/rapier3d-compat recast-navigation
//   navgym export general --out bot.mjs
//   node rapier_trips.mjs LEVEL.obj [TRIPS] [SEED]
//
// The level is in metres, with y up. Rapier's character controller moves the body, under gravity.
import { readFileSync } from "node:fs";
import RAPIER from "@dimforge/rapier3d-compat";
import { init, NavMeshQuery, setRandomSeed } from "recast-navigation";
import { generateSoloNavMesh } from "recast-navigation/generators";
import { TraceBot } from "./bot.mjs";

const [file, trips = 100, seed = 1] = process.argv.slice(2);
const BODY = { radius: 0.35, height: 1.8, maxSpeed: 3.5, stepHeight: 0.5 };
const [DT, FRAMES, CRATES, CRATE] = [0.1, 3, 3, 0.4]; // seconds, frames in that time, crates a trip, and half of a side
const UPRIGHT = { x: 0, y: 0, z: 0, w: 1 };
const vector = ([x, y, z]) => ({ x, y, z });
const point = ({ x, y, z }) => [x, y, z];
const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y, one.z - other.z);
await Promise.all([RAPIER.init(), init()]);

const [vertices, triangles] = [[], []];
for (const [tag, ...rest] of readFileSync(file, "utf8").split("\n").map((line) => line.trim().split(/\s+/))) {
  if (tag === "v") vertices.push(...rest.slice(0, 3).map(Number));
  for (let last = 2; tag === "f" && last < rest.length; last++) {
    triangles.push(...[0, last - 1, last].map((corner) => parseInt(rest[corner]) - 1));
  }
}
const world = new RAPIER.World({ x: 0, y: 0, z: 0 });
world.createCollider(RAPIER.ColliderDesc.trimesh(new Float32Array(vertices), new Uint32Array(triangles)));
const body = world.createCollider(RAPIER.ColliderDesc.capsule(BODY.height / 2 - BODY.radius, BODY.radius - 0.03));
const walker = world.createCharacterController(0.01);
walker.enableAutostep(BODY.stepHeight + 0.05, 0.05, false);
walker.setMaxSlopeClimbAngle(Math.PI / 3);

const cells = { cs: 0.1, ch: 0.05, walkableRadius: 5, walkableHeight: 40, walkableClimb: 9, walkableSlopeAngle: 42 };
const paths = new NavMeshQuery(generateSoloNavMesh(vertices, triangles, cells).navMesh);
setRandomSeed(Number(seed));

function sweep(from, to, radius, height) {
  const centre = { x: from[0], y: from[1] + height / 2, z: from[2] };
  const way = vector(to.map((end, axis) => end - from[axis]));
  const shape = new RAPIER.Cylinder(height / 2, radius);
  return world.castShape(centre, UPRIGHT, way, shape, 0, 1, true, undefined, undefined, body)?.time_of_impact ?? 1;
}

function floor(from, depth) {
  const ray = new RAPIER.Ray(vector(from), { x: 0, y: -1, z: 0 });
  return world.castRay(ray, depth, true, undefined, undefined, body)?.timeOfImpact ?? null;
}

const lengthOf = (path) => path.slice(1).reduce((sum, corner, at) => sum + apart(corner, path[at]), 0);

function randomPath() {
  for (;;) {
    const [start, goal] = [paths.findRandomPoint().randomPoint, paths.findRandomPoint().randomPoint];
    const { path } = paths.computePath(start, goal);
    if (path.length && apart(path.at(-1), goal) < 0.1 && lengthOf(path) > 10) return path;
  }
}

/** In the middle of the longest legs of the path, where there is room to pass. */
function cratesOn(path) {
  const legs = path.slice(1).map((end, at) => [path[at], end]);
  const longest = legs.filter((leg) => apart(...leg) > 4).sort((one, other) => apart(...other) - apart(...one));
  return longest.slice(0, CRATES).flatMap(([start, end]) => {
    const middle = paths.findClosestPoint(vector(point(start).map((each, axis) => (each + point(end)[axis]) / 2))).point;
    const isOpen = (x, z) => apart(paths.findClosestPoint({ ...middle, x, z }).point, { ...middle, x, z }) < 0.3;
    const [dx, dz] = [(end.x - start.x) / apart(start, end), (end.z - start.z) / apart(start, end)];
    if (![1.2, -1.2].some((side) => isOpen(middle.x - side * dz, middle.z + side * dx))) return [];
    const crate = RAPIER.ColliderDesc.cuboid(CRATE, 0.5, CRATE).setTranslation(middle.x, middle.y + 0.5, middle.z);
    return [world.createCollider(crate)];
  });
}

const feet = () => ({ ...body.translation(), y: body.translation().y - BODY.height / 2 + 0.03 });

function trip(path, tally) {
  const [bot, goal] = [new TraceBot({ ...BODY, sweep, floor }), path.at(-1)];
  body.setTranslation({ ...path[0], y: path[0].y + BODY.height / 2 + 0.1 });
  world.step();
  let [falling, lastStood] = [0, path[0].y];
  for (let time = 0; time < 10 + (2 * lengthOf(path)) / BODY.maxSpeed; time += DT) {
    const left = paths.computePath(feet(), goal).path;
    const waypoint = left.slice(1).find((corner) => apart(corner, feet()) > BODY.radius) ?? goal;
    const scene = { position: point(feet()), goal: point(goal), waypoint: point(waypoint), remaining: lengthOf(left) };
    const [vx, , vz] = bot.steer(scene);
    tally.calls++;
    tally.queries += bot.queries;
    if (apart(feet(), goal) < BODY.radius) return "arrived";
    for (let frame = 0; frame < FRAMES; frame++) {
      falling += (20 * DT) / FRAMES;
      walker.computeColliderMovement(body, vector([vx, -falling, vz].map((speed) => (speed * DT) / FRAMES)));
      body.setTranslation(vector(point(body.translation()).map((each, axis) => each + point(walker.computedMovement())[axis])));
      if (walker.computedGrounded()) [falling, lastStood] = [0, feet().y];
      if (lastStood - feet().y > 1.7) return "fell";
    }
  }
  return "late";
}

const tally = { arrived: 0, fell: 0, late: 0, crates: 0, calls: 0, queries: 0 };
for (let count = 0; count < trips; count++) {
  const path = randomPath();
  const crates = cratesOn(path);
  const outcome = trip(path, tally);
  if (outcome !== "arrived") console.error(`Trip ${count} ${outcome} at`, point(feet()), "on its way to", point(path.at(-1)));
  tally[outcome]++;
  tally.crates += crates.length;
  for (const crate of crates) world.removeCollider(crate, false);
}
const { arrived, fell, crates, calls, queries } = tally;
console.log(`${arrived} of ${trips} arrived, ${fell} fell, among ${crates} crates; ${Math.round(queries / calls)} queries a call`);
