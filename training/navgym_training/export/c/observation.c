/* The fan of walkable distances, and the observation that holds it. The bot's frame points at its waypoint. */

enum {
    NG_READINGS = NG_CHANNELS + NAVGYM_HISTORY - 1, /* for each heading */
    NG_OWN = NG_READINGS * NG_RAYS,                 /* the index of the first feature after the fan */
    NG_COMMAND = NG_OWN + 6,
    NG_STRIDE = NG_OWN + 8,
    NG_OBSERVATION_SIZE = NG_OWN + 11
};

static inline navgym_vec ng_direction(int ray) {
    return ng_vec((double)ng_directions[2 * ray], (double)ng_directions[2 * ray + 1]);
}

/* Cut the distances at a circle that keeps its velocity, which is a share of the bot's top speed. */
static inline void ng_meet_circle(const navgym_vec *ways, double *distances, navgym_vec centre, double radius,
                                  navgym_vec velocity) {
    for (int ray = 0; ray < NG_RAYS; ray++) {
        navgym_vec drift = ng_subtract(ways[ray], velocity);
        double closing = ng_dot(drift, drift) + 1e-12, aside = ng_cross(centre, drift);
        double chord = radius * radius * closing - aside * aside;
        if (chord <= 0) continue;
        double ahead = ng_dot(centre, drift);
        if (ahead > NG_GRAZE) distances[ray] = ng_min(distances[ray], ng_max(ahead - sqrt(chord), 0) / closing);
    }
}

/* The same at the strip beside a wall that the bot is clear of. */
static void ng_meet_face(const navgym_vec *ways, double *distances, const ng_wall *wall, double radius) {
    for (int ray = 0; ray < NG_RAYS; ray++) {
        double inward = ng_cross(wall->along, ways[ray]);
        if (inward <= NG_GRAZE) continue;
        double distance = (wall->off - radius) / inward, place = wall->at + distance * ng_dot(wall->along, ways[ray]);
        if (place >= -NG_SEAM && place <= wall->length + NG_SEAM) distances[ray] = ng_min(distances[ray], distance);
    }
}

static void ng_meet_wall(const navgym_vec *ways, double *distances, const ng_wall *wall, double radius) {
    if (wall->gap <= radius) {
        for (int ray = 0; ray < NG_RAYS; ray++) {
            distances[ray] = ng_min(distances[ray], ng_distance_to_wall(wall, ways[ray], radius));
        }
        return;
    }
    if (wall->off > radius) ng_meet_face(ways, distances, wall, radius);
    if (ng_length(wall->start) < NG_RANGE + radius) ng_meet_circle(ways, distances, wall->start, radius, ng_vec(0, 0));
    if (ng_length(wall->end) < NG_RANGE + radius) ng_meet_circle(ways, distances, wall->end, radius, ng_vec(0, 0));
}

/* For each heading the reading with all discs standing, and then with all moving if the policy has that channel. */
static void ng_sweep_fan(const ng_world *world, const navgym_member *bot, float *readings) {
    double radius = NG_SWEEPS_BODY ? bot->told.radius : 0, still[NG_RAYS], moving[NG_RAYS];
    navgym_vec ways[NG_RAYS];
    for (int ray = 0; ray < NG_RAYS; ray++) {
        ways[ray] = ng_turned(ng_direction(ray), bot->way);
        still[ray] = NG_RANGE;
    }
    ng_wall wall;
    for (size_t index = 0; index < ng_walls_within(world, bot, ng_sight_of(bot)); index++) {
        if (ng_read_wall(world, bot, index, ng_sight_of(bot), &wall)) ng_meet_wall(ways, still, &wall, radius);
    }
    memcpy(moving, still, sizeof moving);
    ng_disc disc;
    for (size_t cursor = 0; ng_next_disc(world, bot, &cursor, &disc);) {
        navgym_vec velocity = ng_scaled(disc.velocity, 1 / bot->told.max_speed);
        ng_meet_circle(ways, still, disc.offset, radius + disc.radius, ng_vec(0, 0));
        ng_meet_circle(ways, moving, disc.offset, radius + disc.radius, velocity);
    }
    for (int index = 0; index < NG_CHANNELS * NG_RAYS; index++) {
        readings[index] = sqrtf((float)((index < NG_RAYS ? still : moving)[index % NG_RAYS] / NG_RANGE));
    }
}

static void ng_observe(const ng_world *world, const navgym_member *bot, float *observation) {
    const navgym_body *body = &bot->told;
    navgym_vec motion = ng_scaled(ng_turned_back(bot->velocity, bot->way), 1 / body->max_speed);
    navgym_vec command = ng_scaled(ng_turned_back(bot->command, bot->way), 1 / body->max_speed);
    double distance = ng_distance(bot->position, bot->waypoint);
    double own[NG_OBSERVATION_SIZE - NG_OWN] = {
        1, /* the cosine and sine of the waypoint's bearing */
        0,
        sqrt(distance / (distance + NG_RANGE)),
        sqrt(bot->remaining / (bot->remaining + NG_RANGE)),
        ng_clamp(motion.x, -1, 1),
        ng_clamp(motion.y, -1, 1),
        command.x,
        command.y,
        ng_min(sqrt(body->max_speed * body->dt / NG_RANGE), 1),               /* stride */
        ng_min(body->max_acceleration * body->dt / (2 * body->max_speed), 1), /* agility */
        1,                                                                    /* a holonomic body turns at once */
    };
    ng_sweep_fan(world, bot, observation);
    for (int index = NG_OWN; index < NG_OBSERVATION_SIZE; index++) observation[index] = (float)own[index - NG_OWN];
}

static void ng_normalise(const float *observation, float *values) {
    for (int index = 0; index < NG_OBSERVATION_SIZE; index++) {
        values[index] = (observation[index] - ng_mean[index]) / ng_scale[index];
    }
}
