// Drawing in metres with y up. Line widths and marks are in pixels.

const FLOOR = "#f4f1ea", ROBOT = "#2462e0", TEAMMATE = "#7fa4ee", WALKER = "#e8963e", GOAL = "#169654";
const INK = "#222732", RAY = "#4a566e66", FREE_RAY = "#6eb49666", MOVING = "#8c54c8", SCORE = "#d6266e";
const CRASH = "#e2303e", LATE = "#c98a00";
// Each failure's colour, and the strokes of its sign in a square from -1 to 1.
const FAILURES = {
  collision: { colour: CRASH, sign: [[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]] },
  hazard: { colour: CRASH, sign: [[[-1, -0.8], [1, -0.8], [0, 1], [-1, -0.8]]] },
  fall: { colour: CRASH, sign: [[[0, 1], [0, -1]], [[-0.9, 0], [0, -1], [0.9, 0]]] },
  timeout: { colour: LATE, sign: [[[-0.8, 1], [0.8, 1], [-0.8, -1], [0.8, -1], [-0.8, 1]]] },
};

function along([x, y], angle, distance) {
  return [x + Math.cos(angle) * distance, y + Math.sin(angle) * distance];
}

// A point of a body's own frame, in the world's.
function placed([x, y], centre, yaw) {
  return along(along(centre, yaw, x), yaw + Math.PI / 2, y);
}

class Pen {
  // Clears the canvas, which then shows so many metres across about the centre.
  constructor(canvas, [x, y], metres, [width, height] = [canvas.clientWidth, canvas.clientHeight]) {
    const [columns, rows] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== columns || canvas.height !== rows) Object.assign(canvas, { width: columns, height: rows });
    const context = (this.context = canvas.getContext("2d")), scale = columns / metres;
    context.reset();
    context.fillStyle = FLOOR;
    context.fillRect(0, 0, columns, rows);
    context.setTransform(scale, 0, 0, -scale, columns / 2 - x * scale, rows / 2 + y * scale);
    context.lineJoin = "round";
    this.pixel = metres / width;
  }

  picture(image, [width, height]) {
    this.context.save();
    this.context.scale(1, -1);
    this.context.drawImage(image, 0, -height, width, height);
    this.context.restore();
  }

  line(points, colour, width, dash = 0) {
    this.context.beginPath();
    points.forEach((point) => this.context.lineTo(...point));
    this.stroke(colour, width, dash);
  }

  circle([x, y], radius, fill, rim = null) {
    this.context.beginPath();
    this.context.arc(x, y, Math.max(radius, 1.8 * this.pixel), 0, 2 * Math.PI);
    this.fill(fill, rim);
  }

  polygon(corners, fill, rim = null) {
    this.context.beginPath();
    corners.forEach((corner) => this.context.lineTo(...corner));
    this.context.closePath();
    this.fill(fill, rim);
  }

  arrow(from, [dx, dy]) {
    const tip = [from[0] + dx, from[1] + dy], angle = Math.atan2(dy, dx), head = -5 * this.pixel;
    if (Math.hypot(dx, dy) < 3 * this.pixel) return;
    this.line([from, tip, along(tip, angle + 0.5, head), tip, along(tip, angle - 0.5, head)], INK, 1.2);
  }

  halo(place, radius, outcome) {
    const { colour } = FAILURES[outcome];
    this.circle(place, radius + 6 * this.pixel, `${colour}44`, colour);
  }

  sign([x, y], outcome) {
    const { colour, sign } = FAILURES[outcome], size = 4 * this.pixel;
    const strokes = sign.map((stroke) => stroke.map(([across, up]) => [x + across * size, y + up * size]));
    strokes.forEach((points) => this.line(points, "#fff", 4));
    strokes.forEach((points) => this.line(points, colour, 1.8));
  }

  // Above and to the right of a body.
  number(text, centre, radius) {
    const { context, pixel } = this;
    context.save();
    context.translate(...along(centre, Math.PI / 4, radius + 6 * pixel));
    context.scale(pixel, -pixel);
    context.setLineDash([]);
    Object.assign(context, { font: "bold 11px system-ui, sans-serif", fillStyle: INK, strokeStyle: "#fff", lineWidth: 3 });
    context.strokeText(text, 0, 0);
    context.fillText(text, 0, 0);
    context.restore();
  }

  // A bar of a round length in the lower left corner.
  scaleBar() {
    const { context, pixel } = this, power = 10 ** Math.floor(Math.log10(90 * pixel));
    const metres = power * [5, 2, 1].find((factor) => factor * power <= 90 * pixel), length = metres / pixel;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, context.canvas.height);
    context.fillStyle = "#ffffffcc";
    context.fillRect(0, -18, length + 52, 18);
    Object.assign(context, { fillStyle: INK, font: "12px system-ui, sans-serif" });
    context.fillRect(6, -10, length, 2);
    context.fillText(`${Number(metres.toPrecision(1))} m`, length + 11, -5);
  }

  fill(colour, rim) {
    this.context.fillStyle = colour;
    this.context.fill();
    if (rim) this.stroke(rim, 1.2, 0);
  }

  stroke(colour, width, dash) {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width * this.pixel });
    this.context.setLineDash(dash ? [dash * this.pixel, dash * this.pixel] : []);
    this.context.stroke();
  }
}
