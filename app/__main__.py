"""`python -m mpt_explorer` is the `mpt` command, for where scripts are not on the PATH."""

from mpt_explorer.cli import main

if __name__ == "__main__":
    main()
