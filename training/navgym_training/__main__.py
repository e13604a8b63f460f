import sys

from navgym_training.cli import main

if __name__ == "__main__":
    sys.exit(main())
