// The network: one small MLP scores each heading at full and at half speed, and the best choices are averaged.

const SPREAD = 2; // a heading's features hold the readings of this many more on either side
const GAIN = 4;
const [FORWARDS, HALF_SPEED, STANDING_STILL] = [2, -1, -2]; // the prior: times the heading's cosine, and added
const BLEND_REACH = 0.65; // actions this near to the best one are averaged

// Every heading at full speed, every heading at half speed, and standing still.
const CHOICES = [...DIRECTIONS, ...DIRECTIONS.map((way) => scaled(way, 0.5)), ZERO];
const SCORES = new Float64Array(CHOICES.length);
const CONTEXT = new Float32Array(POLICY.context.bias.length);

// Each layer's values go heading after heading, for a whole number of blocks of four.
const BLOCKED_RAYS = 4 * Math.ceil(RAYS / 4);
const FEATURE_COUNT = READINGS * (2 * SPREAD + 1) + 3;
const FEATURES = new Float64Array(BLOCKED_RAYS * FEATURE_COUNT);
const LAYERS = POLICY.layers.map(({ weight, bias }) => ({
  weight: Float64Array.from(weight),
  bias: Float64Array.from(bias),
  outputs: new Float64Array(BLOCKED_RAYS * bias.length),
}));

function fillFeatures(values, command) {
  for (let ray = 0, count = 0; ray < RAYS; ray++) {
    for (let first = 0; first < OWN; first += RAYS) {
      for (let beside = ray - SPREAD; beside <= ray + SPREAD; beside++) {
        const wrapped = beside >= 0 && beside < RAYS ? beside : (beside + SPREAD * RAYS) % RAYS;
        FEATURES[count++] = values[first + (POLICY.isFullCircle ? wrapped : clamp(beside, 0, RAYS - 1))];
      }
    }
    FEATURES[count++] = 2 * DIRECTIONS[ray].x;
    FEATURES[count++] = Math.abs(DIRECTIONS[ray].y);
    FEATURES[count++] = dot(DIRECTIONS[ray], command);
  }
}

/**
 * One layer for all headings. This is most of a decision's cost, so it takes two outputs of four headings at a time,
 * which stay in registers. With a `leak` of 0 it applies a ReLU, and with 1 none.
 */
function runLayer({ weight, bias, outputs }, inputs, leak) {
  const rows = bias.length;
  const columns = (weight.length / rows) | 0;
  const [straight, bent] = [(1 + leak) / 2, (1 - leak) / 2];
  for (let ray = 0; ray < BLOCKED_RAYS; ray += 4) {
    for (let row = 0; row < rows; row += 2) {
      const next = row + 1 < rows ? row + 1 : row;
      let a0 = bias[row], a1 = a0, a2 = a0, a3 = a0;
      let b0 = bias[next], b1 = b0, b2 = b0, b3 = b0;
      const rowA = (row * columns) | 0, rowB = (next * columns) | 0;
      const at0 = (ray * columns) | 0, at1 = (at0 + columns) | 0, at2 = (at1 + columns) | 0, at3 = (at2 + columns) | 0;
      for (let column = 0; column < columns; column = (column + 1) | 0) {
        const a = weight[(rowA + column) | 0], b = weight[(rowB + column) | 0];
        const x0 = inputs[(at0 + column) | 0], x1 = inputs[(at1 + column) | 0];
        const x2 = inputs[(at2 + column) | 0], x3 = inputs[(at3 + column) | 0];
        a0 += a * x0, a1 += a * x1, a2 += a * x2, a3 += a * x3;
        b0 += b * x0, b1 += b * x1, b2 += b * x2, b3 += b * x3;
      }
      // The absolute value takes no branch, which a maximum does.
      const at = ray * rows;
      outputs[at + row] = straight * a0 + bent * Math.abs(a0);
      outputs[at + next] = straight * b0 + bent * Math.abs(b0);
      outputs[at + rows + row] = straight * a1 + bent * Math.abs(a1);
      outputs[at + rows + next] = straight * b1 + bent * Math.abs(b1);
      outputs[at + 2 * rows + row] = straight * a2 + bent * Math.abs(a2);
      outputs[at + 2 * rows + next] = straight * b2 + bent * Math.abs(b2);
      outputs[at + 3 * rows + row] = straight * a3 + bent * Math.abs(a3);
      outputs[at + 3 * rows + next] = straight * b3 + bent * Math.abs(b3);
    }
  }
  return outputs;
}

/** One score for each of CHOICES. */
function scoreChoices(observation) {
  const values = normalised(observation);
  linear(POLICY.context, values, CONTEXT);
  const { bias } = LAYERS[0];
  for (let row = 0; row < bias.length; row++) bias[row] = POLICY.layers[0].bias[row] + CONTEXT[row];
  fillFeatures(values, vec(observation[COMMAND], observation[COMMAND + 1]));
  let hidden = FEATURES;
  for (let depth = 1; depth <= LAYERS.length; depth++) {
    hidden = runLayer(LAYERS[depth - 1], hidden, depth === LAYERS.length ? 1 : 0);
  }
  for (let ray = 0; ray < RAYS; ray++) {
    SCORES[ray] = GAIN * hidden[2 * ray] + FORWARDS * DIRECTIONS[ray].x;
    SCORES[RAYS + ray] = GAIN * hidden[2 * ray + 1] + FORWARDS * DIRECTIONS[ray].x + HALF_SPEED;
  }
  SCORES[2 * RAYS] = GAIN * CONTEXT[bias.length] + STANDING_STILL;
  return SCORES;
}

/** The action in the bot's frame: the mean of the choices near the best one, by probability, at their mean speed. */
function runNetwork(observation) {
  const scores = scoreChoices(observation);
  let best = 0;
  for (let index = 1; index < scores.length; index++) if (scores[index] > scores[best]) best = index;
  let x = 0, y = 0, speed = 0, total = 0;
  for (let index = 0; index < scores.length; index++) {
    const choice = CHOICES[index];
    if (distanceBetween(choice, CHOICES[best]) > BLEND_REACH) continue;
    const weight = Math.exp(scores[index] - scores[best]);
    x += weight * choice.x;
    y += weight * choice.y;
    speed += weight * length(choice);
    total += weight;
  }
  const mean = vec(x / total, y / total);
  return scaled(mean, speed / total / Math.sqrt(dot(mean, mean) + 1e-12));
}

/** Each heading's score at its better speed, from 1 (the best) to 0 (the median or worse). */
function headingScores(observation) {
  const scores = scoreChoices(observation);
  const better = DIRECTIONS.map((_, ray) => Math.max(scores[ray], scores[RAYS + ray]));
  const sorted = Float64Array.from(better).sort();
  const median = (sorted[(RAYS - 1) >> 1] + sorted[RAYS >> 1]) / 2;
  return better.map((score) => Math.max((score - median) / Math.max(sorted[RAYS - 1] - median, 1e-9), 0));
}
