"""The velocities nearest to the wished ones that keep all contacts (the contact model of Maury and Venel 2011).

A cluster is the bots that contacts join. Its leader is the one whose trip began first, and all that head the leader's
way weigh more than those that head against it. With equal or random weights, two streams would lock. A bot in a
doorway weighs more again, or those that press in from the sides would hold it there.
"""

import numpy as np

from navgym.compiled import lean_kernel
from navgym.crowd.teams.state import NO_PEER
from navgym.crowd.teams.survey import is_teammate, stall_of
from navgym.geometry import dot, length, scaled, shortened

PASSES = 10  # each meets a pair twice, once from either bot
LONE_PASSES = 200  # for one bot in a corner, which costs little
WARM_START = 0.95  # of each contact's last push, without which the passes could not carry it through a crowd
SOLVED = 1e-7  # of top speed
RIGHT_OF_WAY, WHEELED_RIGHT_OF_WAY = 2.0, 1.0  # the weight of the leader's stream over that of the opposite one
IN_PASSAGE = 8.0  # of a bot between walls over that of one outside
RESTING = 60.0  # and of a moving bot over that of a resting one
HOLDING = 1e-6  # the lightness of a bot that holds its line, as a share of the usual
KEEP_RIGHT = 0.6  # of the speed that a bot loses to an oncoming one, at which it steps to its right
PATIENCE = 0.5  # tempos without headway, after which the leader's stream gets heavier
MOST_EFFORT, MOST_WHEELED_EFFORT = 5.0, 2.0
TURN_TIME = 4.0  # tempos without headway, after which the next in line leads


@lean_kernel
def find_cluster(bots: np.ndarray, first: int, is_found: np.ndarray, members: np.ndarray) -> int:
    """Put the cluster of bot `first` in `members`, and count it. Those that `is_found` already are left out."""
    members[0], count, done = first, 1, 0
    is_found[first] = True
    while done < count:
        bot = bots[members[done]]
        if not bot.decides:
            _drop_outdated(bot, bots)
        for contact in bot.contacts[: bot.contact_count]:
            if contact.other != NO_PEER and not is_found[contact.other]:
                is_found[contact.other] = True
                members[count] = contact.other
                count += 1
        done += 1
    return count


@lean_kernel
def _drop_outdated(bot: np.record, bots: np.ndarray) -> None:
    """A bot that sleeps, or has another pilot, has the contacts of its last decision. Those that decide know better."""
    for contact in bot.contacts[: bot.contact_count]:
        if contact.other != NO_PEER and (bots[contact.other].decides or not is_teammate(bot, bots[contact.other])):
            contact.other, contact.limit, contact.push = NO_PEER, np.inf, 0.0


@lean_kernel
def leader_of(bots: np.ndarray, members: np.ndarray) -> int:
    """Of those on their way, by priority, then by ticket, then by their order."""
    best, best_rank = members[0], (2, 0.0, 0.0, 0)
    for index in members:
        bot = bots[index]
        rank = (int(bot.rests), -bot.priority, bot.ticket, index)
        if rank < best_rank:
            best, best_rank = index, rank
    return best


@lean_kernel
def press_on(leader: np.record) -> None:
    """A leader that is held up makes ever more effort, until its turn is over."""
    tempos = leader.elapsed / leader.tempo
    most = MOST_WHEELED_EFFORT if leader.turns else MOST_EFFORT
    is_held_up = stall_of(leader) > PATIENCE
    leader.effort = min(max(leader.effort + (2 * tempos if is_held_up else -tempos / 2), 0.0), most)
    leader.turn_used = leader.turn_used + leader.elapsed if is_held_up else 0.0
    if leader.turn_used > TURN_TIME * leader.tempo + 2 * leader.sluggishness:
        leader.ticket = leader.now
        leader.effort = leader.turn_used = 0.0


@lean_kernel
def solve(bots: np.ndarray, members: np.ndarray, leader: np.record) -> None:
    """Set the members' `solved` by Gauss-Seidel passes. Each contact's push adds up, and stays positive."""
    for index in members:
        _weigh(bots[index], leader)
    for index in members:
        _prepare(bots[index], bots)
    for index in members:
        _push_again(bots[index], bots, WARM_START if len(members) > 1 and bots[index].lightness > 0 else 0.0)
    for _ in range(PASSES if len(members) > 1 else LONE_PASSES):
        change = 0.0
        for index in members:
            change = max(change, _relax(bots[index], bots))
        if change < SOLVED * leader.max_speed * leader.scale:
            break
    for index in members:
        bot = bots[index]
        for contact in bot.contacts[: bot.contact_count]:
            if contact.other != NO_PEER and contact.push > 0:
                bot.is_pushed = bots[contact.other].is_pushed = True


@lean_kernel
def _weigh(bot: np.record, leader: np.record) -> None:
    if bot.rests:
        bot.lightness = 0.0 if bot.holds else RESTING / bot.priority
        return
    agreement = min(max(3 * dot(bot.way, leader.way), -1.0), 1.0)
    right_of_way = (WHEELED_RIGHT_OF_WAY if leader.turns else RIGHT_OF_WAY) * 2**leader.effort
    weight = bot.priority * right_of_way ** ((1 + agreement) / 2)
    if bot.is_in_passage:
        weight *= IN_PASSAGE
    if bot.remaining < bot.size:  # or a ring of equals round one goal would let none of them in
        weight *= (bot.size / max(bot.remaining, bot.radius / 2)) ** 2
    bot.lightness = (HOLDING if bot.holds else 1.0) / weight


@lean_kernel
def _prepare(bot: np.record, bots: np.ndarray) -> None:
    """Head on, a push has no sideways part, so both step to their right. Wheeled bots need more of that."""
    bot.solved, bot.excess, bot.is_pushed = bot.wish, 0j, False
    for contact in bot.contacts[: bot.contact_count]:
        contact.share = 1.0
        if contact.other == NO_PEER:
            continue
        mate = bots[contact.other]
        contact.share = bot.lightness / max(bot.lightness + mate.lightness, 1e-300)
        lost = dot(contact.normal, bot.wish - mate.wish) - max(contact.limit, 0.0)
        if lost > 0 and (bot.rests or mate.rests or dot(bot.way, mate.way) < 0):
            bot.solved += scaled(contact.normal * -1j, KEEP_RIGHT * (2 if bot.turns else 1) * contact.share * lost)
    bot.solved = shortened(bot.solved, bot.max_speed * bot.scale)


@lean_kernel
def _push_again(bot: np.record, bots: np.ndarray, share: float) -> None:
    for contact in bot.contacts[: bot.contact_count]:
        last, contact.push = contact.push, 0.0
        _push(bot, bots, contact, share * last)


@lean_kernel
def _relax(bot: np.record, bots: np.ndarray) -> float:
    """Meet each of the bot's contacts in turn, and then its top speed. Returns the greatest change."""
    change = 0.0
    for contact in bot.contacts[: bot.contact_count if bot.lightness > 0 else 0]:
        theirs = 0j if contact.other == NO_PEER else bots[contact.other].solved
        push = max(dot(contact.normal, bot.solved - theirs) - contact.limit, -contact.push)
        _push(bot, bots, contact, push)
        change = max(change, abs(push))
    uncapped = bot.solved + bot.excess
    capped = shortened(uncapped, bot.max_speed * bot.scale)
    change = max(change, length(capped - bot.solved))
    bot.solved, bot.excess = capped, uncapped - capped
    return change


@lean_kernel
def _push(bot: np.record, bots: np.ndarray, contact: np.record, push: float) -> None:
    contact.push += push
    bot.solved -= scaled(contact.normal, push * contact.share)
    if contact.other != NO_PEER:
        bots[contact.other].solved += scaled(contact.normal, push * (1 - contact.share))
