/* From what a bot sees to the velocity that the policy asks for. */

#define NG_BRAKE_SHARE 0.8 /* of the free distance that one step may use */
#define NG_BRAKE_SKIN 1e-3 /* of the fan's range, which is never used */
#define NG_BRAKE_LEEWAY 10 /* how quickly a heading ceases to count as it turns away from the step */

/* The action, cut to the free distance along the headings on either side of it. */
static navgym_vec ng_braked(navgym_vec action, const float *observation) {
    double size = sqrt(ng_dot(action, action) + 1e-12), allowed = size, stride = (double)observation[NG_STRIDE];
    for (int ray = 0; ray < NG_RAYS; ray++) {
        double longest = ng_max((double)observation[ray], (double)observation[NG_OWN - NG_RAYS + ray]);
        double free_steps = NG_BRAKE_SHARE * ng_max(longest * longest - NG_BRAKE_SKIN, 0) / (stride * stride + 1e-12);
        double aside = ng_max(size * cos(NG_TAU / NG_RAYS) - ng_dot(action, ng_direction(ray)), 0);
        allowed = ng_min(allowed, free_steps + NG_BRAKE_LEEWAY * aside);
    }
    return ng_scaled(action, allowed / size);
}

static navgym_vec ng_policy_velocity(const ng_world *world, navgym_member *bot) {
    float observation[NG_OBSERVATION_SIZE];
    ng_observe(world, bot, observation);
    ng_add_changes(bot, observation);
    navgym_vec action = NG_BRAKE ? ng_braked(ng_run_network(observation), observation) : ng_run_network(observation);
    return ng_scaled(ng_turned(ng_shortened(action, 1), bot->way), bot->body.max_speed);
}
