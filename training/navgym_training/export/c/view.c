/* What each bot has around it: walls and discs relative to the bot, and only those nearby.
 * Each is converted when it is read, so any number of them needs no memory. */

#define NG_DISCS_REACH 2   /* times that for walls, since a disc may come to meet the bot */
#define NG_BOTS_SEEN 16    /* the rest of an army is hidden behind these */
#define NG_LOOK 1.2        /* in the bot's size: the gap within which every disc is near */
#define NG_BODY_SHARE 0.49 /* of a gap, which one step may close */

typedef struct {
    navgym_member *members;
    int count;
    double per_unit;
    double widest, touchable; /* the greatest radius, and distance between two bots that could soon touch */
    const navgym_segment *segments;
    size_t segment_count;
    const navgym_disc *discs, *bots; /* the second have shields */
    size_t disc_count, bot_count;
} ng_world;

typedef struct {
    navgym_vec offset, velocity;
    double radius, contact, gap;
    bool has_shield, is_near;
    const navgym_member *member; /* the bot that it is, if it is one of the crowd */
    navgym_member *mate;         /* the same, if that is of the same team */
} ng_disc;

static inline double ng_sight_of(const navgym_member *bot) { return NG_RANGE + bot->told.radius; }

static inline navgym_vec ng_offset_of(const ng_world *world, const navgym_member *bot, navgym_vec point) {
    return ng_subtract(ng_scaled(point, world->per_unit), bot->position);
}

/* Whether the box with these two corners comes within `reach` of the origin. */
static inline bool ng_is_box_near(navgym_vec a, navgym_vec b, double reach) {
    double dx = ng_max(ng_max(ng_min(a.x, b.x), -ng_max(a.x, b.x)), 0);
    double dy = ng_max(ng_max(ng_min(a.y, b.y), -ng_max(a.y, b.y)), 0);
    return dx * dx + dy * dy < reach * reach;
}

/* False for a segment that is not finite, or lies beyond `reach` or out of the bot's sight. */
static inline bool ng_read_wall(const ng_world *world, const navgym_member *bot, size_t index, double reach,
                                ng_wall *wall) {
    const navgym_segment *segment = &world->segments[index];
    navgym_vec one = ng_vec(segment->x1, segment->y1), other = ng_vec(segment->x2, segment->y2);
    navgym_vec start = ng_offset_of(world, bot, one), end = ng_offset_of(world, bot, other);
    if (!ng_is_box_near(start, end, ng_min(reach, ng_sight_of(bot)))) return false;
    if (!ng_is_point(one) || !ng_is_point(other)) return false;
    *wall = ng_wall_between(start, end);
    return true;
}

/* How many segments must be looked at for those within `reach`: all or none. */
static inline size_t ng_walls_within(const ng_world *world, const navgym_member *bot, double reach) {
    return reach > bot->wall_gap ? world->segment_count : 0;
}

static inline void ng_measure(const navgym_member *bot, double their_reach, ng_disc *disc) {
    disc->contact = bot->body.radius + disc->radius;
    disc->gap = ng_length(disc->offset) - disc->contact;
    disc->is_near = disc->gap <= ng_max(NG_LOOK * bot->size, bot->reach / NG_BODY_SHARE + their_reach);
}

static inline bool ng_read_member(const ng_world *world, const navgym_member *bot, int index, ng_disc *disc) {
    navgym_member *other = &world->members[index];
    if (other == bot || other->is_lost) return false;
    disc->offset = ng_subtract(other->position, bot->position);
    disc->velocity = other->velocity;
    disc->radius = other->body.radius;
    disc->has_shield = true;
    disc->member = other;
    disc->mate = other->options.team == bot->options.team ? other : NULL;
    ng_measure(bot, other->reach, disc);
    return true;
}

/* False for a disc that is not finite, is out of the bot's sight, or is the bot itself. */
static inline bool ng_read_given(const ng_world *world, const navgym_member *bot, size_t index, ng_disc *disc) {
    disc->has_shield = index >= world->disc_count;
    const navgym_disc *given = disc->has_shield ? &world->bots[index - world->disc_count] : &world->discs[index];
    navgym_vec centre = ng_vec(given->x, given->y), velocity = ng_vec(given->vx, given->vy);
    if (!ng_is_point(centre) || !ng_is_point(velocity) || !ng_is_usable(given->radius)) return false;
    disc->offset = ng_offset_of(world, bot, centre);
    disc->radius = ng_max(given->radius, 0) * world->per_unit;
    navgym_vec corner = ng_vec(disc->radius, disc->radius);
    navgym_vec low = ng_subtract(disc->offset, corner), high = ng_add(disc->offset, corner);
    if (!ng_is_box_near(low, high, NG_DISCS_REACH * ng_sight_of(bot))) return false;
    if (ng_dot(disc->offset, disc->offset) < 1e-24 * (1 + ng_dot(bot->position, bot->position))) return false;
    disc->velocity = ng_scaled(velocity, world->per_unit);
    disc->member = disc->mate = NULL;
    ng_measure(bot, ng_length(disc->velocity) * bot->body.dt, disc);
    return true;
}

/* The next disc that the bot sees: first the crowd's, then the given ones. Begin with a cursor of 0. */
static inline bool ng_next_disc(const ng_world *world, const navgym_member *bot, size_t *cursor, ng_disc *disc) {
    size_t members = (size_t)(bot->sees_too_many ? world->count : bot->seen_count);
    while (*cursor < members) {
        size_t index = (*cursor)++;
        if (ng_read_member(world, bot, bot->sees_too_many ? (int)index : bot->seen[index], disc)) return true;
    }
    while (*cursor < members + world->disc_count + world->bot_count) {
        if (ng_read_given(world, bot, (*cursor)++ - members, disc)) return true;
    }
    return false;
}

/* The next of those that it could soon touch. */
static bool ng_next_near(const ng_world *world, const navgym_member *bot, size_t *cursor, ng_disc *disc) {
    while (ng_next_disc(world, bot, cursor, disc)) {
        if (disc->is_near) return true;
    }
    return false;
}

/* Put the crowd in order of x, in which a bot's neighbours are found by looking both ways from its own place.
 * The order changes little from call to call. */
static void ng_rank(ng_world *world) {
    navgym_member *members = world->members;
    double reach = world->widest = 0;
    for (int rank = 0; rank < world->count; rank++) {
        int index = members[rank].by_x, slot = rank;
        for (; slot > 0 && members[members[slot - 1].by_x].position.x > members[index].position.x; slot--) {
            members[slot].by_x = members[slot - 1].by_x;
        }
        members[slot].by_x = index;
        if (members[index].is_lost) continue;
        world->widest = ng_max(world->widest, members[index].body.radius);
        reach = ng_max(reach, members[index].reach);
    }
    world->touchable = 2 * world->widest + reach / NG_BODY_SHARE + reach;
}

/* The NG_BOTS_SEEN nearest, and any more that it might touch, nearest first. */
static void ng_find_nearest(const ng_world *world, int rank) {
    navgym_member *members = world->members, *bot = &members[members[rank].by_x];
    double squares[NAVGYM_MOST_SEEN], least = world->touchable * world->touchable;
    double reach = NG_DISCS_REACH * ng_sight_of(bot) + world->widest, limit = ng_max(reach * reach, least);
    int count = 0;
    bool is_open = true;
    bot->sees_too_many = false;
    for (int step = 1; is_open && !bot->sees_too_many; step++) {
        is_open = false;
        for (int other = rank - step; other <= rank + step; other += 2 * step) {
            if (other < 0 || other >= world->count) continue;
            int index = members[other].by_x;
            navgym_vec offset = ng_subtract(members[index].position, bot->position);
            double square = ng_dot(offset, offset);
            is_open |= offset.x * offset.x < limit;
            if (square >= limit || members[index].is_lost) continue;
            if (count >= NG_BOTS_SEEN && squares[count - 1] > least) count--;
            bot->sees_too_many |= count == NAVGYM_MOST_SEEN;
            if (bot->sees_too_many) break;
            int slot = count++;
            for (; slot > 0 && squares[slot - 1] > square; slot--) {
                squares[slot] = squares[slot - 1];
                bot->seen[slot] = bot->seen[slot - 1];
            }
            squares[slot] = square;
            bot->seen[slot] = index;
            if (count >= NG_BOTS_SEEN) limit = ng_max(squares[NG_BOTS_SEEN - 1], least);
        }
    }
    bot->seen_count = count;
}

static void ng_find_wall_gap(const ng_world *world, navgym_member *bot) {
    ng_wall wall;
    bot->wall_gap = ng_sight_of(bot);
    for (size_t index = 0; index < world->segment_count; index++) {
        if (ng_read_wall(world, bot, index, bot->wall_gap, &wall)) bot->wall_gap = ng_min(bot->wall_gap, wall.gap);
    }
}

/* How far a disc of this radius gets along a unit heading before a wall stops it; at most `reach`. */
static double ng_sweep_walls(const ng_world *world, const navgym_member *bot, navgym_vec way, double reach,
                             double radius) {
    ng_wall wall;
    for (size_t index = 0; index < ng_walls_within(world, bot, reach + radius); index++) {
        if (ng_read_wall(world, bot, index, reach + radius, &wall)) {
            reach = ng_min(reach, ng_distance_to_wall(&wall, way, radius));
        }
    }
    return reach;
}
