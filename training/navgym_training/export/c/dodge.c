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
static bool ng_is_confined(const ng_world *world, const navgym_member *bot) {
    ng_disc disc;
    for (size_t cursor = 0; bot->wall_gap < bot->body.radius + NG_WALL_NEAR && ng_next_disc(world, bot, &cursor, &disc);) {
        if (!disc.has_shield && disc.gap < NG_DODGE_NEAR) return true;
    }
    return false;
}

/* The cost of the speed that a wall would soon take from this velocity. */
static double ng_wall_cost(const ng_world *world, const navgym_member *bot, navgym_vec velocity, ng_caution caution) {
    double time = NG_WALL_HORIZON * bot->body.dt, needed = ng_length(velocity) * time;
    if (caution.wall_weight == 0 || needed == 0) return 0;
    return caution.wall_weight * (needed - ng_sweep_walls(world, bot, ng_unit(velocity), needed, bot->body.radius)) / time;
}

/* The cost of the room that this velocity lacks, if the discs keep theirs. */
static double ng_threat(const ng_world *world, const navgym_member *bot, navgym_vec velocity, ng_caution caution,
                        double room) {
    double dt = bot->body.dt, total = 0;
    double own = room + caution.per_change * dt * ng_distance(velocity, bot->velocity);
    ng_disc disc;
    for (size_t index = 0; index < world->disc_count; index++) {
        if (!ng_read_given(world, bot, index, &disc)) continue;
        navgym_vec drift = ng_subtract(disc.velocity, velocity);
        double nearest_at = -ng_dot(disc.offset, drift) / ng_max(ng_dot(drift, drift), 1e-12);
        double time = ng_clamp(nearest_at, dt, caution.horizon * dt);
        double needed = own + disc.contact + caution.per_discs_step * dt * ng_length(disc.velocity);
        total += ng_max(needed - ng_length(ng_add(disc.offset, ng_scaled(drift, time))), 0) / time;
    }
    return NG_THREAT_WEIGHT * total;
}

/* Whether the shield would pass this command, beside those that teammates have planned. */
static bool ng_is_allowed(const ng_world *world, const navgym_member *bot, navgym_vec command) {
    navgym_path path = ng_stopping_path(bot, command);
    navgym_vec towards;
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (disc.mate && ng_would_meet(&path, &disc, &towards)) return false;
    }
    return ng_is_safe(world, bot, command);
}

/* Searches the safe commands, in ever smaller rings, for the one nearest the wanted one that stays clear. */
static navgym_vec ng_dodged(const ng_world *world, const navgym_member *bot) {
    navgym_vec safe = bot->command, wanted = bot->is_pushed ? safe : bot->wanted;
    double top_speed = bot->body.max_speed, cut = ng_distance(safe, wanted);
    ng_caution caution = ng_is_confined(world, bot) ? ng_by_a_wall : ng_in_the_open;
    double wall_cost = ng_wall_cost(world, bot, safe, caution);
    double room = cut > 1e-6 * top_speed ? NG_DODGE_NEAR : NG_DODGE_ROOM;
    if (wall_cost + ng_threat(world, bot, safe, caution, room) == 0) return safe;
    double least = cut + wall_cost + ng_threat(world, bot, safe, caution, NG_DODGE_ROOM);
    navgym_vec spoke = ng_scaled(ng_unit(wanted), top_speed);
    for (int ring = 0; ring < NG_DODGE_RINGS; ring++, spoke = ng_scaled(spoke, NG_RING_SHRINKING)) {
        navgym_vec centre = safe;
        for (int way = 0; way < NG_DODGE_WAYS; way++) {
            double angle = NG_TAU * (way + 0.25) / NG_DODGE_WAYS;
            navgym_vec step = ng_turned(spoke, ng_vec(cos(angle), sin(angle)));
            navgym_vec tried = ng_shortened(ng_add(centre, step), top_speed);
            double cost = ng_distance(tried, wanted) + ng_threat(world, bot, tried, caution, NG_DODGE_ROOM);
            if (cost < least) cost += ng_wall_cost(world, bot, tried, caution);
            if (cost < least - NG_DODGE_TIE * top_speed && ng_is_allowed(world, bot, tried)) {
                safe = tried;
                least = cost;
            }
        }
    }
    return safe;
}
