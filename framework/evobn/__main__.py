"""`python -m evobn`."""

from evobn.cli.main import main

if __name__ == "__main__":
    main()
