/* navgym's bots: they walk discs to goals among walls and other discs. C99 or C++, and needs only the maths library.
 *
 * In exactly one file, define NAVGYM_IMPLEMENTATION before including this header:
 *
 *     #define NAVGYM_IMPLEMENTATION
 *     #include "bot.h"
 *
 *     static navgym_member members[100];
 *     navgym_crowd crowd;
 *     navgym_crowd_init(&crowd, members, 100, 0.1);
 *     navgym_crowd_add(&crowd, (navgym_member_options){.radius = 15, .max_speed = 120});
 *
 *     navgym_order orders[] = {{.position = {x, y}, .velocity = {vx, vy}, .goal = {goal_x, goal_y}}};
 *     navgym_vec velocities[1];
 *     navgym_crowd_steer(&crowd, (navgym_crowd_scene){.bots = orders, .bot_count = 1}, velocities);
 *
 * A navgym_crowd steers all bots in one call, and a navgym_bot steers one. A navgym_trace_bot walks a 3D level by your
 * engine's own queries. The units are your own, and y may point down.
 * Nothing is allocated and nothing is global, so there is nothing to free, and each thread may steer its own.
 */
#ifndef NAVGYM_BOT_H
#define NAVGYM_BOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct { double x, y; } navgym_vec;
typedef struct { double x1, y1, x2, y2; } navgym_segment; /* a wall, solid from both sides */
typedef struct { double x, y, radius, vx, vy; } navgym_disc;

typedef enum {
    NAVGYM_MOVING,
    NAVGYM_ARRIVED, /* as near to its goal as it can get */
    NAVGYM_BLOCKED, /* it gets nowhere until a way opens */
    NAVGYM_WAITING  /* in a crowd, it makes way or queues; with traces, it is still looking round */
} navgym_status;

/* Only radius and max_speed are needed. Any other that is 0 gets its default. */
typedef struct {
    double radius;
    double max_speed;
    double max_acceleration; /* what your game allows, to plan with; by default unlimited */
    double margin;           /* the policy takes the radius to be this much larger; by default none, as for -1 */
    double tolerance;        /* the bot stops this near its goal; by default a quarter of the radius */
    double priority;         /* a bot with twice as much gives way half as much, and leads in a jam; by default 1 */
    bool hold;               /* nothing pushes the bot aside */
    int team;                /* bots make way only for their own team */
} navgym_member_options;

/* Where a bot is, and where it is going. */
typedef struct {
    navgym_vec position;
    navgym_vec velocity;
    navgym_vec goal;            /* where to stop; with NAN there is none, and the bot stands and makes way */
    const navgym_vec *waypoint; /* optional: the next corner of your pathfinder's path, which is passed at full speed */
    double remaining; /* optional: that path's length; by default that of two straight lines through the waypoint */
} navgym_order;

typedef struct {
    const navgym_order *bots; /* one for each, in the order added */
    size_t bot_count;
    const navgym_segment *segments;
    size_t segment_count;
    const navgym_disc *discs; /* pillars, players and other movers */
    size_t disc_count;
} navgym_crowd_scene;

/* The options of a lone bot. `dt` is the most seconds between calls; by default 0.1. */
typedef struct { double radius, max_speed, dt, max_acceleration, margin, tolerance; } navgym_options;

/* A lone bot's order and its scene, as above. */
typedef struct {
    navgym_vec position;
    navgym_vec velocity;
    navgym_vec goal;
    const navgym_segment *segments;
    size_t segment_count;
    const navgym_disc *discs; /* one centred exactly on the bot is the bot itself */
    size_t disc_count;
    const navgym_disc *bots; /* optional: more discs, which are bots too; the shield leaves each its half of the gap */
    size_t bot_count;
    const navgym_vec *waypoint;
    double remaining;
} navgym_scene;
