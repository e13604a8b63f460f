/* The calls of a lone bot, which is a crowd of one that holds its ground. */

bool navgym_init(navgym_bot *bot, navgym_options options) {
    navgym_member_options own = {
        options.radius, options.max_speed, options.max_acceleration, options.margin, options.tolerance, 1, true, 0};
    memset(bot, 0, sizeof *bot);
    bool is_valid = navgym_crowd_init(&bot->crowd, &bot->member, 1, options.dt) && navgym_crowd_add(&bot->crowd, own) == 0;
    bot->status = is_valid ? NAVGYM_MOVING : NAVGYM_BLOCKED;
    return is_valid;
}

void navgym_reset(navgym_bot *bot) {
    if (!bot->crowd.count) return;
    ng_forget(&bot->member);
    bot->status = NAVGYM_MOVING;
}

navgym_vec navgym_steer(navgym_bot *bot, navgym_scene scene) {
    navgym_vec velocity = {0, 0};
    if (!bot->crowd.count) return velocity;
    navgym_order order = {scene.position, scene.velocity, scene.goal, scene.waypoint, scene.remaining};
    ng_world world = ng_world_of(scene.segments, scene.segment_count, scene.discs, scene.disc_count);
    world.bots = scene.bots;
    world.bot_count = scene.bots ? scene.bot_count : 0;
    bot->crowd.members = &bot->member; /* the bot may have been copied */
    ng_decide(&bot->crowd, &order, &world, &velocity);
    bot->status = bot->member.status;
    return velocity;
}
