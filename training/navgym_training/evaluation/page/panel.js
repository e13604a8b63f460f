// One controller's view of a case.

const LONGEST_SCORE = 1.5, LONGEST_ARC_SCORE = 1; // metres
const FULL_TRAILS = 40; // with more robots than this, all trails but one are short
const SHORT_TRAIL = 3; // seconds

class Panel {
  constructor(name, colour, replay, track, frames, picture) {
    Object.assign(this, { name, replay, track, frames, picture });
    const caption = make("figcaption"), label = make("span", { className: "controller", textContent: name });
    const outcome = make("span", { className: "outcome", textContent: describe(track, replay.dt) });
    label.style.setProperty("--colour", colour);
    outcome.classList.toggle("failed", track.failures.length > 0);
    this.canvas = make("canvas", { role: "img", ariaLabel: `Case ${replay.case} under ${name}` });
    this.element = make("figure");
    caption.append(label, outcome);
    this.element.append(caption, this.canvas);
  }

  draw(wanted, zoom) {
    const { replay, track, frames } = this, pen = new Pen(this.canvas, zoom.centre, zoom.metres);
    const step = Math.min(wanted, track.steps.at(-1));
    const index = track.steps.findLastIndex((recorded) => recorded <= step), frame = frames[index];
    const places = this.placesAt(step, index), yaws = this.yawsAt(step, index);
    const failures = track.failures.filter((failure) => failure.step <= step);
    if (this.picture) pen.picture(this.picture, replay.extent);
    replay.goals.forEach((goal) => pen.circle(goal, replay.tolerance, `${GOAL}33`, GOAL));
    if (byId("paths").checked) this.drawPaths(pen, step, index, places);
    if (places[track.robot] && step <= track.ends[track.robot]) {
      if (byId("fan").checked) this.drawFan(pen, frame);
      if (byId("scores").checked) this.drawScores(pen, frame, places[track.robot], yaws[track.robot]);
    }
    // A robot that goes on after a touch is ringed only at that moment, and leaves a sign on the ground.
    const isThere = ({ robot, step: when }) => when === track.ends[robot] || when === Math.floor(step);
    const ringed = failures.filter(isThere), sign = ({ robot, place }) => pen.sign(place, track.outcomes[robot]);
    failures.filter((failure) => !isThere(failure)).forEach(sign);
    for (const { robot, place, yaw } of ringed) {
      pen.halo(place, this.radius(frames[0], robot), track.outcomes[robot]);
      if (!places[robot]) this.drawBody(pen, place, this.radius(frames[0], robot), yaw, `${this.colour(robot)}55`);
    }
    places.forEach((place, body) => place && this.drawBody(pen, place, this.radius(frame, body), yaws[body], this.colour(body), INK));
    if (byId("velocities").checked) {
      places.forEach((place, body) => place && pen.arrow(place, pair(frame.velocity, body, replay.units.speed)));
    }
    ringed.forEach(sign);
    if (track.ends.length > 1) failures.forEach(({ robot, place }) => pen.number(robot, place, this.radius(frames[0], robot)));
    pen.scaleBar();
    const robot = places[track.robot]?.map((metres) => metres.toFixed(2)) ?? "";
    Object.assign(this.canvas.dataset, { robot, marked: failures.length, ringed: ringed.length });
  }

  // A walker has no yaw. An outline that would be too small to see is drawn as a dot.
  drawBody(pen, place, radius, yaw, fill, rim = null) {
    const { outline } = this.replay;
    if (!outline || yaw === undefined || radius < 3 * pen.pixel) return pen.circle(place, radius, fill, rim);
    pen.polygon(outline.map((corner) => placed(corner, place, yaw)), fill, rim);
    pen.line([place, along(place, yaw, 0.85 * Math.max(...outline.map(([x]) => x)))], "#fff", 1.5);
  }

  radius(frame, body) {
    return frame.radius[body] * this.replay.units.place;
  }

  colour(body) {
    return body === this.track.robot ? ROBOT : body < this.track.ends.length ? TEAMMATE : WALKER;
  }

  placesAt(step, index) {
    const { steps, ends } = this.track, unit = this.replay.units.place, frame = this.frames[index], next = this.frames[index + 1];
    return frame.present.map((present, body) => {
      if (!present || (next && !next.present[body] && step > ends[body])) return null;
      const here = pair(frame.position, body, unit);
      if (!next?.present[body]) return here;
      const there = pair(next.position, body, unit), share = (step - steps[index]) / (steps[index + 1] - steps[index]);
      return here.map((value, axis) => value + (there[axis] - value) * share);
    });
  }

  yawsAt(step, index) {
    const { steps } = this.track, { turn } = this.replay.units, next = this.frames[index + 1];
    const share = next ? (step - steps[index]) / (steps[index + 1] - steps[index]) : 0;
    return (this.frames[index].yaw ?? []).map((yaw, robot) => {
      const change = next ? (next.yaw[robot] - yaw) * turn : 0;
      return yaw * turn + share * Math.atan2(Math.sin(change), Math.cos(change));
    });
  }

  drawPaths(pen, step, index, places) {
    const { track, frames, replay } = this, unit = replay.units.place, robots = track.ends.length;
    const recent = track.steps.findIndex((recorded) => recorded >= step - SHORT_TRAIL / replay.dt);
    if (replay.goals.length) pen.line(track.route, GOAL, 1.2, 4);
    places.forEach((place, body) => {
      const isFull = body === track.robot || (body < robots && robots <= FULL_TRAILS);
      const past = frames.slice(isFull ? 0 : recent, index + 1).filter((frame) => frame.present[body]);
      const trail = past.map((frame) => pair(frame.position, body, unit));
      pen.line(place ? [...trail, place] : trail, `${this.colour(body)}aa`, body === track.robot ? 2 : 1);
    });
    pen.circle(pair(frames[index].waypoint, 0, unit), 3 * pen.pixel, GOAL);
  }

  drawFan(pen, frame) {
    const { units, angles, arcs, free_ray: free } = this.replay, from = pair(frame.position, this.track.robot, units.place);
    angles.forEach((angle, ray) => {
      const end = (length) => along(from, angle + frame.heading[0] * units.turn, length * units.ray);
      const still = frame.still[ray], moving = still + frame.moving_less_still[ray];
      const arc = arcs && arcPath(arcs[ray], still * units.ray).map((point) => placed(point, from, frame.heading[0] * units.turn));
      pen.line(arc ?? [from, end(still)], still < free ? RAY : FREE_RAY, 1);
      if (moving !== still && moving < free) pen.circle(end(moving), 0, MOVING);
    });
  }

  drawScores(pen, frame, centre, yaw) {
    const { replay, track } = this, radius = this.radius(frame, track.robot);
    frame.scores.forEach((score, ray) => {
      const angle = frame.heading[0] * replay.units.turn + replay.angles[ray];
      const share = score / replay.best_score, arc = replay.arcs?.[ray];
      if (!score) return;
      if (arc) pen.line(arcPath(arc, LONGEST_ARC_SCORE * share).map((point) => placed(point, centre, yaw)), SCORE, 2);
      else pen.line([along(centre, angle, radius), along(centre, angle, radius + LONGEST_SCORE * share)], SCORE, 3);
    });
  }
}
