// navgym's bots: they walk discs to goals among walls and other discs. This module needs nothing else.
//
//   import { Crowd } from "./bot.mjs";
//   const crowd = new Crowd({ dt: 0.1 });
//   crowd.add({ radius: 15, maxSpeed: 120 });
//   const velocities = crowd.steer({ bots: [{ position, velocity, goal }], segments, discs });
//
// A point is [x, y], a segment [x1, y1, x2, y2] and a disc [x, y, radius, vx, vy]. The units are your own, and y may
// point down. A `Crowd` steers all bots in one call, and a `Bot` steers one. A `TraceBot` walks a 3D level by your
// engine's own queries. The classes describe every argument.
