/* The structs from here to the functions are private, except for each `status` and `options`, and a crowd's `members`
 * and `count`, which you may read. Their lengths are in metres. */
#define NAVGYM_MOST_SEEN 32
#define NAVGYM_MOST_CONTACTS 10

typedef struct {
    float readings[NAVGYM_KEPT_RAYS];
    navgym_vec way;
    double time;
} navgym_past_fan;

typedef struct { double radius, max_speed, max_acceleration, dt; } navgym_body;

/* dot(normal, own velocity - the mate's) <= limit. With a mate of -1, it is a wall or a disc that cannot be pushed. */
typedef struct {
    navgym_vec normal;
    double limit, share, push;
    int mate;
} navgym_contact;

/* A straight path on which a bot stops. Each step is shorter than the one before by `loss`. */
typedef struct {
    navgym_vec way;
    double stride, loss, steps, length;
} navgym_path;

typedef struct {
    navgym_status status; /* after the last call */
    navgym_member_options options;
    navgym_body body, told; /* the second is what the policy is told of */
    double tolerance;
    double size, tempo;  /* its units of length and time */
    double sluggishness; /* seconds to get up to speed */
    double arrival_time;
    /* This decision. */
    bool has_past, is_lost, has_goal, goal_moves;
    bool is_stunned; /* it was told to move, and has not moved since */
    double now, elapsed;
    navgym_vec position, velocity;
    navgym_vec goal; /* or, without one, the place that it returns to */
    navgym_vec waypoint, way;
    double remaining;
    double reach;    /* the longest that its next step and its stopping after that can be */
    double wall_gap; /* from its centre to the nearest wall */
    int seen[NAVGYM_MOST_SEEN], seen_count;
    bool sees_too_many;
    bool has_fans;
    navgym_past_fan fans[NAVGYM_HISTORY]; /* at least a step apart, the newest first */
    /* Headway. */
    double gained, stalled; /* metres and seconds since the last headway */
    double owed;            /* metres that it must gain before the policy takes over again */
    /* Right of way. */
    double ticket;    /* when its trip began, or its last turn ended */
    double effort;    /* doublings of its stream's weight */
    double turn_used; /* seconds for which it has led without getting anywhere */
    /* Arrival. */
    bool rests, has_rested, steers;
    navgym_vec rested_for; /* the goal at which it last rested on this trip */
    double held_at;        /* when it was last kept from its goal */
    double queued_at;      /* when it was last not the next to take a place at its goal */
    bool leaves_dead_end;  /* for a teammate, by this way, and with so many metres yet to go */
    navgym_vec way_out;
    double out_in;
    /* The joint step. */
    navgym_vec wanted, wish, solved;
    navgym_vec excess; /* what its top speed takes from that */
    double lightness;  /* one over its weight */
    bool is_pushed, is_found, is_unchecked;
    navgym_contact contacts[NAVGYM_MOST_CONTACTS];
    int contact_count;
    navgym_vec command;
    navgym_path path; /* on which it can stop after that */
    int notches;      /* how often it has been slowed for a teammate */
    /* Two lists of the crowd's, which need a slot for each member. */
    int by_x, in_cluster;
} navgym_member;

typedef struct {
    navgym_member *members;
    int count, room;
    double dt;
    double units_per_metre; /* chosen at the first call, from the median bot */
    double now, interval;   /* the second is the measured seconds between calls */
} navgym_crowd;

/* It is plain data, so you may copy it. */
typedef struct {
    navgym_status status; /* after the last navgym_steer */
    navgym_crowd crowd;
    navgym_member member;
} navgym_bot;

/* `members` is your memory for up to `room` bots. `dt` is the most seconds between calls, or 0 for 0.1.
 * False if `dt` is negative or not finite. Such a crowd takes no bots. */
bool navgym_crowd_init(navgym_crowd *crowd, navgym_member *members, size_t room, double dt);

/* The new bot's index. -1 if the crowd is full, an option is negative or not finite, or radius or max_speed is 0. */
int navgym_crowd_add(navgym_crowd *crowd, navgym_member_options options);

/* Replace a bot's options, take it out so that the later ones move up, or forget its past, as after a teleport.
 * Each is false, and changes nothing, for a bad index or bad options. */
bool navgym_crowd_set(navgym_crowd *crowd, int index, navgym_member_options options);
bool navgym_crowd_remove(navgym_crowd *crowd, int index);
bool navgym_crowd_reset(navgym_crowd *crowd, int index);

/* Writes scene.bot_count velocities. Each is finite, and no faster than its max_speed. Teammates never touch.
 * False, with velocities of zero, unless the scene has one order for each bot.
 *
 * A bot whose position or velocity is not finite gets {0, 0} and NAVGYM_BLOCKED. A waypoint, segment or disc that is
 * not finite is ignored. Flags such as -ffast-math let a compiler drop these checks. */
bool navgym_crowd_steer(navgym_crowd *crowd, navgym_crowd_scene scene, navgym_vec *velocities);

/* The same for one bot that decides alone, and never makes way. One whose options were refused never moves. */
bool navgym_init(navgym_bot *bot, navgym_options options);
navgym_vec navgym_steer(navgym_bot *bot, navgym_scene scene);
void navgym_reset(navgym_bot *bot);

