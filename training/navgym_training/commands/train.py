"""navgym train"""

import argparse
from pathlib import Path

from navgym_training.commands.options import add_settings, count, index, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="SCENARIO|RECIPE.toml", help="a scenario, a shipped recipe or a recipe file")
    parser.add_argument("--out", metavar="DIR", type=Path, help="the run folder (default: runs/NAME)")
    parser.add_argument("--seed", type=index, metavar="N")
    parser.add_argument("--steps", type=count, metavar="N", help="robot steps to train for")
    parser.add_argument("--minutes", type=float, metavar="M", help="train for this long instead, or at most")
    parser.add_argument("--resume", action="store_true", help="go on from the run's last checkpoint")
    parser.add_argument("--from", dest="start_from", metavar="POLICY", help="fine-tune this policy")
    parser.add_argument("--algorithm", choices=("ppo", "sac"))
    parser.add_argument("--device", default="cpu", metavar="D", help="where torch learns (default: cpu)")
    add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    from navgym.errors import NavgymError
    from navgym.options import merged
    from navgym_training.learning.run_folder import RunFolder
    from navgym_training.recipe import load_recipe
    from navgym_training.training import train

    folder = RunFolder(arguments.out or Path("runs") / Path(arguments.recipe.rpartition(":")[2]).stem)
    settings = read_settings(arguments)
    if arguments.algorithm:
        settings = merged(settings, {"learner": {"algorithm": arguments.algorithm}})
    changes = (settings, arguments.seed, arguments.steps, arguments.minutes, arguments.start_from)
    recipe = load_recipe(arguments.recipe, *changes)
    if arguments.resume and folder.recipe_file.exists():
        # The run's own recipe goes on, so the flags that began it need not be repeated.
        asked, recipe = recipe, load_recipe(folder.recipe_file, *changes)
        if not {part.scenario for part in asked.mix} & {part.scenario for part in recipe.mix}:
            raise NavgymError(f"The run in {folder.path} trains on {recipe.mix[0].scenario}, not {arguments.recipe}.")
    try:
        progress = train(recipe, folder.path, arguments.resume, device=arguments.device)
    except KeyboardInterrupt:
        saved = folder.checkpoint_file.exists()
        print("Go on from the last checkpoint with --resume." if saved else "The run has no checkpoint yet.")
        raise
    best = progress.best or {}
    time = f" in {best['time']:.2f} s" if best.get("time") else ""
    print(f"Trained for {progress.steps:,} steps in {progress.seconds:.0f} s.")
    print(f"Best validation success {best['success']:.3f}{time}: {folder.policy_file}")
