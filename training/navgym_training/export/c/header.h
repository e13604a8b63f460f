/* A navgym bot: it walks a disc to a goal among walls and other discs. C99 or C++, and needs only the maths library.
 *
 * In exactly one file, define NAVGYM_IMPLEMENTATION before including this header:
 *
 *     #define NAVGYM_IMPLEMENTATION
 *     #include "bot.h"
 *
 *     navgym_bot bot;
 *     navgym_init(&bot, (navgym_options){.radius = 15, .max_speed = 120, .dt = 0.1});
 *     navgym_vec v = navgym_steer(&bot, (navgym_scene){
 *         .position = {x, y}, .velocity = {vx, vy}, .goal = {goal_x, goal_y},
 *         .segments = segments, .segment_count = 4, .discs = discs, .disc_count = 2});
 *
 * The units are your own, and y may point down. Keep one navgym_bot for each body. It is plain data, so you may copy
 * it, and there is nothing to free. Nothing is allocated and nothing is global, so each thread may steer its own bots.
 */
#ifndef NAVGYM_BOT_H
#define NAVGYM_BOT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct { double x, y; } navgym_vec;
typedef struct { double x1, y1, x2, y2; } navgym_segment; /* a wall, solid from both sides */
typedef struct { double x, y, radius, vx, vy; } navgym_disc;

/* Only radius and max_speed are needed. Any other that is 0 gets its default. */
typedef struct {
    double radius;
    double max_speed;
    double dt;               /* the most seconds between calls of navgym_steer; by default 0.1 */
    double max_acceleration; /* what your game allows, to plan with; by default unlimited */
    double margin;           /* the room to keep beyond the radius; by default none, as for -1 */
    double tolerance;        /* the bot stops this near its goal; by default a quarter of the radius */
} navgym_options;

typedef struct {
    navgym_vec position;
    navgym_vec velocity;
    navgym_vec goal; /* where to stop; with NAN there is none, and the bot stands */
    const navgym_segment *segments;
    size_t segment_count;
    const navgym_disc *discs; /* one centred exactly on the bot is the bot itself */
    size_t disc_count;
    const navgym_disc *bots; /* optional: more discs, which are bots too; the shield leaves each its half of the gap */
    size_t bot_count;
    const navgym_vec *waypoint; /* optional: the next corner of your pathfinder's path, which is passed at full speed */
    double remaining; /* optional: that path's length; by default that of two straight lines through the waypoint */
} navgym_scene;

typedef enum {
    NAVGYM_MOVING,
    NAVGYM_ARRIVED, /* as near to its goal as it can get */
    NAVGYM_BLOCKED  /* it stands until a way opens */
} navgym_status;

/* The three structs below are private, except for a bot's `status`. Their lengths are in metres. */
typedef struct { double radius, max_speed, max_acceleration, dt; } navgym_body;

typedef struct {
    navgym_body body;
    double tolerance;
    double size, tempo;  /* the rules' units of length and time */
    double sluggishness; /* seconds to get up to speed */
    double arrival_time;
    double interval; /* the measured seconds between calls */
    double elapsed;  /* that, or else dt */
    bool has_past;
    navgym_vec last_position, last_goal, last_waypoint;
    double gained, stalled; /* metres and seconds since the last headway */
    bool is_held_up, takes_over;
    double owed; /* metres that it must gain before it is no longer held up */
    navgym_vec rested_for; /* the goal at which it came to rest */
    double tempted;        /* seconds for which a better place has been free */
    navgym_vec way;        /* the last direction that the rules chose */
    bool steers;           /* whether `velocity` replaces the policy's */
    navgym_vec velocity;
    navgym_status status;
} navgym_rules;

typedef struct {
    navgym_status status; /* after the last navgym_steer */
    double units_per_metre;
    navgym_body told; /* the body that the policy is told of */
    navgym_rules rules;
    navgym_vec last_command;
} navgym_bot;

/* False if an option is negative or not finite, or radius or max_speed is 0. Such a bot never moves. */
bool navgym_init(navgym_bot *bot, navgym_options options);

/* The velocity to give the body. It is always finite, and no faster than max_speed.
 *
 * If the position or velocity is not finite, the result is {0, 0} and the status NAVGYM_BLOCKED. A waypoint, segment
 * or disc that is not finite is ignored. Flags such as -ffast-math let a compiler drop these checks. */
navgym_vec navgym_steer(navgym_bot *bot, navgym_scene scene);

/* Forget the past, as after a teleport. */
void navgym_reset(navgym_bot *bot);

#ifdef __cplusplus
}
#endif
#endif /* NAVGYM_BOT_H */
