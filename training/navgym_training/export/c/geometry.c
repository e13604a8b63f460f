/* Plane vectors, and how far a disc at the origin can travel. From here on lengths are in metres. */

#include <limits.h>
#include <math.h>
#include <string.h>

#define NG_TAU 6.283185307179586
#define NG_MISS 1e9
#define NG_LARGEST 1e15   /* a given number beyond this counts as infinite */
#define NG_UNLIMITED 1e30 /* in place of infinity, which -ffast-math does away with */
#define NG_GRAZE 1e-6     /* a heading this near to parallel does not run into a wall */
#define NG_SEAM 2e-5      /* walls overlap by this much, so that no ray slips between two */

/* A segment as the origin sees it: the origin lies `at` along it, and `off` to its right, at the distance `gap`. */
typedef struct {
    navgym_vec start, end, along;
    double length, at, off, gap;
} ng_wall;

static inline double ng_min(double a, double b) { return a < b ? a : b; }
static inline double ng_max(double a, double b) { return a > b ? a : b; }
static inline double ng_clamp(double value, double least, double most) { return ng_min(ng_max(value, least), most); }

static inline navgym_vec ng_vec(double x, double y) {
    navgym_vec a = {x, y};
    return a;
}

static inline navgym_vec ng_add(navgym_vec a, navgym_vec b) { return ng_vec(a.x + b.x, a.y + b.y); }
static inline navgym_vec ng_subtract(navgym_vec a, navgym_vec b) { return ng_vec(a.x - b.x, a.y - b.y); }
static inline navgym_vec ng_scaled(navgym_vec a, double factor) { return ng_vec(a.x * factor, a.y * factor); }
static inline double ng_dot(navgym_vec a, navgym_vec b) { return a.x * b.x + a.y * b.y; }
static inline double ng_cross(navgym_vec a, navgym_vec b) { return a.x * b.y - a.y * b.x; }
static inline double ng_length(navgym_vec a) { return sqrt(ng_dot(a, a)); }
static inline double ng_distance(navgym_vec a, navgym_vec b) { return ng_length(ng_subtract(a, b)); }
static inline navgym_vec ng_left_of(navgym_vec way) { return ng_vec(-way.y, way.x); }
static inline bool ng_is_usable(double value) { return fabs(value) < NG_LARGEST; }
static inline bool ng_is_point(navgym_vec point) { return ng_is_usable(point.x) && ng_is_usable(point.y); }

static inline navgym_vec ng_turned(navgym_vec a, navgym_vec by) {
    return ng_vec(a.x * by.x - a.y * by.y, a.x * by.y + a.y * by.x);
}

static inline navgym_vec ng_turned_back(navgym_vec a, navgym_vec by) { return ng_vec(ng_dot(by, a), ng_cross(by, a)); }

static inline navgym_vec ng_shortened(navgym_vec a, double limit) {
    return ng_dot(a, a) > limit * limit ? ng_scaled(a, limit / ng_length(a)) : a;
}

/* The direction of `a`; +x for the zero vector. */
static inline navgym_vec ng_unit(navgym_vec a) {
    double size = ng_length(a);
    return size > 0 ? ng_vec(a.x / size, a.y / size) : ng_vec(1, 0);
}

/* To a circle, along a unit heading. From inside it, only the way in is blocked. */
static inline double ng_distance_to_circle(navgym_vec centre, double radius, navgym_vec way) {
    double ahead = ng_dot(centre, way), aside = ng_cross(centre, way);
    double chord = radius * radius - aside * aside;
    return chord > 0 && ahead > NG_GRAZE ? ng_max(ahead - sqrt(chord), 0) : NG_MISS;
}

static ng_wall ng_wall_between(navgym_vec one, navgym_vec other) {
    ng_wall wall;
    wall.start = ng_cross(one, other) > 0 ? other : one;
    wall.end = ng_cross(one, other) > 0 ? one : other;
    wall.length = ng_distance(one, other);
    wall.along = ng_unit(ng_subtract(wall.end, wall.start));
    wall.at = -ng_dot(wall.start, wall.along);
    wall.off = -ng_cross(wall.start, wall.along);
    wall.gap = ng_length(ng_vec(wall.at - ng_clamp(wall.at, 0, wall.length), wall.off));
    return wall;
}

/* How far a disc gets along a unit heading: to one of the wall's ends, or to the strip beside it. */
static inline double ng_distance_to_wall(const ng_wall *wall, navgym_vec way, double radius) {
    double to_ends =
        ng_min(ng_distance_to_circle(wall->start, radius, way), ng_distance_to_circle(wall->end, radius, way));
    double inward = ng_cross(wall->along, way), forward = ng_dot(wall->along, way);
    if (inward <= NG_GRAZE || wall->length <= 0) return to_ends;
    double per_forward = 1 / (fabs(forward) > NG_GRAZE ? forward : NG_GRAZE), per_inward = 1 / inward;
    double to_start = (-NG_SEAM - wall->at) * per_forward, to_end = (wall->length + NG_SEAM - wall->at) * per_forward;
    double enter = ng_max(ng_max((wall->off - radius) * per_inward, ng_min(to_start, to_end)), 0);
    double leave = ng_min((wall->off + NG_SEAM) * per_inward, ng_max(to_start, to_end));
    return enter <= leave ? ng_min(enter, to_ends) : to_ends;
}

static navgym_vec ng_nearest_on(const ng_wall *wall, navgym_vec point) {
    double along = ng_clamp(ng_dot(ng_subtract(point, wall->start), wall->along), 0, wall->length);
    return ng_add(wall->start, ng_scaled(wall->along, along));
}

/* The point of a segment that is nearest the origin. */
static navgym_vec ng_nearest_to_origin(navgym_vec start, navgym_vec end) {
    navgym_vec span = ng_subtract(end, start);
    return ng_add(start, ng_scaled(span, ng_clamp(-ng_dot(start, span) / ng_max(ng_dot(span, span), 1e-300), 0, 1)));
}
