/* Slowing whoever would still touch. A bot must be able to stop short of every wall, and on its own side of a line
 * between it and each disc. Teammates are checked along their stopping paths instead, step by step. */

#define NG_WALL_SHARE 0.8       /* of a gap, which one step may close */
#define NG_FOLLOWING_SHARE 0.98 /* of the gap to a disc that is leaving; never to a bot, which may turn back */
#define NG_SHIELD_SKIN 0.005    /* of a gap, which is never used */
#define NG_GRAZING_SKIN 0.002   /* on the radius, so that no run of shallow steps ends in a graze */
#define NG_ROUNDING 1e-9        /* else a bot with no gap left could not even slide */
#define NG_LEAST_GAP 0.002      /* between teammates */
#define NG_HALVINGS 7
#define NG_NOTCHES 8

/* The half-plane dot(normal, point) <= limit. */
typedef struct {
    navgym_vec normal;
    double limit;
} ng_side;

static inline double ng_covered_after(const navgym_path *path, double step) {
    double taken = ng_min(step, path->steps);
    return taken * (path->stride - path->loss * ng_max(taken - 1, 0) / 2);
}

/* That of a bot which is given this command and then told to stand. */
static navgym_path ng_stopping_path(const navgym_member *bot, navgym_vec command) {
    double dt = bot->body.dt, most = bot->body.max_acceleration * dt;
    navgym_vec change = ng_subtract(command, bot->velocity);
    navgym_vec velocity = ng_length(change) > most ? ng_add(bot->velocity, ng_shortened(change, most)) : command;
    navgym_path path = {ng_unit(velocity), ng_length(velocity) * dt, most * dt, 0, 0};
    path.steps = 1 + floor(path.stride / path.loss);
    path.length = ng_covered_after(&path, path.steps);
    return path;
}

static inline double ng_furthest(const navgym_path *path, navgym_vec normal) {
    return ng_max(path->length * ng_dot(path->way, normal), 0);
}

/* From the bot's path to another's that begins at `offset`, where the two are nearest. */
static navgym_vec ng_parting_direction(const navgym_path *own, const navgym_path *theirs, navgym_vec offset) {
    navgym_vec back = ng_scaled(own->way, -own->length), forth = ng_scaled(theirs->way, theirs->length), best = offset;
    navgym_vec corners[4] = {offset, ng_add(offset, forth), ng_add(ng_add(offset, forth), back), ng_add(offset, back)};
    for (int index = 0; index < 4 && own->length + theirs->length > 0; index++) {
        navgym_vec point = ng_nearest_to_origin(corners[index], corners[(index + 1) % 4]);
        if (ng_dot(point, point) < ng_dot(best, best)) best = point;
    }
    return ng_unit(best);
}

/* The line that parts the bot from a disc that it cannot plan with. */
static ng_side ng_side_towards(const navgym_member *bot, const ng_disc *disc) {
    navgym_path own = ng_stopping_path(bot, ng_vec(0, 0)), theirs = {{1, 0}, 0, 0, 0, 0};
    if (disc->member) theirs = ng_stopping_path(disc->member, ng_vec(0, 0));
    navgym_vec normal = ng_parting_direction(&own, &theirs, disc->offset);
    double taken = ng_furthest(&own, normal) + ng_furthest(&theirs, ng_scaled(normal, -1));
    double gap = ng_max(ng_dot(disc->offset, normal) - taken - disc->contact - NG_SHIELD_SKIN, 0);
    double leaving = disc->has_shield ? 0 : ng_max(ng_dot(disc->velocity, normal), 0) * bot->body.dt;
    ng_side side = {normal, ng_furthest(&own, normal) + ng_min(NG_BODY_SHARE * gap + leaving, NG_FOLLOWING_SHARE * gap)};
    return side;
}

static bool ng_is_safe(const ng_world *world, const navgym_member *bot, navgym_vec command) {
    navgym_path path = ng_stopping_path(bot, command);
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (disc.mate && !bot->is_stunned && !disc.mate->is_stunned) continue;
        ng_side side = ng_side_towards(bot, &disc);
        if (ng_furthest(&path, side.normal) > side.limit + NG_ROUNDING) return false;
    }
    double needed = 0, start = 0;
    for (int leg = 0; leg < 3 && start < path.length; leg++) {
        double end = leg < 2 ? ng_covered_after(&path, leg + 1) : path.length;
        needed = ng_max(needed, start + (end - start) / NG_WALL_SHARE + NG_SHIELD_SKIN);
        start = end;
    }
    return ng_sweep_walls(world, bot, path.way, needed, bot->body.radius + NG_GRAZING_SKIN) >= needed;
}

/* The fastest share of the command that keeps to the bot's side of every line, and clear of walls. */
static navgym_vec ng_fastest_safe(const ng_world *world, const navgym_member *bot, navgym_vec command) {
    if (ng_is_safe(world, bot, command)) return command;
    double share = 0, step = 0.5;
    for (int halving = 1; halving < NG_HALVINGS + (share > 0); halving++, step /= 2) {
        if (ng_is_safe(world, bot, ng_scaled(command, share + step))) share += step;
    }
    return ng_scaled(command, share);
}

static void ng_adopt(navgym_member *bot, navgym_vec command) {
    bot->command = command;
    bot->path = ng_stopping_path(bot, command);
    bot->is_unchecked = true;
}

/* Whether a bot on the path `own` would come too near to a teammate, which then lies `towards` there. */
static bool ng_would_meet(const navgym_path *own, const ng_disc *disc, navgym_vec *towards) {
    const navgym_path *theirs = &disc->mate->path;
    if (disc->gap - own->length - theirs->length > NG_LEAST_GAP) return false;
    double least = disc->contact + ng_min(NG_LEAST_GAP, disc->gap - 1e-12);
    double steps = ng_min(ng_max(own->steps, theirs->steps), 1e4);
    navgym_vec before = disc->offset;
    for (double step = 1; step <= steps; step++) {
        navgym_vec their_move = ng_scaled(theirs->way, ng_covered_after(theirs, step));
        navgym_vec apart = ng_add(disc->offset, ng_subtract(their_move, ng_scaled(own->way, ng_covered_after(own, step))));
        *towards = ng_nearest_to_origin(before, apart);
        if (ng_length(*towards) < least) return true;
        before = apart;
    }
    return false;
}

/* Of the bot and a teammate that it would touch, the one that closes in more, unless that stands already. */
static navgym_member *ng_culprit(const ng_world *world, navgym_member *bot) {
    ng_disc disc;
    navgym_vec towards;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (!disc.mate || !ng_would_meet(&bot->path, &disc, &towards)) continue;
        const navgym_path *own = &bot->path, *theirs = &disc.mate->path;
        bool closes_more = own->length * ng_dot(own->way, towards) >= -theirs->length * ng_dot(theirs->way, towards);
        navgym_member *first = closes_more ? bot : disc.mate, *second = closes_more ? disc.mate : bot;
        if (ng_length(first->command) > 0) return first;
        if (ng_length(second->command) > 0) return second;
    }
    return NULL;
}

/* Standing is always safe, since the last decision left paths on which all could stop. So this comes to an end. */
static void ng_keep_apart(const ng_world *world) {
    for (bool is_done = false; !is_done;) {
        is_done = true;
        for (navgym_member *bot = world->members; bot < world->members + world->count; bot++) {
            while (!bot->is_lost && bot->is_unchecked) {
                navgym_member *culprit = ng_culprit(world, bot);
                bot->is_unchecked = culprit != NULL;
                if (!culprit) break;
                double left = NG_NOTCHES - culprit->notches++;
                ng_adopt(culprit, ng_fastest_safe(world, culprit, ng_scaled(culprit->command, (left - 1) / left)));
                is_done = false;
            }
        }
    }
}
