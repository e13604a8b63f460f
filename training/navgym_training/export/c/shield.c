/* The joint shield: wishes, contacts, the joint step, and then the guard. */

#define NG_SMOOTHING 0.25 /* seconds over which a wish changes among teammates */
#define NG_CREEPING 2e-3  /* of top speed; what is slower stands */

/* Sets the bot's wish and its contacts. It needs none if it is alone, and the wish is safe. */
static void ng_make_wish(const ng_world *world, navgym_member *bot) {
    bool has_teammate = false, has_stranger = false;
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        has_teammate |= disc.mate != NULL;
        has_stranger |= !disc.has_shield;
    }
    double lag = has_teammate && !has_stranger ? NG_SMOOTHING : bot->body.dt / 2; /* that, for more calls than steps */
    bool is_smoothed = !bot->steers && ng_length(bot->wanted) > 0 && bot->elapsed < lag;
    /* As a block sets off, each sees the others standing, and would swerve round them. */
    double kept = !is_smoothed ? 0 : bot->ticket == bot->now ? 1 : 1 - bot->elapsed / lag;
    bot->wish = ng_add(bot->wanted, ng_scaled(ng_subtract(bot->wish, bot->wanted), kept));
    if (!has_teammate && ng_is_safe(world, bot, bot->wish)) bot->contact_count = 0;
    else ng_find_contacts(world, bot);
}

/* A leader that makes an effort heads straight on, since the policy may be too polite to push. */
static void ng_solve_cluster(const ng_world *world, int count) {
    navgym_member *leader = ng_in_cluster(world, 0);
    for (int slot = 1; slot < count; slot++) {
        if (ng_is_ahead(ng_in_cluster(world, slot), leader)) leader = ng_in_cluster(world, slot);
    }
    if (count > 1 && !leader->rests) {
        ng_press_on(leader);
        if (leader->effort > 0 && !leader->steers && ng_may_go_straight(world, leader, false)) {
            leader->wish = ng_straight_velocity(leader, leader->remaining);
        }
    }
    ng_solve(world, count, leader);
}

/* From each bot's `wanted` velocity to its `command`. */
static void ng_shield(const ng_world *world) {
    navgym_member *first = world->members, *end = first + world->count;
    for (navgym_member *bot = first; bot < end; bot++) {
        if (!bot->is_lost) ng_make_wish(world, bot);
        bot->is_found = bot->is_lost;
    }
    for (int index = 0; index < world->count; index++) {
        if (!first[index].is_found) ng_solve_cluster(world, ng_find_cluster(world, index));
    }
    for (navgym_member *bot = first; bot < end; bot++) {
        if (bot->is_lost) continue;
        bool moves = ng_length(bot->solved) >= NG_CREEPING * bot->body.max_speed;
        ng_adopt(bot, moves ? ng_fastest_safe(world, bot, bot->solved) : ng_vec(0, 0));
        if (bot->rests && moves) bot->status = NAVGYM_WAITING;
        bot->notches = 0;
    }
    ng_keep_apart(world);
    for (navgym_member *bot = first; bot < end && world->disc_count; bot++) {
        if (!bot->is_lost && ng_length(bot->wanted) > 0) ng_adopt(bot, ng_dodged(world, bot));
    }
}
