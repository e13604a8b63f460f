"""Write a policy as one ONNX file."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", metavar="POLICY", help="a run folder, a policy file, general or general-diffdrive")
    parser.add_argument("--out", required=True, metavar="FILE.onnx", help="the file to write")


def run(arguments: argparse.Namespace) -> None:
    from navgym_training.export import export_onnx

    difference = export_onnx(arguments.policy, arguments.out)
    print(f"Wrote {arguments.out}. ONNX and numpy match torch within {difference:.1e}.")
    print('Its metadata entry "navgym" describes the observation and the action, and holds test vectors.')
