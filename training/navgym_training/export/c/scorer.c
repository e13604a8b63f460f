/* The network: one small MLP scores each heading at full and at half speed, and the best choices are averaged. */

#define NG_SPREAD 2 /* a heading's features hold the readings of this many more on either side */
#define NG_GAIN 4.0f
#define NG_FORWARDS 2.0f /* the prior: this times the heading's cosine, and the next two added */
#define NG_HALF_SPEED (-1.0f)
#define NG_STANDING_STILL (-2.0f)
#define NG_BLEND_REACH 0.65 /* actions this near to the best one are averaged */
#define NG_CHOICES (2 * NG_RAYS + 1)

typedef struct { float lane[NG_LANES]; } ng_lanes; /* one number for each of several headings */

/* Every heading at full speed, every heading at half speed, and standing still. */
static inline double ng_speed_of(int choice) { return choice < NG_RAYS ? 1 : choice < 2 * NG_RAYS ? 0.5 : 0; }

static inline navgym_vec ng_action_of(int choice) {
    return ng_scaled(ng_direction(choice % NG_RAYS), ng_speed_of(choice));
}

static void ng_fill_features(const float *values, navgym_vec command, int ray, int lane, ng_lanes *features) {
    for (int channel = 0; channel < NG_READINGS; channel++) {
        for (int beside = ray - NG_SPREAD; beside <= ray + NG_SPREAD; beside++) {
            int wrapped = (beside + NG_SPREAD * NG_RAYS) % NG_RAYS;
            int clamped = beside < 0 ? 0 : beside < NG_RAYS ? beside : NG_RAYS - 1;
            (features++)->lane[lane] = values[channel * NG_RAYS + (NG_IS_FULL_CIRCLE ? wrapped : clamped)];
        }
    }
    features[0].lane[lane] = 2 * ng_directions[2 * ray];
    features[1].lane[lane] = fabsf(ng_directions[2 * ray + 1]);
    features[2].lane[lane] = (float)ng_dot(ng_direction(ray), command);
}

static void ng_linear_lanes(const ng_layer *layer, const float *bias, const ng_lanes *inputs, ng_lanes *outputs) {
    const float *weight = layer->weight;
    for (int row = 0; row < layer->outputs; row++) {
        ng_lanes sum;
        for (int lane = 0; lane < NG_LANES; lane++) sum.lane[lane] = bias[row];
        for (int column = 0; column < layer->inputs; column++, weight++) {
            NG_UNROLLED
            for (int lane = 0; lane < NG_LANES; lane++) sum.lane[lane] += *weight * inputs[column].lane[lane];
        }
        outputs[row] = sum;
    }
}

static inline ng_lanes ng_rectified(ng_lanes values) {
    for (int lane = 0; lane < NG_LANES; lane++) values.lane[lane] = values.lane[lane] > 0 ? values.lane[lane] : 0;
    return values;
}

static void ng_score_choices(const float *observation, float *scores) {
    navgym_vec command = ng_vec((double)observation[NG_COMMAND], (double)observation[NG_COMMAND + 1]);
    float values[NG_OBSERVATION_SIZE], context[NG_WIDEST + 1];
    ng_lanes inputs[NG_WIDEST], outputs[NG_WIDEST];
    ng_normalise(observation, values);
    ng_linear(&ng_context, values, context);
    for (int row = 0; row < ng_layers[0].outputs; row++) context[row] += ng_layers[0].bias[row];
    for (int first = 0; first < NG_RAYS; first += NG_LANES) {
        for (int lane = 0; lane < NG_LANES; lane++) {
            ng_fill_features(values, command, (first + lane) % NG_RAYS, lane, inputs);
        }
        ng_linear_lanes(&ng_layers[0], context, inputs, outputs);
        for (int depth = 1; depth < NG_LAYERS; depth++) {
            for (int row = 0; row < ng_layers[depth].inputs; row++) inputs[row] = ng_rectified(outputs[row]);
            ng_linear_lanes(&ng_layers[depth], ng_layers[depth].bias, inputs, outputs);
        }
        for (int ray = first; ray < first + NG_LANES && ray < NG_RAYS; ray++) {
            float prior = NG_FORWARDS * ng_directions[2 * ray];
            scores[ray] = NG_GAIN * outputs[0].lane[ray - first] + prior;
            scores[NG_RAYS + ray] = NG_GAIN * outputs[1].lane[ray - first] + prior + NG_HALF_SPEED;
        }
    }
    scores[2 * NG_RAYS] = NG_GAIN * context[ng_context.outputs - 1] + NG_STANDING_STILL;
}

/* The action in the bot's frame: the mean of the choices near the best one, by probability, at their mean speed. */
static navgym_vec ng_run_network(const float *observation) {
    float scores[NG_CHOICES];
    ng_score_choices(observation, scores);
    int best = 0;
    for (int choice = 1; choice < NG_CHOICES; choice++) best = scores[choice] > scores[best] ? choice : best;
    navgym_vec sum = ng_vec(0, 0);
    double speed = 0, total = 0;
    for (int choice = 0; choice < NG_CHOICES; choice++) {
        if (ng_distance(ng_action_of(choice), ng_action_of(best)) > NG_BLEND_REACH) continue;
        double weight = exp((double)(scores[choice] - scores[best]));
        sum = ng_add(sum, ng_scaled(ng_action_of(choice), weight));
        speed += weight * ng_speed_of(choice);
        total += weight;
    }
    navgym_vec mean = ng_scaled(sum, 1 / total);
    return ng_scaled(mean, speed / total / sqrt(ng_dot(mean, mean) + 1e-12));
}
