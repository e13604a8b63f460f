/* The velocities nearest to the wished ones that keep all contacts (the contact model of Maury and Venel 2011).
 * A cluster is the bots that contacts join. Its leader is the one whose trip began first, and all that head the
 * leader's way weigh more than those that head against it. With equal or random weights, two streams would lock.
 * A bot in a doorway weighs more again, or those that press in from the sides would hold it there. */

#define NG_NO_MATE (-1)
#define NG_TEAMMATE_SHARE 0.35 /* of a gap, which one step may close */
#define NG_SLIDING_SHARE 0.75  /* the same to a wall */
#define NG_ROOM 0.08           /* of the smaller bot's size, which teammates leave between them */
#define NG_PARTING 0.3         /* the share of missing room that a step makes up */
#define NG_SAME_WALL 0.99      /* cosines between normals */
#define NG_SAME_CONTACT 0.9
#define NG_HAIR 1e-6 /* so that rounding cannot make a solved step unsafe */
#define NG_PASSES 10
#define NG_LONE_PASSES 200 /* for one bot in a corner, which costs little */
#define NG_SOLVED 1e-7
#define NG_WARM_START 0.95  /* of each contact's last push, without which the passes could not carry it through a crowd */
#define NG_RIGHT_OF_WAY 2.0 /* the weight of the leader's stream over that of the opposite one */
#define NG_IN_PASSAGE 8.0   /* of a bot between walls over that of one outside */
#define NG_PASSAGE 3.0      /* radii of room to both sides, below which it is between walls */
#define NG_RESTING 60.0     /* and of a moving bot over that of a resting one */
#define NG_HOLDING 1e-6     /* the lightness of a bot that holds its line, as a share of the usual */
#define NG_KEEP_RIGHT 0.6   /* of the speed that a bot loses to an oncoming one, at which it steps to its right */
#define NG_PATIENCE 0.5     /* tempos without headway, after which the leader's stream gets heavier */
#define NG_MOST_EFFORT 5.0
#define NG_TURN_TIME 4.0 /* tempos without headway, after which the next in line leads */

/* The seconds that, times the velocity, give a step and the braking after it. */
static double ng_horizon(const navgym_member *bot) {
    const navgym_body *body = &bot->body;
    double speed = ng_min(ng_length(bot->velocity) + body->max_acceleration * body->dt, body->max_speed);
    return body->dt + speed / (2 * body->max_acceleration);
}

/* Keep a contact that could bind. If there is no room, it replaces the loosest. */
static void ng_add_contact(navgym_member *bot, navgym_vec normal, double limit, int mate, double fastest) {
    if (limit >= fastest) return;
    int slot = bot->contact_count, loosest = 0;
    for (int index = 0; index < slot; index++) {
        const navgym_contact *old = &bot->contacts[index];
        if (mate == NG_NO_MATE && old->mate == NG_NO_MATE && ng_dot(old->normal, normal) > NG_SAME_WALL) slot = index;
        if (old->limit > bot->contacts[loosest].limit) loosest = index;
    }
    if (slot == NAVGYM_MOST_CONTACTS) slot = loosest;
    if (slot == bot->contact_count) bot->contact_count++;
    else if (bot->contacts[slot].limit <= limit) return;
    navgym_contact contact = {normal, limit, 1, 0, mate};
    bot->contacts[slot] = contact;
}

static void ng_add_teammate(const ng_world *world, navgym_member *bot, const ng_disc *disc, double horizon) {
    const navgym_member *mate = disc->mate;
    bool is_on_same_spot = disc->offset.x == 0 && disc->offset.y == 0;
    navgym_vec normal = is_on_same_spot && mate < bot ? ng_vec(-1, 0) : ng_unit(disc->offset);
    double kept = bot->rests && mate->rests ? 0 : NG_ROOM * ng_min(bot->size, mate->size);
    double room = disc->gap - kept - (disc->gap < 0 ? NG_SHIELD_SKIN : 0);
    double limit = (room > 0 ? NG_TEAMMATE_SHARE : NG_PARTING) * room / ng_max(horizon, ng_horizon(mate));
    ng_add_contact(bot, normal, limit, (int)(mate - world->members), bot->body.max_speed + mate->body.max_speed);
}

static void ng_list_contacts(const ng_world *world, navgym_member *bot) {
    double horizon = ng_horizon(bot), top_speed = bot->body.max_speed;
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (disc.mate) {
            ng_add_teammate(world, bot, &disc, horizon);
        } else {
            ng_side side = ng_side_towards(bot, &disc);
            ng_add_contact(bot, side.normal, ng_max(side.limit - NG_HAIR, 0) / horizon, NG_NO_MATE, top_speed);
        }
    }
    double skin = NG_SHIELD_SKIN + NG_GRAZING_SKIN + 0.01 * bot->body.radius;
    double reach = bot->body.radius + skin + top_speed * horizon / NG_SLIDING_SHARE;
    ng_wall wall;
    for (size_t index = 0; index < ng_walls_within(world, bot, reach); index++) {
        if (!ng_read_wall(world, bot, index, reach, &wall) || wall.gap <= 0) continue;
        double limit = NG_SLIDING_SHARE * ng_max(wall.gap - bot->body.radius - skin, -NG_PARTING * skin) / horizon;
        ng_add_contact(bot, ng_unit(ng_nearest_on(&wall, ng_vec(0, 0))), limit, NG_NO_MATE, top_speed);
    }
}

/* A contact that lasts keeps its push. */
static void ng_find_contacts(const ng_world *world, navgym_member *bot) {
    navgym_contact before[NAVGYM_MOST_CONTACTS];
    int count = bot->contact_count;
    memcpy(before, bot->contacts, sizeof before);
    bot->contact_count = 0;
    ng_list_contacts(world, bot);
    for (navgym_contact *contact = bot->contacts; contact < bot->contacts + bot->contact_count; contact++) {
        for (const navgym_contact *old = before; old < before + count; old++) {
            bool is_same = old->mate == contact->mate && ng_dot(old->normal, contact->normal) > NG_SAME_CONTACT;
            if (is_same) contact->push = old->push;
        }
    }
}

static inline navgym_member *ng_in_cluster(const ng_world *world, int slot) {
    return &world->members[world->members[slot].in_cluster];
}

/* List the cluster of bot `first`, and count it. Those that have been found already are left out. */
static int ng_find_cluster(const ng_world *world, int first) {
    navgym_member *members = world->members;
    int count = 1;
    members[0].in_cluster = first;
    members[first].is_found = true;
    for (int done = 0; done < count; done++) {
        const navgym_member *bot = ng_in_cluster(world, done);
        for (int index = 0; index < bot->contact_count; index++) {
            int mate = bot->contacts[index].mate;
            if (mate == NG_NO_MATE || members[mate].is_found) continue;
            members[mate].is_found = true;
            members[count++].in_cluster = mate;
        }
    }
    return count;
}

/* Of those on their way, by priority, then by ticket, then by their order. */
static bool ng_is_ahead(const navgym_member *one, const navgym_member *other) {
    if (one->rests != other->rests) return other->rests;
    if (one->options.priority != other->options.priority) return one->options.priority > other->options.priority;
    return one->ticket != other->ticket ? one->ticket < other->ticket : one < other;
}

/* A leader that is held up makes ever more effort, until its turn is over. */
static void ng_press_on(navgym_member *leader) {
    double tempos = leader->elapsed / leader->tempo;
    bool is_held_up = ng_stall(leader) > NG_PATIENCE;
    leader->effort = ng_clamp(leader->effort + (is_held_up ? 2 * tempos : -tempos / 2), 0, NG_MOST_EFFORT);
    leader->turn_used = is_held_up ? leader->turn_used + leader->elapsed : 0;
    if (leader->turn_used > NG_TURN_TIME * leader->tempo + 2 * leader->sluggishness) {
        leader->ticket = leader->now;
        leader->effort = leader->turn_used = 0;
    }
}

static double ng_lightness(const ng_world *world, const navgym_member *bot, const navgym_member *leader) {
    if (bot->rests) return bot->options.hold ? 0 : NG_RESTING / bot->options.priority;
    double agreement = ng_clamp(3 * ng_dot(bot->way, leader->way), -1, 1);
    double weight = exp((log(NG_RIGHT_OF_WAY) + log(2.0) * leader->effort) * (1 + agreement) / 2);
    if (ng_is_in_passage(world, bot, bot->way, NG_PASSAGE * bot->body.radius)) weight *= NG_IN_PASSAGE;
    if (bot->remaining < bot->size) { /* or a ring of equals round one goal would let none of them in */
        double nearness = bot->size / ng_max(bot->remaining, bot->body.radius / 2);
        weight *= nearness * nearness;
    }
    return (bot->options.hold ? NG_HOLDING : 1) / (bot->options.priority * weight);
}

/* Head on, a push has no sideways part, so both step to their right. */
static void ng_prepare(const ng_world *world, navgym_member *bot) {
    navgym_vec start = bot->wish;
    for (navgym_contact *contact = bot->contacts; contact < bot->contacts + bot->contact_count; contact++) {
        if (contact->mate == NG_NO_MATE) continue;
        const navgym_member *mate = &world->members[contact->mate];
        contact->share = bot->lightness / ng_max(bot->lightness + mate->lightness, 1e-300);
        double lost = ng_dot(contact->normal, ng_subtract(bot->wish, mate->wish)) - ng_max(contact->limit, 0);
        if (lost > 0 && (bot->rests || mate->rests || ng_dot(bot->way, mate->way) < 0)) {
            start = ng_subtract(start, ng_scaled(ng_left_of(contact->normal), NG_KEEP_RIGHT * contact->share * lost));
        }
    }
    bot->solved = ng_shortened(start, bot->body.max_speed);
    bot->excess = ng_vec(0, 0);
    bot->is_pushed = false;
}

static inline void ng_apply_push(const ng_world *world, navgym_member *bot, const navgym_contact *contact, double push) {
    bot->solved = ng_subtract(bot->solved, ng_scaled(contact->normal, push * contact->share));
    if (contact->mate == NG_NO_MATE) return;
    navgym_member *mate = &world->members[contact->mate];
    mate->solved = ng_add(mate->solved, ng_scaled(contact->normal, push * (1 - contact->share)));
}

/* Meet each of the bot's contacts in turn, and then its top speed. Returns the greatest change. */
static double ng_relax(const ng_world *world, navgym_member *bot) {
    double change = 0;
    for (int index = 0; index < bot->contact_count && bot->lightness > 0; index++) {
        navgym_contact *contact = &bot->contacts[index];
        navgym_vec theirs = contact->mate == NG_NO_MATE ? ng_vec(0, 0) : world->members[contact->mate].solved;
        double closing = ng_dot(contact->normal, ng_subtract(bot->solved, theirs));
        if (closing <= contact->limit && contact->push == 0) continue;
        double push = ng_max(closing - contact->limit, -contact->push);
        contact->push += push;
        ng_apply_push(world, bot, contact, push);
        change = ng_max(change, fabs(push));
    }
    navgym_vec uncapped = ng_add(bot->solved, bot->excess), capped = ng_shortened(uncapped, bot->body.max_speed);
    change = ng_max(change, ng_distance(capped, bot->solved));
    bot->solved = capped;
    bot->excess = ng_subtract(uncapped, capped);
    return change;
}

/* Gauss-Seidel passes over the cluster. Each contact's push adds up, and stays positive. */
static void ng_solve(const ng_world *world, int count, const navgym_member *leader) {
    for (int slot = 0; slot < count; slot++) {
        ng_in_cluster(world, slot)->lightness = ng_lightness(world, ng_in_cluster(world, slot), leader);
    }
    for (int slot = 0; slot < count; slot++) ng_prepare(world, ng_in_cluster(world, slot));
    for (int slot = 0; slot < count; slot++) {
        navgym_member *bot = ng_in_cluster(world, slot);
        for (navgym_contact *contact = bot->contacts; contact < bot->contacts + bot->contact_count; contact++) {
            contact->push *= count > 1 && bot->lightness > 0 ? NG_WARM_START : 0;
            ng_apply_push(world, bot, contact, contact->push);
        }
    }
    double change = NG_UNLIMITED;
    int passes = count > 1 ? NG_PASSES : NG_LONE_PASSES;
    for (int pass = 0; pass < passes && change >= NG_SOLVED * leader->body.max_speed; pass++) {
        change = 0;
        for (int slot = 0; slot < count; slot++) change = ng_max(change, ng_relax(world, ng_in_cluster(world, slot)));
    }
    for (int slot = 0; slot < count; slot++) {
        navgym_member *bot = ng_in_cluster(world, slot);
        for (navgym_contact *contact = bot->contacts; contact < bot->contacts + bot->contact_count; contact++) {
            if (contact->mate == NG_NO_MATE || contact->push <= 0) continue;
            bot->is_pushed = world->members[contact->mate].is_pushed = true;
        }
    }
}
