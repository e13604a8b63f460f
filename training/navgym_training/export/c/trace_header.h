/* An upright cylinder in a 3D level, which asks your engine how far it could walk. */

typedef struct { double x, y, z; } navgym_point;
typedef struct { navgym_point position; double radius, height; navgym_point velocity; } navgym_cylinder; /* at its feet */
typedef struct { navgym_point start, direction; double distance; } navgym_ray;

/* The first five are needed. Any other that is 0 gets its default. Each query is handed `user`. */
typedef struct {
    double radius, height, max_speed;
    /* The share of the way, 0 to 1, that an upright cylinder with its base at `from` can go. */
    double (*sweep)(void *user, navgym_point from, navgym_point to, double radius, double height);
    /* The distance down to the floor, or -1 if there is none within `depth`. */
    double (*floor)(void *user, navgym_point point, double depth);
    /* Whether this point, which is just above the floor, must not be walked on. */
    bool (*hazard)(void *user, navgym_point point);
    void *user;
    char up;            /* 'y', the default, or 'z' */
    double step_height; /* the most that it climbs in one step; by default 0.19 of its height */
    double safe_drop;   /* and that it drops; by default 0.83 of its height */
    double max_slope;   /* in radians; by default 45 degrees */
    int budget;         /* the most queries in one call, 12 or more; by default unlimited. With few, it goes slower */
    double dt, max_acceleration, margin, tolerance; /* as for any bot */
} navgym_trace_options;

typedef struct {
    navgym_point position; /* at its feet */
    navgym_point velocity;
    navgym_point goal; /* with NAN there is none, and it stands */
    const navgym_point *waypoint;
    double remaining;
    const navgym_cylinder *discs; /* other bodies. A height of 0 is the bot's own */
    size_t disc_count;
} navgym_trace_scene;

/* The structs from here on are private, except for a bot's `status`, `queries`, `has_failed` and `range`. */
#define NAVGYM_TRACES 32
#define NAVGYM_SURPRISES 8
#define NAVGYM_ANSWERS 4096

typedef struct { navgym_vec place; double height; } navgym_spot;
typedef struct { navgym_spot feet; double base, radius; } navgym_stance; /* a body that is clear of the level */
typedef struct { navgym_vec way; double distance; bool is_blocked, is_drop; } navgym_trace;
typedef struct { uint64_t question; double answer; int32_t until, used_at; } navgym_answer;

typedef struct {
    navgym_stance stance;
    navgym_vec way;
    navgym_trace traces[NAVGYM_TRACES];
    int count, calls;
} navgym_survey;

/* About 100 kB of plain data, most of it the floor that it remembers. */
typedef struct {
    navgym_status status;
    int queries;     /* in the last call */
    bool has_failed; /* in the last call, a query gave NaN or a share outside 0 to 1, and so the bot stopped */
    double range;    /* the furthest that it traces */
    navgym_trace_options options;
    double gradient, spacing, leash;
    navgym_bot bot;
    int limit;
    bool is_starved, is_fresh;
    int32_t age; /* in surveys */
    navgym_answer answers[NAVGYM_ANSWERS];
    navgym_survey survey, next_survey; /* the first is complete, or has no traces */
    navgym_segment posts[NAVGYM_TRACES + NAVGYM_SURPRISES];
    int post_count, surprise_left[NAVGYM_SURPRISES];
    bool rests;
    navgym_spot rested_at, rested_for;
} navgym_trace_bot;

/* False for a bad option, or if the policy reads a laser. Such a bot never moves. */
bool navgym_trace_init(navgym_trace_bot *bot, navgym_trace_options options);

/* The velocity along the ground. */
navgym_point navgym_trace_steer(navgym_trace_bot *bot, navgym_trace_scene scene);

/* Forget the past, as after a teleport, or after the floor has changed. */
void navgym_trace_reset(navgym_trace_bot *bot);

/* Writes its last NAVGYM_TRACES traces, to draw, and returns their number. The first is towards the waypoint. */
int navgym_trace_fan(const navgym_trace_bot *bot, navgym_ray *rays);

#ifdef __cplusplus
}
#endif
#endif /* NAVGYM_BOT_H */
