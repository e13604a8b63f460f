from navgym_training.bench import pilots
from navgym_training.bench.game import Dungeon, Game
from tests.agents.pilot.handmade import Recording, random_policy


def test_every_bot_decides_at_every_tick_either_way(monkeypatch):
    policy, make = Recording(random_policy()), Game.pilots
    monkeypatch.setattr(Game, "pilots", lambda game, controller, together: make(game, policy, together))
    monkeypatch.setattr(pilots, "BOTS", 3)
    monkeypatch.setattr(pilots, "SQUADS", ())
    monkeypatch.setattr(pilots, "FEW", 2)
    monkeypatch.setattr(pilots, "MANY", 4)
    figures = pilots.measure(None)
    ticks = (pilots.WARM_UP + pilots.SECONDS) * pilots.RATE
    assert [len(batch) for batch in policy.seen] == [3] * ticks + [1] * 3 * ticks
    assert all(figure.value > 0 for figure in figures) and [figure.at_most for figure in figures[-2:]] == [0.25] * 2


def test_the_dungeon_has_ten_thousand_shapes_and_a_door_on_the_way(monkeypatch):
    game = Dungeon(1, pilots.ROOMS_ACROSS)
    assert len(game.space.shapes) > 10_000 and game.bots[0].position.x < game.door.cache_bb().left < game.goals[0, 0]
    monkeypatch.setattr(pilots, "ROOMS_ACROSS", 3)
    assert pilots.slowest_steer(2)[0] >= 1
