/* The shield's swerve from a disc that is no bot. Slowing cannot avoid one that comes at the bot. */

typedef struct {
    double horizon; /* steps */
    /* More room, as shares of a step: the disc may change its velocity, and does not expect the bot to change its own. */
    double per_discs_step, per_change;
    double wall_weight;
} ng_caution;

static const ng_caution ng_in_the_open = {2, 0.1, 0.3, 0};
/* A bot that gives way early is followed until a wall stops it dead. So it holds its ground, and slows before walls. */
static const ng_caution ng_by_a_wall = {1, 0, 0.6, 3};

#define NG_WALL_NEAR 1.0
#define NG_WALL_HORIZON 6 /* steps */
#define NG_DODGE_ROOM 0.005
#define NG_DODGE_NEAR 0.5 /* within this of a disc, a trimmed bot looks for a way on, as braking would surprise it */
#define NG_THREAT_WEIGHT 10
#define NG_DODGE_TIE 1e-9 /* a ring round the wanted command is all equally far from it, and rounding must not choose */
#define NG_DODGE_RINGS 7
#define NG_DODGE_WAYS 12
#define NG_RING_SHRINKING 0.55

/* Whether both a wall and a disc that is no bot are near. */
static bool ng_is_confined(const ng_view *view, const navgym_body *body) {
    bool has_company = false;
    for (size_t index = 0; index < view->disc_count && !has_company; index++) {
        ng_disc disc;
        if (!ng_read_disc(view, index, &disc) || disc.is_bot) continue;
        has_company = ng_length(disc.offset) < body->radius + disc.radius + NG_DODGE_NEAR;
    }
    double reach = body->radius + NG_WALL_NEAR;
    for (size_t index = 0; index < view->scene.segment_count && has_company; index++) {
        ng_wall wall;
        if (!ng_read_wall(view, index, reach, &wall)) continue;
        if (ng_length(ng_vec(wall.at - ng_clamp(wall.at, 0, wall.length), wall.off)) < reach) return true;
    }
    return false;
}

/* The cost of the speed that a wall would soon take from this velocity. */
static double ng_wall_cost(const ng_view *view, const navgym_body *body, navgym_vec velocity, ng_caution caution) {
    double time = NG_WALL_HORIZON * body->dt, needed = ng_length(velocity) * time;
    if (caution.wall_weight == 0 || needed == 0) return 0;
    return caution.wall_weight * (needed - ng_sweep_walls(view, ng_unit(velocity), needed, body->radius)) / time;
}

/* The cost of the room that this velocity lacks, if the discs keep theirs. */
static double ng_threat(const ng_view *view, const navgym_body *body, navgym_vec velocity, ng_caution caution,
                        double room) {
    double change = ng_length(ng_subtract(velocity, view->velocity)), total = 0;
    double own = body->radius + room + caution.per_change * body->dt * change;
    for (size_t index = 0; index < view->disc_count; index++) {
        ng_disc disc;
        if (!ng_read_disc(view, index, &disc) || disc.is_bot) continue;
        navgym_vec drift = ng_subtract(disc.velocity, velocity);
        double nearest_at = -ng_dot(disc.offset, drift) / ng_max(ng_dot(drift, drift), 1e-12);
        double time = ng_clamp(nearest_at, body->dt, caution.horizon * body->dt);
        double needed = own + disc.radius + caution.per_discs_step * body->dt * ng_length(disc.velocity);
        total += ng_max(needed - ng_length(ng_add(disc.offset, ng_scaled(drift, time))), 0) / time;
    }
    return NG_THREAT_WEIGHT * total;
}

/* Trims the command. If that is not enough, it searches the safe ones in ever smaller rings. */
static navgym_vec ng_shielded(const ng_view *view, const navgym_body *body, navgym_vec wanted) {
    navgym_vec safe = ng_trimmed(view, body, wanted), spoke = ng_scaled(ng_unit(wanted), body->max_speed);
    double cut = ng_length(ng_subtract(safe, wanted));
    double room = cut > 1e-6 * body->max_speed ? NG_DODGE_NEAR : NG_DODGE_ROOM;
    if (ng_length(wanted) == 0) return safe;
    ng_caution caution = ng_is_confined(view, body) ? ng_by_a_wall : ng_in_the_open;
    double wall_cost = ng_wall_cost(view, body, safe, caution);
    if (wall_cost + ng_threat(view, body, safe, caution, room) == 0) return safe;
    double least = cut + wall_cost + ng_threat(view, body, safe, caution, NG_DODGE_ROOM);
    for (int ring = 0; ring < NG_DODGE_RINGS; ring++, spoke = ng_scaled(spoke, NG_RING_SHRINKING)) {
        navgym_vec centre = safe;
        for (int way = 0; way < NG_DODGE_WAYS; way++) {
            double angle = NG_TAU * (way + 0.25) / NG_DODGE_WAYS;
            navgym_vec step = ng_turned(spoke, ng_vec(cos(angle), sin(angle)));
            navgym_vec tried = ng_shortened(ng_add(centre, step), body->max_speed);
            double cost = ng_length(ng_subtract(tried, wanted)) + ng_threat(view, body, tried, caution, NG_DODGE_ROOM);
            if (cost < least) cost += ng_wall_cost(view, body, tried, caution);
            if (cost < least - NG_DODGE_TIE * body->max_speed && ng_is_safe(view, body, tried)) {
                safe = tried;
                least = cost;
            }
        }
    }
    return safe;
}
